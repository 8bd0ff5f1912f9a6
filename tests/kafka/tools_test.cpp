// Kafka's own tools and librdkafka's admin client, unchanged, on brokers under Regent.
#include "tests/kafka/governed_cluster.hpp"

#include <catch2/catch.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace regent::test {
namespace {

using Catch::Contains;

constexpr const char* topic_command = "org.apache.kafka.tools.TopicCommand";
constexpr const char* move_command = "org.apache.kafka.tools.reassign.ReassignPartitionsCommand";
constexpr const char* election_command = "org.apache.kafka.tools.LeaderElectionCommand";
constexpr const char* config_command = "kafka.admin.ConfigCommand";
constexpr const char* group_command = "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand";
constexpr const char* log_dirs_command = "org.apache.kafka.tools.LogDirsCommand";

/// Someone who knows one address of the cluster, and takes one topic through its life.
class Operator {
public:
  Operator(GovernedCluster& cluster, std::string bootstrap, std::string topic)
      : cluster_(cluster), bootstrap_(std::move(bootstrap)), topic_(std::move(topic)) {}

  void create_and_grow() {
    const CommandLine create{"--create",
                             "--topic",
                             topic_,
                             "--partitions",
                             "2",
                             "--replication-factor",
                             "2",
                             "--config",
                             "retention.ms=86400000"};
    CHECK_THAT(succeed(topic_command, create), Contains("Created topic " + topic_));
    CHECK_THAT(refused(topic_command, create), Contains("TopicExistsException"));
    CHECK_THAT(refused(topic_command, {"--create", "--topic", "wide", "--replication-factor", "4"}),
               Contains("InvalidReplicationFactorException"));
    succeed(topic_command, {"--alter", "--topic", topic_, "--partitions", "3"});
    require_partitions("three partitions", [](const auto& all) { return all.size() == 3; });
    cluster_.require_healthy();
    CHECK_THAT(succeed(topic_command, {"--describe", "--topic", topic_}),
               Contains("PartitionCount: 3") && Contains("ReplicationFactor: 2") &&
                   Contains("retention.ms=86400000"));
    produce(bootstrap_, topic_, messages_, {"-p", "0"});
  }

  void configure() {
    succeed(config_command, {"--alter", "--topic", topic_, "--add-config", "segment.ms=7654321"});
    CHECK_THAT(succeed(config_command, {"--describe", "--topic", topic_}),
               Contains("segment.ms=7654321") && Contains("retention.ms=86400000"));
    // This asks every node, Regent too.
    CHECK_THAT(succeed(config_command, {"--describe", "--entity-type", "brokers"}),
               Contains("configs for broker 1") && Contains("configs for broker 3"));
  }

  /// Moves partition 0 off its follower, to a preferred leader that has to copy the data first.
  void move_and_elect() {
    const auto before = fetch_metadata(cluster_.address(1)).topics.at(topic_).at(0);
    const int newcomer = 1 + 2 + 3 - before.replicas.at(0) - before.replicas.at(1);
    const std::vector target{newcomer, before.leader};
    const auto plan = folder_ / "plan.json";
    write_file(plan, fmt::format(R"({{"version":1,"partitions":[)"
                                 R"({{"topic":"{}","partition":0,"replicas":{}}}]}})",
                                 topic_, target));
    CHECK_THAT(succeed(move_command,
                       {"--execute", "--reassignment-json-file", plan, "--throttle", "10000000"}),
               Contains("Successfully started"));
    require_partitions("the move done", [&](const auto& all) {
      return all[0].replicas == target && all[0].isr.size() == 2 && all[0].leader == before.leader;
    });
    CHECK_THAT(succeed(move_command, {"--verify", "--reassignment-json-file", plan}),
               Contains("is completed") && Contains("Clearing broker-level throttles"));
    CHECK_THAT(succeed(move_command, {"--list"}), Contains("No partition reassignments found"));

    CHECK_THAT(succeed(election_command,
                       {"--election-type", "PREFERRED", "--topic", topic_, "--partition", "0"}),
               Contains("Successfully completed leader election"));
    require_partitions("the new leader",
                       [&](const auto& all) { return all[0].leader == newcomer; });
  }

  void inspect() {
    const auto group = topic_ + "-readers";
    CHECK(consume_as_group(bootstrap_, topic_, group) == messages_);
    const auto listed = lines_of(succeed(group_command, {"--list"}));
    CHECK(std::ranges::count(listed, group) == 1);
    CHECK_THAT(succeed(group_command, {"--describe", "--group", group}),
               Catch::Matches(fmt::format(R"([\s\S]* {} +0 +3 +3 +0 [\s\S]*)", topic_)));
    CHECK_THAT(succeed(log_dirs_command, {"--describe", "--topic-list", topic_}),
               Contains(topic_ + "-0") && Contains(topic_ + "-2"));
  }

  void remove() {
    succeed(topic_command, {"--delete", "--topic", topic_});
    cluster_.require_seen("no " + topic_,
                          [&](const SeenCluster& seen) { return !seen.topics.contains(topic_); });
    auto& znodes = cluster_.znodes();
    REQUIRE(eventually([&] { return !znodes.exists("/admin/delete_topics/" + topic_); }));
    CHECK_FALSE(znodes.exists("/brokers/topics/" + topic_));
    CHECK_FALSE(znodes.exists("/config/topics/" + topic_));
  }

  void use_librdkafka() const {
    const auto outcome = run({"/usr/bin/python3", source_dir() / "tests/kafka/admin_client.py",
                              bootstrap_, topic_ + "-rd", topic_ + "-readers"});
    INFO(outcome.output << outcome.errors);
    CHECK(outcome.status == 0);
  }

private:
  Outcome use(const char* tool, const CommandLine& arguments) const {
    return kafka_tool(tool, joined({"--bootstrap-server", bootstrap_}, arguments));
  }

  std::string succeed(const char* tool, const CommandLine& arguments) {
    auto outcome = use(tool, arguments);
    CAPTURE(tool, arguments, outcome.output, outcome.errors);
    REQUIRE(outcome.status == 0);
    CHECK_THAT(outcome.output + outcome.errors, !Contains("Exception"));
    return std::move(outcome.output);
  }

  std::string refused(const char* tool, const CommandLine& arguments) {
    const auto outcome = use(tool, arguments);
    CAPTURE(tool, arguments);
    CHECK(outcome.status != 0);
    return outcome.output + outcome.errors;
  }

  template <class Condition>
  void require_partitions(const std::string& what, Condition condition) const {
    cluster_.require_seen(what, [&](const SeenCluster& seen) {
      return seen.topics.contains(topic_) && condition(seen.topics.at(topic_));
    });
  }

  GovernedCluster& cluster_;
  std::string bootstrap_;
  std::string topic_;
  Lines messages_{"a", "b", "c"};
  TempDir folder_{"operator"};
};

void administer(GovernedCluster& cluster, const std::string& bootstrap, const std::string& topic) {
  INFO("topic " << topic);
  Operator user(cluster, bootstrap, topic);
  user.create_and_grow();
  user.configure();
  user.move_and_elect();
  user.inspect();
  user.use_librdkafka();
  user.remove();
}

} // namespace

TEST_CASE("Kafka's tools and librdkafka's admin client work unchanged", "[.slow]") {
  if (!kafka_available()) {
    return;
  }
  GovernedCluster cluster({.overrides = {{"auto.leader.rebalance.enable", "false"},
                                         {"auto.create.topics.enable", "false"}}});
  cluster.take_over();
  administer(cluster, cluster.address(1), "by-broker");
  administer(cluster, cluster.regent_address(), "by-regent");
  cluster.check_no_replica_on_regent();
  cluster.check_no_errors_logged();
}

TEST_CASE("a real broker's authorizer is found before anything is changed", "[.slow]") {
  if (!kafka_available()) {
    return;
  }
  KafkaCluster cluster(
      {.brokers = 1,
       .overrides = {{"authorizer.class.name", "kafka.security.authorizer.AclAuthorizer"},
                     {"allow.everyone.if.no.acl.found", "true"}}});
  REQUIRE(eventually([&] { return fetch_metadata(cluster.bootstrap()).controller == 1; }));
  const auto before = cluster.znodes().snapshot();

  RegentProcess regent(cluster.zookeeper(), regent_id, ListenerPorts{}.listeners(),
                       {"--take-over"});
  CHECK(regent.wait() == 1);
  CHECK_THAT(regent.log(), Contains("authorizer"));
  CHECK(cluster.znodes().snapshot() == before);
}

} // namespace regent::test
