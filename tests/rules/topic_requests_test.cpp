#include "actors/modules/topics/topic_requests.hpp"

#include "actors/modules/topics/topic_config.hpp"
#include "messages/store.hpp"
#include "tests/rules/brokers.hpp"

#include <catch2/catch.hpp>

namespace regent::test {
namespace {

using enum ErrorCode;

PlacementFacts three_brokers() {
  return {brokers_on("---"), {BrokerId(100)}};
}

template <class T>
std::string outcome_of(const Result<T>& result) {
  return to_string(result ? None : result.error().code);
}

NewTopic::Placement on(int partition, std::initializer_list<int> replicas) {
  return {PartitionId(partition), list_of(replicas)};
}

bool accepts(const ConfigMap& topic, const ConfigMap& broker = {}) {
  std::vector<NewTopic::Config> configs;
  for (const auto& [key, value] : topic) {
    configs.push_back({key, value});
  }
  return static_cast<bool>(check_topic_config(configs, broker));
}

} // namespace

TEST_CASE("a topic takes the cluster's defaults, or the replicas that were chosen") {
  const Settings settings{.num_partitions = 4, .default_replication_factor = 2};
  const auto draft =
      *draft_topic({.name = "t", .configs = {{"retention.ms", "5"}}}, three_brokers(), settings, 0);
  CHECK(draft.topic.partitions.size() == 4);
  CHECK(draft.topic.partitions.at(PartitionId(3)).replicas.size() == 2);
  CHECK(draft.config == ConfigMap{{"retention.ms", "5"}});

  const auto chosen = *draft_topic({.name = "t", .placements = {on(1, {9}), on(0, {2})}},
                                   three_brokers(), settings, 0);
  CHECK(chosen.topic.partitions.at(PartitionId(1)).replicas == list_of({9}));
}

TEST_CASE("a faulty topic gets Kafka's error code, also where it has two faults") {
  const std::vector<std::pair<NewTopic, ErrorCode>> cases{
      {{.name = std::string(249, 'x')}, None},
      {{.name = std::string(250, 'x')}, InvalidTopic},
      {{.name = ""}, InvalidTopic},
      {{.name = ".."}, InvalidTopic},
      {{.name = "a/b"}, InvalidTopic},
      {{.name = "__cluster_metadata"}, InvalidRequest},
      {{.name = "a b", .partitions = 0, .replication_factor = 0}, InvalidPartitions},
      {{.name = "a b", .replication_factor = 4}, InvalidReplicationFactor},
      {{.name = "a b", .partitions = 1, .placements = {on(0, {1})}}, InvalidRequest},
      {{.name = "a b", .placements = {on(1, {1})}}, InvalidTopic},
      {{.name = "a b", .configs = {{"x", "1"}}}, InvalidTopic},
      {{.name = "a b", .partitions = 0, .configs = {{"retention.ms", {}}}}, InvalidConfig},
      {{.name = "t", .configs = {{"x", "1"}}}, InvalidConfig},
      {{.name = "t", .placements = {on(1, {1})}, .configs = {{"x", "1"}}},
       InvalidReplicaAssignment},
      {{.name = "t", .placements = {on(0, {1}), on(0, {2})}}, InvalidReplicaAssignment},
      {{.name = "t", .placements = {on(0, {1}), on(1, {1, 2})}}, InvalidReplicaAssignment},
      {{.name = "t", .placements = {on(0, {1, 1})}}, InvalidReplicaAssignment},
      {{.name = "t", .placements = {on(0, {})}}, InvalidReplicaAssignment},
      {{.name = "t", .placements = {on(0, {-1})}}, InvalidReplicaAssignment},
      {{.name = "t", .placements = {on(0, {100})}}, InvalidReplicaAssignment},
  };
  for (std::size_t row = 0; row < cases.size(); ++row) {
    CAPTURE(row);
    CHECK(outcome_of(draft_topic(cases[row].first, three_brokers(), {}, 0)) ==
          to_string(cases[row].second));
  }
}

TEST_CASE("a topic too large for a znode is refused") {
  // Ten digits to an id make a topic too large that would fit with one.
  const PlacementFacts facts{{{.id = BrokerId(2'000'000'000)}}};
  const auto create = [&](int count) {
    return draft_topic({.name = "t", .partitions = count}, facts, {}, 0);
  };
  const auto fits = *create(49'000);
  CHECK(znodes::encode_topic(fits.topic).size() < store::max_multi_bytes);
  for (const int count : {51'000, 2'000'000'000}) {
    CHECK_THAT(create(count).error().message, Catch::Contains("do not fit"));
    CHECK_THAT(draft_growth({"t", count}, fits.topic, facts).error().message,
               Catch::Contains("do not fit"));
  }
}

TEST_CASE("added partitions continue the spread of leaders") {
  auto topic =
      draft_topic({.name = "t", .partitions = 2, .replication_factor = 2}, three_brokers(), {}, 5)
          ->topic;
  topic.id.bytes[0] = 1;
  const auto grown = *draft_growth({"t", 6}, topic, three_brokers());
  CHECK(grown.id == topic.id);
  std::map<BrokerId, int> led;
  for (const auto& [id, assignment] : grown.partitions) {
    CHECK(assignment.replicas.size() == 2);
    CHECK((id.value() >= 2 || assignment == topic.partitions.at(id)));
    ++led[assignment.replicas[0]];
  }
  CHECK(led == std::map<BrokerId, int>{{BrokerId(1), 2}, {BrokerId(2), 2}, {BrokerId(3), 2}});
}

TEST_CASE("faulty growth gets Kafka's error code") {
  znodes::Topic topic{.partitions = {{PartitionId(0), {list_of({1, 2})}}}};
  const auto grow = [&](int count, std::optional<std::vector<BrokerList>> placements = {}) {
    return outcome_of(draft_growth({"t", count, std::move(placements)}, topic, three_brokers()));
  };
  CHECK(grow(2, std::vector{list_of({3, 1}), list_of({3, 1})}) == "INVALID_REPLICA_ASSIGNMENT");
  CHECK(grow(3, std::vector{list_of({3, 1}), list_of({3, 1})}) == "NONE");
  CHECK(grow(1) == "INVALID_PARTITIONS");
  for (const auto& bad : {list_of({1}), list_of({1, 1}), list_of({1, 9}), list_of({1, 100})}) {
    CHECK(grow(2, std::vector<BrokerList>(1, bad)) == "INVALID_REPLICA_ASSIGNMENT");
  }
  topic.partitions[PartitionId(2)] = {list_of({1, 2})};
  CHECK(grow(3) == "UNKNOWN_SERVER_ERROR");
}

TEST_CASE("topic configs are held to their types and ranges") {
  const auto [key, good, bad] = GENERATE(table<std::string, std::string, std::string>({
      {"cleanup.policy", " compact , delete", "compact,"},
      {"compression.type", "zstd", "ZSTD"},
      {"compression.gzip.level", "-1", "0"},
      {"segment.bytes", "14", "13"},
      {"segment.bytes", "2147483647", "2147483648"},
      {"retention.ms", "-1", "-2"},
      {"retention.bytes", "-7", ""},
      {"preallocate", "TRUE", "1"},
      {"min.cleanable.dirty.ratio", "1e-1f", "1.01"},
      {"min.cleanable.dirty.ratio", "1", "nan"},
      {"message.format.version", "0.10.2", "0.10"},
      {"leader.replication.throttled.replicas", "0:1, 1:2", "0:1,*"},
      {"follower.replication.throttled.replicas", "*", "0"},
      {"remote.log.copy.disable", "false", "true"},
      {"cleanup.policy", "\1compact\v,\fdelete\1", "compact\1,delete"},
      {"cleanup.policy", "compact,\r\ndelete", "compact,\37delete"},
      {"message.format.version", "3.0.1", "3.0."},
      {"message.format.version", "3.0.x", "3.0.\xff"},
      {"leader.replication.throttled.replicas", "0:1,1:2,", "0:1,,1:2"},
      {"leader.replication.throttled.replicas", "0:2147483647", "0:2147483648"},
      {"leader.replication.throttled.replicas", "2147483647:0", "99999999999:0"},
      {"follower.replication.throttled.replicas", " * ", ",*"},
      {"follower.replication.throttled.replicas", "", "0:"},
      {"segment.index.bytes", "12", "11"},
  }));
  CHECK(accepts({{key, good}}));
  CHECK_THAT(check_topic_config({{key, bad}}, {}).error().message, Catch::Contains(key));
}

TEST_CASE("topic configs are checked together with what they inherit") {
  CHECK(accepts({{"max.compaction.lag.ms", "5"}}));
  CHECK_FALSE(
      accepts({{"max.compaction.lag.ms", "5"}}, {{"log.cleaner.min.compaction.lag.ms", "6"}}));

  const ConfigMap tiered{{"remote.log.storage.system.enable", "true"},
                         {"log.retention.hours", "1"}};
  const ConfigMap::value_type remote{"remote.storage.enable", "true"};
  CHECK_FALSE(accepts({remote}));
  CHECK(accepts({remote, {"local.retention.ms", "3600000"}}, tiered));
  CHECK_FALSE(accepts({remote, {"local.retention.ms", "3600001"}}, tiered));
  CHECK_FALSE(accepts({remote, {"local.retention.ms", "-1"}}, tiered));
  CHECK_FALSE(accepts({remote, {"cleanup.policy", "compact"}}, tiered));

  const ConfigMap untiered{{"remote.log.storage.system.enable", "false"}};
  CHECK(accepts({remote}, resolve_settings({}, {tiered, tiered}).broker_config));
  CHECK_FALSE(accepts({remote}, resolve_settings({}, {tiered, untiered}).broker_config));
}

TEST_CASE("what a starting broker parses strictly is stored without white space") {
  const auto stored = check_topic_config({{"message.format.version", " 3.0\n"},
                                          {"leader.replication.throttled.replicas", "0:1 , 1:2,"},
                                          {"follower.replication.throttled.replicas", "*,"},
                                          {"retention.ms", " +5"}},
                                         {});
  CHECK(*stored == ConfigMap{{"message.format.version", "3.0"},
                             {"leader.replication.throttled.replicas", "0:1,1:2"},
                             {"follower.replication.throttled.replicas", "*"},
                             {"retention.ms", " +5"}});
}

TEST_CASE("topic configs are checked together with the cluster's dynamic defaults") {
  const std::string most_lag = "log.cleaner.max.compaction.lag.ms";
  const auto under = [&](const std::string& dynamic) {
    return settings_for_topics({.broker_config = {{most_lag, "2000"}}}, {{most_lag, dynamic}})
        .broker_config;
  };
  CHECK(accepts({{"min.compaction.lag.ms", "1000"}}, under("1000")));
  CHECK_FALSE(accepts({{"min.compaction.lag.ms", "1001"}}, under("1000")));
  CHECK(accepts({{"min.compaction.lag.ms", "5000"}}, under("5000")));
  CHECK_FALSE(accepts({{"min.compaction.lag.ms", "5000"}}, under("soon")));
}

TEST_CASE("a topic config that some broker may be too old for is refused") {
  const auto at = [](ProtocolVersion lowest, ConfigMap told = {}) {
    told["inter.broker.protocol.version"] = "3.9-IV0";
    return settings_for_topics({.protocol = lowest, .broker_config = std::move(told)}, {})
        .broker_config;
  };
  CHECK(accepts({{"message.format.version", "3.0-IV1"}}, at({2, 6})));
  CHECK(accepts({{"message.format.version", "3.4"}}, at({3, 4})));
  CHECK_FALSE(accepts({{"message.format.version", "3.5"}},
                      at({3, 4}, {{"log.message.format.version", "3.0-IV1"}})));
  CHECK(accepts({{"compression.lz4.level", "9"}}, at({3, 8})));
  CHECK_FALSE(accepts({{"compression.lz4.level", "9"}}, at({3, 7})));
  CHECK(accepts({{"compression.lz4.level", "9"}}, at({3, 7}, {{"compression.lz4.level", "9"}})));
  CHECK_FALSE(accepts({{"message.timestamp.after.max.ms", "1"}}, at({3, 5})));
  CHECK_FALSE(accepts({{"remote.log.copy.disable", "false"}}, at({3, 8})));
}

TEST_CASE("a topic's setting is its own, else the cluster's, else the broker's, else Kafka's") {
  using Source = EffectiveConfig::Source;
  std::map<std::string, std::pair<std::string, Source>> found;
  for (const auto& [key, value, source] : effective_topic_config(
           {{"preallocate", " TRUE"}}, {{"log.preallocate", "false"}, {"min.insync.replicas", "2"}},
           {{"min.insync.replicas", "3"},
            {"log.retention.hours", "168"},
            {"log.retention.minutes", "-5"},
            {"log.roll.ms", ""},
            {"log.roll.hours", "2"},
            {"log.cleanup.policy", "delete"}})) {
    found[key] = {value.value_or("null"), source};
    CHECK(accepts({{key, found[key].first}}));
  }
  CHECK(found.size() == 36);
  CHECK(found["preallocate"] == std::pair<std::string, Source>{"true", Source::Topic});
  CHECK(found["min.insync.replicas"] ==
        std::pair<std::string, Source>{"2", Source::ClusterDefault});
  CHECK(found["retention.ms"] == std::pair<std::string, Source>{"-1", Source::Broker});
  CHECK(found["segment.ms"] == std::pair<std::string, Source>{"7200000", Source::Broker});
  CHECK(found["cleanup.policy"] == std::pair<std::string, Source>{"delete", Source::Default});
}

} // namespace regent::test
