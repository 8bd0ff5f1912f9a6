// The examples of docs/testing.md.
#include "tests/testkit/shard_broker.hpp"

#include <catch2/catch.hpp>
#include <regent/testkit/catch2.hpp>
#include <regent/testkit/simulation.hpp>

using namespace regent;
using namespace regent::testkit;
using namespace std::chrono_literals;
using regent::test::Led;
using regent::test::shard_brokers;
using regent::test::ShardBroker;
using regent::test::WhatDoYouLead;

TEST_CASE("a follower takes over from a dead leader") {
  Cluster cluster; // Brokers 1, 2 and 3, and controller 100.
  cluster.create_topic("orders", {{1, 2, 3}});
  cluster.crash(1);
  CHECK(cluster.leader("orders", 0) == 2);
  CHECK(cluster.isr("orders", 0) == std::vector{2, 3});
  REQUIRE_SENT(cluster, Match<LeaderAndIsr>().to(2).containing("orders-0 leader 2 isr [2, 3]"));
}

TEST_CASE("a deposed controller's commit does not land") {
  Cluster cluster({.controllers = 2});
  cluster.create_topic("orders", {{1, 2, 3}});
  cluster.hold(Match<Commit>().from(100));
  cluster.crash(1); // 100 decides, but its commit is held on the way.
  cluster.remove("/controller");
  cluster.clear_transcript();
  cluster.release();
  CHECK(cluster.active_controller() == Node(101));
  REQUIRE_SENT(cluster, Match<CommitResult>().to(100).containing("/controller_epoch"));
  REQUIRE_NOT_SENT(cluster, Match<Commit>().from(100).containing("landed"));
}

TEST_CASE("a call is answered once the brokers know") {
  Cluster cluster;
  cluster.freeze(3);
  const auto created = cluster.call(CreateTopics{{{"orders", 4, 2}}});
  CHECK_FALSE(created.ready());
  cluster.thaw(3);
  CHECK_FALSE(created->topics.front().error);
}

TEST_CASE("my broker takes over from a frozen one") {
  Cluster cluster({.broker_actor = shard_brokers()});
  cluster.create_topic("shards", {{1, 2}});
  cluster.freeze(1);
  cluster.advance(18s);
  const auto second = caf::actor_cast<ShardBroker>(cluster.actor(2));
  CHECK(cluster.ask<Led>(second, WhatDoYouLead{})->partitions.size() == 1);
}

TEST_CASE("my brokers survive the simulator") {
  const auto application = [] {
    auto latest = std::make_shared<LeaderEpoch>();
    const auto on_lead = [latest](const PartitionState& state) {
      if (state.id.topic == "shards") {
        *latest = std::max(*latest, state.leadership.leader_epoch);
      }
    };
    const auto is_stored = [latest](Cluster& cluster) -> std::optional<std::string> {
      if (*latest > cluster.stored("shards", 0).leadership.leader_epoch) {
        return "a broker leads in an epoch that the store has not reached";
      }
      return std::nullopt;
    };
    return Application{
        .broker_actor = shard_brokers(on_lead),
        .prepare = [](Cluster& cluster) { cluster.create_topic("shards", {{1, 2, 3}}); },
        .always = {{"leaders are stored first", is_stored}}};
  };
  const SimulationReport report = simulate({.runs = 5, .application = application});
  for (const Finding& finding : report.findings) {
    FAIL(to_string(finding));
  }
  CHECK(report.coverage.leader_changes > 0);
}
