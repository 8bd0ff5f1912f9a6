// How much a request may create. What is refused leaves the store as it was.
#include "actors/modules/topics/topic_requests.hpp"
#include "messages/limits.hpp"
#include "messages/znodes/paths.hpp"

#include <catch2/catch.hpp>

#include <regent/testkit/catch2.hpp>

#include <limits>

namespace regent::test {
namespace {

using Catch::Contains;

constexpr std::int32_t two_billion = std::numeric_limits<std::int32_t>::max();

/// Of brokers that are down, with ten digits to an id.
BrokerList bulky_replicas(std::size_t width) {
  BrokerList replicas;
  while (replicas.size() < width) {
    replicas.emplace_back(two_billion - static_cast<int>(replicas.size()));
  }
  return replicas;
}

NewTopic bulky_topic(int partitions, std::size_t width = 20) {
  NewTopic topic{.name = std::string(249, 'n')};
  const BrokerList replicas = bulky_replicas(width);
  for (int number = 0; number < partitions; ++number) {
    topic.placements.push_back({PartitionId(number), replicas});
  }
  return topic;
}

std::vector<NewTopic> topics_of(std::size_t count, std::optional<std::int32_t> partitions) {
  std::vector<NewTopic> topics;
  while (topics.size() < count) {
    topics.push_back({.name = "t" + std::to_string(topics.size()), .partitions = partitions});
  }
  return topics;
}

struct LimitedCluster : testkit::Cluster {
  LimitedCluster() : Cluster({.log_level = spdlog::level::warn}) {}

  /// The error of the request, else that of its first row. Requires that nothing is written.
  template <class Request>
  Error without_effect(Request request) {
    clear_transcript();
    const auto answer = call(std::move(request));
    forbid(testkit::Match<testkit::Commit>());
    return answer.error() ? answer.error() : answer->topics.at(0).error;
  }

  Error create(std::vector<NewTopic> topics, bool validate_only) {
    return without_effect(
        CreateTopics{.topics = std::move(topics), .validate_only = validate_only});
  }

  Error grow(std::vector<CreatePartitions::Growth> topics, bool validate_only) {
    return without_effect(
        CreatePartitions{.topics = std::move(topics), .validate_only = validate_only});
  }
};

TEST_CASE("a request's topics and partitions are counted to the last one") {
  Settings settings;
  settings.num_partitions = 50'000;
  CreateTopics creation{topics_of(max_partitions_per_request / 50'000, std::nullopt)};
  creation.topics.push_back({.name = "refused alone", .partitions = two_billion});
  creation.topics.push_back({.name = "takes nothing off", .partitions = -5});
  CHECK_FALSE(check_request_size(creation, settings));
  creation.topics.push_back(bulky_topic(1));
  CHECK(check_request_size(creation, settings).message ==
        "a request may add 500000 partitions, not 500001; split it");

  CreateTopics many{topics_of(max_topics_per_request, 1)};
  CHECK_FALSE(check_request_size(many, settings));
  many.topics.push_back({.name = "last", .partitions = 1});
  CHECK_THAT(check_request_size(many, settings).message, Contains("50000 topics, not 50001"));

  const auto seven_each = [](const std::string& name) {
    return name == "absent" ? std::nullopt : std::optional<std::size_t>(7);
  };
  CreatePartitions growth;
  growth.topics.assign(max_partitions_per_request / 50'000, {"t", 50'007});
  growth.topics.push_back({"absent", 9});
  growth.topics.push_back({"shrinks", 1});
  CHECK_FALSE(check_request_size(growth, seven_each));
  growth.topics.push_back({"last", 8});
  CHECK_THAT(check_request_size(growth, seven_each).message, Contains("not 500001"));
}

TEST_CASE_METHOD(LimitedCluster, "two billion partitions are refused, in one topic or in many") {
  const bool validate_only = GENERATE(false, true);
  CHECK_THAT(create(topics_of(1, two_billion), validate_only).message, Contains("do not fit"));
  const Error in_many = create(topics_of(40'000, 50'000), validate_only);
  CHECK(in_many.code == ErrorCode::PolicyViolation);
  CHECK_THAT(in_many.message, Contains("not 2000000000"));

  std::vector<CreatePartitions::Growth> growths;
  for (const NewTopic& topic : topics_of(11, 1)) {
    create_topic(topic.name, {{1}});
    growths.push_back({topic.name, 50'001});
  }
  CHECK_THAT(grow({{"t0", two_billion}}, validate_only).message, Contains("do not fit"));
  CHECK_THAT(grow(growths, validate_only).message, Contains("not 550000"));
}

TEST_CASE_METHOD(LimitedCluster, "a partition's replicas have a limit") {
  CHECK_FALSE(create({bulky_topic(1, max_replication_factor)}, true));
  CHECK(create({bulky_topic(1, max_replication_factor + 1)}, false).message ==
        "partition 0 has 1025 replicas, and the limit is 1024");
}

TEST_CASE_METHOD(LimitedCluster, "the largest topic that is accepted can be written") {
  int fits = 4096;
  for (int step = 512; step > 0; step /= 2) {
    fits += create({bulky_topic(fits + step)}, true) ? 0 : step;
  }
  for (const bool validate_only : {false, true}) {
    const Error refusal = create({bulky_topic(fits + 1)}, validate_only);
    CHECK(refusal.code == ErrorCode::InvalidPartitions);
    CHECK_THAT(refusal.message, Contains("do not fit"));
  }
  // The config shares the topic's multi.
  NewTopic configured = bulky_topic(fits);
  configured.configs.push_back({"retention.ms", std::string(300, ' ') + "1"});
  CHECK_THAT(create({configured}, false).message, Contains("do not fit"));

  const NewTopic largest = bulky_topic(fits);
  call(CreateTopics{{largest}, std::chrono::milliseconds(0)});
  CHECK(read(paths::topic(largest.name)).value_or("").size() > 1'035'000);
}

TEST_CASE_METHOD(LimitedCluster, "a topic cannot grow past its znode") {
  // Growth follows the first partition's width. The others leave room for some 400 more.
  znodes::Topic topic{.partitions = {{PartitionId(0), {{BrokerId(1)}}}}};
  for (int number = 1; number < 4520; ++number) {
    topic.partitions[PartitionId(number)] = {bulky_replicas(20)};
  }
  write(paths::topic("t"), znodes::encode_topic(topic));
  CHECK_FALSE(grow({{"t", 4521}}, true));
  for (const bool validate_only : {false, true}) {
    CHECK_THAT(grow({{"t", 5520}}, validate_only).message, Contains("do not fit"));
  }
}

TEST_CASE_METHOD(LimitedCluster, "a config too large for its znode is refused") {
  const auto with_config_of = [](std::size_t bytes) {
    const std::size_t frame = znodes::encode_config({{"retention.ms", "1"}}).size();
    return NewTopic{.name = "t",
                    .configs = {{"retention.ms", std::string(bytes - frame, ' ') + "1"}}};
  };
  CHECK_FALSE(create({with_config_of(517'952)}, true));
  const Error refusal = create({with_config_of(517'953)}, GENERATE(false, true));
  CHECK(refusal.code == ErrorCode::InvalidConfig);
  CHECK_THAT(refusal.message, Contains("at most 517952 fit"));
}

} // namespace
} // namespace regent::test
