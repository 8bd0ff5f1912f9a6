// Requests that are large or many hold up no election, and survive the end of the term.
#include "messages/limits.hpp"
#include "messages/znodes/paths.hpp"

#include <catch2/catch.hpp>

#include <regent/testkit/catch2.hpp>

namespace regent::test {
namespace {

struct BusyCluster : testkit::Cluster {
  BusyCluster() : Cluster({.log_level = spdlog::level::warn, .keep_transcript = false}) {
    create_topic("led", {{1, 2}});
  }

  static CreateTopics creation_of(int count, bool validate_only) {
    CreateTopics request{.validate_only = validate_only};
    for (int number = 0; number < count; ++number) {
      request.topics.push_back({.name = "t" + std::to_string(number)});
    }
    return request;
  }

  void step_until(const std::function<bool()>& reached) {
    while (!reached() && step()) {
    }
    REQUIRE(reached());
  }

  void lose_leader() {
    crash(1);
    step_until([&] { return leader("led", 0) == 2; });
  }
};

TEST_CASE_METHOD(BusyCluster, "an election goes ahead of a queue of requests") {
  pause();
  // These look at no broker, and so cannot come upon the loss by themselves.
  std::vector<testkit::Pending<ElectLeaders::Response>> elections;
  while (elections.size() < 200) {
    elections.push_back(call(ElectLeaders{.partitions = {{testkit::partition("absent", 0)}}}));
  }
  step_until([&] { return elections.front().ready(); });
  lose_leader();
  CHECK_FALSE(elections[100].ready());
  resume();
  settle();
  CHECK(elections.back()->partitions.at(0).error.code == ErrorCode::UnknownTopicOrPartition);
}

TEST_CASE_METHOD(BusyCluster, "an election does not wait for the end of a large creation") {
  pause();
  const auto answer = call(creation_of(2100, false));
  step_until([&] { return read(paths::topic("t0")).has_value(); });
  lose_leader();
  CHECK_FALSE(read(paths::topic("t2099")));

  // Nor is what was made disowned when the term ends in the midst of it.
  expire_session(100);
  step_until([&] { return answer.ready(); });
  REQUIRE(answer->topics.size() == 2100);
  CHECK(answer->topics.front().error == Error{});
  CHECK(answer->topics.back().error.code == ErrorCode::RequestTimedOut);
}

TEST_CASE_METHOD(BusyCluster, "brokers hear of a topic whole, although it is wider than a slice") {
  pause();
  const auto answer =
      call(CreateTopics{{{.name = "wide", .partitions = 5001, .replication_factor = 3}}});
  step_until([&] { return !broker(3).replicas.empty(); });
  CHECK(broker(3).replicas.size() == 5001);
}

TEST_CASE_METHOD(BusyCluster, "a creation that is stored succeeds although the term ends") {
  const auto answer =
      call(CreateTopics{{{.name = "waits", .placements = {{PartitionId(0), testkit::ids({7})}}}}});
  REQUIRE_FALSE(answer.ready());
  expire_session(100);
  CHECK(answer->topics.at(0).error == Error{});
}

TEST_CASE_METHOD(BusyCluster, "only the first rows of a reply are explained") {
  constexpr int rows = max_explained_rows + 1;
  std::vector<TopicPartition> named;
  named.reserve(rows);
  for (int number = 0; number < rows; ++number) {
    named.push_back(testkit::partition("t" + std::to_string(number), 0));
  }
  const auto elections = call(ElectLeaders{.partitions = named});
  CHECK_THAT(elections->partitions.at(rows - 2).error.message, Catch::Contains("no partition"));
  CHECK(elections->partitions.at(rows - 1).error == Error{ErrorCode::UnknownTopicOrPartition});

  CreateTopics request = creation_of(rows, true);
  request.topics.front().name = "a.b";
  request.topics.push_back({.name = "a_b"});
  const auto checks = call(request);
  CHECK_FALSE(checks->topics.at(rows - 2).configs.empty());
  CHECK(checks->topics.at(rows - 1).configs.empty());
  CHECK(checks->topics.at(rows - 1).partitions == 1);
  // It collides with a name of another slice.
  CHECK(checks->topics.at(rows).error.code == ErrorCode::InvalidTopic);
}

} // namespace
} // namespace regent::test
