// Faults that the simulator has found, each cut down to its steps.
#include <catch2/catch.hpp>
#include <regent/testkit/catch2.hpp>

namespace regent::testkit {
namespace {

TEST_CASE("a deposed controller does not report its successor's states as damaged") {
  Cluster cluster({.controllers = 2});
  cluster.hold(Match<Notification>().to(100));
  cluster.remove("/controller");
  cluster.create_topic("orders", {{1, 2}});
  cluster.release_one(Match<Notification>().to(100).containing("/brokers/topics"));
  CHECK_FALSE(cluster.logged("set aside"));
  CHECK(cluster.role_changes(100).back().role == Role::Standby);
}

TEST_CASE("a leader that went while its state was set aside is told to lead when it is back") {
  Cluster cluster({.brokers = 3});
  cluster.create_topic("orders", {{1, 2}});
  cluster.reject(Match<Commit>().containing("/state"));
  cluster.crash(1);
  REQUIRE(cluster.leader("orders", 0) == 1);

  // The state is tried again, and something writes it before the election that it is due.
  cluster.hold_events({.name = "Step"});
  cluster.advance(std::chrono::seconds(3));
  cluster.call(AlterPartition{BrokerId(2),
                              cluster.describe().members->find(BrokerId(2))->epoch,
                              {{partition("orders", 0)}}});
  cluster.restart(1);
  cluster.release();

  const auto leader = cluster.leader("orders", 0);
  CHECK(cluster.broker(leader).replicas.at(partition("orders", 0)).role ==
        BrokerView::Replica::Role::Leader);
}

TEST_CASE("a half erased topic gets no new states while deletion is not known to be enabled") {
  const bool enabled = GENERATE(true, false);
  Cluster cluster({.brokers = 0});
  cluster.crash(100);
  cluster.create_topic("orders", {{1}});
  cluster.write("/admin/delete_topics/orders");
  cluster.restart(100);
  cluster.hold_events(EventMatch<event::TopicDeletion>());
  cluster.add_broker(1, {.config = {{"delete.topic.enable", enabled ? "true" : "false"}}});
  CHECK(cluster.describe().members->brokers.size() == 1);
  CHECK_FALSE(cluster.read("/brokers/topics/orders/partitions/0/state"));

  cluster.release();
  CHECK(cluster.read("/brokers/topics/orders").has_value() != enabled);
  CHECK(cluster.read("/brokers/topics/orders/partitions/0/state").has_value() != enabled);
}

} // namespace
} // namespace regent::testkit
