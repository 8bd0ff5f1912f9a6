// The fixture with whole controllers in it.
#include "testkit/world.hpp"
#include "tests/testkit/shard_broker.hpp"

#include <catch2/catch.hpp>
#include <regent/testkit/catch2.hpp>

namespace regent::testkit {
namespace {

using namespace std::chrono_literals;

std::vector<std::string> failover_transcript(std::uint64_t seed) {
  Cluster cluster({.controllers = 2, .seed = seed});
  cluster.call(CreateTopics{{{"orders", 3, 2}}});
  cluster.pause();
  cluster.crash(1);
  cluster.crash(100);
  cluster.resume();
  std::vector<std::string> lines;
  for (const Message& message : cluster.transcript()) {
    lines.push_back(to_string(message));
  }
  return lines;
}

TEST_CASE("a seed fixes the order of all messages, and another seed gives another") {
  CHECK(failover_transcript(1) == failover_transcript(1));
  CHECK(failover_transcript(1) != failover_transcript(2));
}

TEST_CASE("a restarted broker rejoins the ISR only when told to replicate") {
  const std::string protocol = GENERATE("2.6", "3.9");
  Cluster cluster({.broker_config = {{"inter.broker.protocol.version", protocol}}});
  cluster.create_topic("orders", {{1, 2, 3}});
  cluster.crash(3);
  CHECK(cluster.produce("orders", 0));
  cluster.restart(3);
  CHECK(cluster.isr("orders", 0) == std::vector{1, 2});
  cluster.replicate();
  CHECK(cluster.isr("orders", 0) == std::vector{1, 2, 3});
  CHECK(cluster.broker(3).replicas[partition("orders", 0)].high_watermark == 1);
  CHECK(cluster.broker(2).metadata[partition("orders", 0)] == cluster.stored("orders", 0));
  CHECK(cluster.received(Match<AlterPartition>()).empty() == (protocol == "2.6"));
}

TEST_CASE("a model broker that stops asks for a controlled shutdown first") {
  Cluster cluster;
  cluster.create_topic("orders", {{1, 2}});
  cluster.stop(1);
  REQUIRE_SENT(cluster, Match<ControlledShutdown>().from(1));
  CHECK_FALSE(cluster.running(1));
  CHECK(cluster.broker(2).live_brokers == std::vector{2, 3});
}

TEST_CASE("a failed disk is reported, and is back after a restart") {
  Cluster cluster;
  cluster.create_topic("orders", {{1, 2}, {1, 2}});
  cluster.fail_disk(1, {partition("orders", 0)});
  CHECK(cluster.leader("orders", 0) == 2);
  CHECK(cluster.leader("orders", 1) == 1);
  cluster.bounce(1);
  cluster.replicate();
  CHECK(cluster.isr("orders", 0) == std::vector{2, 1});
}

TEST_CASE("a controller can be stopped, started again and heard from") {
  Cluster cluster;
  cluster.stop(100);
  CHECK_FALSE(cluster.running(100));
  CHECK_FALSE(cluster.active_controller());
  CHECK(cluster.role_changes(100).back().role == Role::Stopped);
  cluster.restart(100);
  CHECK(cluster.describe().cursor.epoch == ControllerEpoch(2));
  CHECK(cluster.logged("100 info"));
}

TEST_CASE("a call fails with the controller that holds it") {
  Cluster cluster;
  cluster.freeze(3);
  const auto created = cluster.call(CreateTopics{{{"orders", 1, 1}}});
  CHECK_THROWS_WITH(*created, "the call has not been answered");
  cluster.crash(100);
  CHECK(created.error().code == ErrorCode::NetworkException);
}

TEST_CASE("an injected event is handled although its notification is held") {
  Cluster cluster;
  cluster.hold(Match<Notification>());
  cluster.crash(1);
  CHECK(cluster.broker(2).live_brokers == std::vector{1, 2, 3});
  cluster.inject(event::BrokerChange{});
  CHECK(cluster.broker(2).live_brokers == std::vector{2, 3});
}

TEST_CASE("a mute broker is served where the protocol is given") {
  Cluster cluster({.brokers = 0, .settings = {{"inter.broker.protocol.version", "3.9"}}});
  cluster.add_broker(1, {.mute = true});
  cluster.create_topic("orders", {{1}});
  REQUIRE_SENT(cluster, Match<LeaderAndIsr>().to(1));
}

TEST_CASE("a user's broker runs beside the models, and proposes through the network") {
  Cluster cluster({.brokers = 1});
  cluster.add_broker(2, {.actor = test::shard_brokers()});
  cluster.create_topic("shards", {{2, 1}});
  cluster.bounce(1);
  CHECK(cluster.isr("shards", 0) == std::vector{2});
  cluster.advance(1s);
  REQUIRE_SENT(cluster, Match<AlterPartition>().from(2).to(100));
  CHECK(cluster.isr("shards", 0) == std::vector{2, 1});
  cluster.stop(2);
  CHECK(cluster.leader("shards", 0) == 1);
}

} // namespace
} // namespace regent::testkit
