// What holds of an embedded broker's leaderships when no one controller has seen its whole life.
#include "tests/testkit/shard_broker.hpp"

#include <catch2/catch.hpp>

#include <regent/testkit/catch2.hpp>

namespace regent::test {

namespace {

using namespace std::chrono_literals;
using testkit::ids;

struct EmbeddedNodes {
  [[nodiscard]] LeaderEpoch epoch(int number) const {
    return cluster.stored("t", number).leadership.leader_epoch;
  }
  void prepare_shutdown(int broker) {
    REQUIRE_FALSE(cluster.call(ControlledShutdown{BrokerId(broker)}).error());
  }

  testkit::Cluster cluster{{.controllers = 2, .broker_actor = shard_brokers()}};
};

} // namespace

TEST_CASE_METHOD(EmbeddedNodes,
                 "a leader that registers anew between two terms gets a higher epoch") {
  cluster.create_topic("t", {{1, 2}, {2, 1}});
  if (GENERATE(false, true)) {
    // As a release that kept no such record has left the store.
    cluster.remove("/regent/lives");
  }
  const bool on_record = cluster.read("/regent/lives").has_value();
  cluster.freeze(101);
  cluster.crash(100);
  cluster.bounce(1);
  cluster.thaw(101);
  CHECK(cluster.leader("t", 0) == 1);
  CHECK(epoch(0) == LeaderEpoch(1));
  CHECK(epoch(1) == LeaderEpoch(on_record ? 0 : 1));
  REQUIRE_NOT_SENT(cluster, testkit::Match<LeaderAndIsr>().from(101).where([](const auto& sent) {
    return std::ranges::any_of(sent.partitions, [](const auto& entry) {
      return entry.partition->leadership.leader == BrokerId(1) &&
             entry.partition->leadership.leader_epoch == LeaderEpoch(0);
    });
  }));

  cluster.restart(100);
  cluster.crash(101);
  CHECK(epoch(0) == LeaderEpoch(1));
}

TEST_CASE_METHOD(EmbeddedNodes,
                 "a leader that registers anew while its state is set aside gets a higher epoch") {
  const std::string path = "/brokers/topics/t/partitions/0/state";
  cluster.create_topic("t", {{1}});
  const std::string state = cluster.read(path).value();
  cluster.write(path, "spoilt");
  cluster.bounce(1);
  if (GENERATE(false, true)) {
    cluster.crash(100);
  }
  cluster.write(path, state);
  CHECK(cluster.leader("t", 0) == 1);
  CHECK(epoch(0) > LeaderEpoch(0));
}

TEST_CASE_METHOD(EmbeddedNodes,
                 "a prepared shutdown outlasts a failover, and ends with the registration") {
  cluster.create_topic("t", {{1, 2}});
  prepare_shutdown(1);
  cluster.stop(100);
  cluster.advance(7s);
  CHECK(cluster.leader("t", 0) == 2);
  CHECK(cluster.describe().shutting_down == ids({1}));

  cluster.bounce(1);
  cluster.advance(2s);
  cluster.restart(100);
  cluster.crash(101);
  cluster.advance(7s);
  CHECK(cluster.leader("t", 0) == 1);
}

TEST_CASE_METHOD(EmbeddedNodes,
                 "placement avoids a stopping broker while there are enough others") {
  prepare_shutdown(1);
  CHECK_FALSE(cluster.call(CreateTopics{{{.name = "t", .partitions = 4}}})->topics.at(0).error);
  CHECK_FALSE(cluster.call(CreatePartitions{{{"t", 8}}})->topics.at(0).error);
  for (int number = 0; number < 8; ++number) {
    CHECK(cluster.replicas("t", number) != std::vector{1});
  }
  CHECK_FALSE(
      cluster.call(CreateTopics{{{.name = "u", .replication_factor = 3}}})->topics.at(0).error);
  CHECK(cluster.leader("u", 0) != 1);
}

TEST_CASE("a broker that missed a deletion drops its old replica before it serves the new topic") {
  const bool created_first = GENERATE(false, true);
  const bool failover = GENERATE(false, true);
  testkit::Cluster cluster({.controllers = 2});
  cluster.create_topic("t", {{2, 1}});
  cluster.freeze(1);
  cluster.advance(19s);
  cluster.call(AlterPartitionReassignments{{{testkit::partition("t", 0), ids({2, 3})}}});
  cluster.replicate();
  cluster.call(DeleteTopics{{{"t"}}});
  REQUIRE(cluster.children("/brokers/topics").empty());
  if (created_first) {
    cluster.create_topic("t", {{1, 2}});
  }
  if (failover) {
    cluster.crash(100);
  }
  cluster.thaw(1);
  if (!created_first) {
    CHECK(cluster.broker(1).replicas.empty());
    cluster.create_topic("t", {{1, 2}});
  }
  cluster.replicate();
  CHECK(cluster.isr("t", 0).size() == 2);
  CHECK(cluster.children("/regent/strays").empty());
}

} // namespace regent::test
