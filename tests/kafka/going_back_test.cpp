// An upgrade and the way back, where real brokers stand for the role at every chance.
#include "tests/kafka/governed_cluster.hpp"

#include <catch2/catch.hpp>

namespace regent::test {
namespace {

void require_handed_back(GovernedCluster& cluster) {
  const Outcome outcome =
      run({regent_program(), "hand-back", "--zookeeper", cluster.zookeeper()}, {}, 3 * patience);
  INFO(outcome.output << outcome.errors);
  REQUIRE(outcome.status == 0);
  CHECK_THAT(outcome.output, !Catch::Contains("cannot be asked"));
  CHECK(cluster.znodes().controller().value() < regent_id);
  cluster.check_no_replica_on_regent();
}

/// As a broker auto-creates it while it still lists a Regent that has crashed.
void create_on_regent(GovernedCluster& cluster, const std::string& topic,
                      const std::string& partitions) {
  cluster.znodes().create("/config/topics/" + topic, R"({"version":1,"config":{}})");
  cluster.znodes().create("/brokers/topics/" + topic,
                          R"({"version":1,"partitions":)" + partitions + "}");
}

} // namespace

TEST_CASE("the role passes to a standby, and then back to the brokers") {
  if (!kafka_available()) {
    return;
  }
  GovernedCluster cluster;
  cluster.take_over();
  Load load(cluster.bootstrap(), "orders");
  load.require_progress(default_partitions);
  const int epoch = cluster.znodes().controller_epoch();

  INFO("The active Regent is stopped. A broker that won in between would use up an epoch");
  RegentProcess standby(cluster.zookeeper(), regent_id + 1, ListenerPorts().listeners());
  REQUIRE(eventually([&] { return standby.logged("warm"); }));
  CHECK(cluster.regent().terminate() == 0);
  CHECK(cluster.znodes().controller() == regent_id + 1);
  CHECK(cluster.znodes().controller_epoch() == epoch + 1);
  load.require_progress(default_partitions);

  INFO("The cluster is handed back, though a standby would take it over");
  RegentProcess eager(cluster.zookeeper(), regent_id + 2, ListenerPorts().listeners(),
                      {"--take-over"});
  REQUIRE(eventually([&] { return eager.logged("warm"); }));
  require_handed_back(cluster);
  CHECK(standby.wait() == 0);
  CHECK(eager.wait() == 0);

  INFO("Replicas that a crash has left on a Regent are mended");
  create_on_regent(cluster, "left", R"({"0":[100,1,2],"1":[2,3,100]})");
  create_on_regent(cluster, "unborn", R"({"0":[100],"1":[1]})");
  create_on_regent(cluster, "doomed", R"({"0":[100,3]})");
  REQUIRE(eventually(
      [&] { return cluster.znodes().exists("/brokers/topics/doomed/partitions/0/state"); }));
  cluster.znodes().create("/admin/delete_topics/doomed");
  require_handed_back(cluster);
  CHECK(eventually([&] { return !cluster.znodes().exists("/brokers/topics/doomed"); }));
  cluster.require_healthy();
  cluster.require_seen("three replicas of each partition", [](const SeenCluster& seen) {
    const auto& partitions = seen.topics.at("left");
    return partitions.at(0).isr.size() == 3 && partitions.at(1).isr.size() == 3;
  });
  load.require_progress(default_partitions);
  load.require_nothing_lost(cluster.bootstrap());
}

} // namespace regent::test
