// What shards' actors are told, and in which order.
#include "tests/shards/watched_nodes.hpp"

#include <regent/regent.hpp>

namespace regent::test {
namespace {

using Catch::Contains;
using Catch::UnorderedEquals;

TEST_CASE_METHOD(WatchedNodes, "a shard is led, followed, moved and dropped") {
  cluster.create_topic("t", {{1, 2}});
  CHECK_THAT(story(true), UnorderedEquals(Story{"1 lead", "2 follow 1"}));
  REQUIRE_FALSE(move_to({1, 3}));
  cluster.advance(2s);
  CHECK(cluster.isr("t", 0) == std::vector{1, 3});
  CHECK_THAT(story(true), Catch::VectorContains(std::string("2 drop")));
  cluster.call(DeleteTopics{{{"t"}}});
  CHECK_THAT(story(true), UnorderedEquals(Story{"1 drop", "1 end", "3 drop"}));
  CHECK_FALSE(cluster.read("/brokers/topics/t"));
}

TEST_CASE_METHOD(WatchedNodes, "tokens rise across restarts, failovers and a topic made again") {
  cluster.create_topic("t", {{1}});
  cluster.bounce(1);
  cluster.crash(100);
  cluster.expire_session(1);
  cluster.call(DeleteTopics{{{"t"}}});
  cluster.create_topic("t", {{2}});
  CHECK(tokens.size() == 4);
  CHECK(tokens_rise());
  CHECK(tokens.back().epoch == LeaderEpoch(0));
}

TEST_CASE_METHOD(WatchedNodes, "an actor that dies is replaced, and leads with a higher token") {
  cluster.create_topic("t", {{1, 2}});
  const Router router = cluster.router("t");
  CHECK(*cluster.route(router, "", Echo{"die"}) == "die@1");
  const auto next = cluster.route(router, "", Echo{"hello"});
  cluster.advance(1s);
  CHECK(*next == "hello@1");
  CHECK(story() == Story{"1 lead", "1 end", "1 lead"});
  CHECK(tokens_rise());
  CHECK(cluster.logged("The actor of t-0 on node 1 has died"));
}

TEST_CASE_METHOD(WatchedNodes,
                 "in a planned change the old leader has stopped before the new leads") {
  const auto change = GENERATE(as<std::string>(), "move", "election", "shutdown",
                               "move without data", "shutdown without data");
  const bool fails_over = GENERATE(false, true);
  CAPTURE(change, fails_over);
  if (change.ends_with("without data")) {
    create_without_data();
  } else {
    cluster.create_topic("t", {{1, 2}});
  }
  if (change == "election") {
    move_to({2, 1});
  }
  story();
  stop_time = 3s;
  if (fails_over) {
    // The old leader hears nothing from the controller that makes the change.
    cluster.cut(100, 1);
  }
  if (change.starts_with("move")) {
    move_to({2});
  } else if (change == "election") {
    cluster.call(ElectLeaders{});
  } else {
    cluster.call(ControlledShutdown{BrokerId(1)});
  }
  if (fails_over) {
    cluster.crash(100);
  }
  cluster.advance(2900ms);
  CHECK(story().empty());
  cluster.advance(200ms);
  CHECK(story() == Story{"1 end", "2 lead"});
  CHECK(tokens_rise());
}

TEST_CASE_METHOD(WatchedNodes, "a second change waits for the first leader too") {
  create_without_data();
  stop_time = 3s;
  move_to({2});
  move_to({3});
  cluster.advance(4s);
  CHECK(story() == Story{"1 lead", "1 end", "3 lead"});
}

TEST_CASE_METHOD(WatchedNodes, "after the deadline the new leader starts without word of the old") {
  create_without_data();
  story();
  cluster.cut(1, 2);
  cluster.cut(1, 100);
  move_to({2});
  cluster.advance(default_handover_timeout - 1ms);
  CHECK(story().empty());
  cluster.advance(1s);
  CHECK(story() == Story{"2 lead"});
  CHECK(cluster.logged("without word that the last leader has stopped"));
}

TEST_CASE_METHOD(WatchedNodes, "a node that is stopped hands its shards over first") {
  create_without_data();
  stop_time = 1s;
  cluster.stop(1);
  CHECK(cluster.read("/brokers/ids/1"));
  cluster.advance(1s);
  CHECK(story() == Story{"1 lead", "1 end", "2 lead"});
  CHECK_FALSE(cluster.running(1));
}

TEST_CASE_METHOD(WatchedNodes, "shards without data spread over the live nodes, and wait for one") {
  cluster.call(CreateTopics{{without_data("t", 12)}});
  cluster.crash(1);
  std::map<int, int> owned;
  for (int shard = 0; shard < 12; ++shard) {
    ++owned[cluster.leader("t", shard)];
  }
  CHECK(owned == std::map<int, int>{{2, 6}, {3, 6}});
  CHECK(cluster.children("/regent/strays").empty());
  const auto why = cluster.ask<Result<Explanation>>(cluster.admin(), ExplainTopic{"t"});
  CHECK_THAT((*why)->changes.back().cause, Contains("broker 1 left; it has no data, and went to"));

  cluster.crash(2);
  cluster.crash(3);
  story();
  cluster.add_broker(4);
  CHECK(story() == Story(12, "4 lead"));
  cluster.crash(4);
  cluster.call(DeleteTopics{{{"t"}}});
  CHECK_FALSE(cluster.read("/brokers/topics/t"));
}

TEST_CASE_METHOD(WatchedNodes,
                 "a node in doubt stops a shard without data before another gets it") {
  create_without_data();
  cluster.cut_off(1);
  SECTION("and its session expires") {
    cluster.advance(20s);
    CHECK(story() == Story{"1 lead", "1 end", "2 lead"});
  }
  SECTION("and is back in time") {
    cluster.advance(16s);
    CHECK(story() == Story{"1 lead", "1 end"});
    cluster.reconnect(1);
    CHECK(story() == Story{"1 lead"});
  }
  CHECK(tokens_rise());
}

TEST_CASE_METHOD(WatchedNodes, "an owner that missed its topic's deletion stops at the next term") {
  create_without_data();
  cluster.cut(1, 100);
  cluster.call(DeleteTopics{{{"t"}}});
  cluster.advance(11s);
  REQUIRE_FALSE(cluster.read("/brokers/topics/t"));
  cluster.crash(100);
  CHECK(story() == Story{"1 lead", "1 end"});
}

TEST_CASE_METHOD(WatchedNodes, "what a topic without data cannot have is refused with the cause") {
  create_without_data();
  CHECK_THAT(move_to({2, 3}).message, Contains("its target is one live"));
  NewTopic wide = without_data("t2", 1);
  wide.replication_factor = 2;
  CHECK(cluster.call(CreateTopics{{wide}})->topics.at(0).error.code ==
        ErrorCode::InvalidReplicationFactor);
  testkit::Cluster kafka;
  CHECK_THAT(kafka.call(CreateTopics{{without_data("t", 1)}})->topics.at(0).error.message,
             Contains("embedded brokers"));
}

OwnerActorWith<>::behavior_type mere_owner(int /*attempt*/) {
  return {[](const Lead&) {}, [](StopShard) { return Done{}; }};
}

TEST_CASE("a topic that a node cannot host goes offline, and the log says why") {
  int tries = 0;
  WatchedNodes nodes(
      {.shards = {shards("owned", [&](caf::actor_system& system, const ShardContext&) {
         return ++tries < 3 ? throw std::runtime_error("no disk") : system.spawn(mere_owner, tries);
       })}});
  SECTION("with no factory") {
    nodes.cluster.create_topic("other", {{1}});
    CHECK(nodes.cluster.leader("other", 0) == -1);
    CHECK(nodes.cluster.logged("cannot host topic other: none of its `shards` names"));
  }
  SECTION("with no factory on any node, and no data") {
    nodes.cluster.call(CreateTopics{{without_data("other", 1)}});
    CHECK(nodes.cluster.leader("other", 0) == -1);
  }
  SECTION("with data and an actor that cannot follow") {
    nodes.cluster.create_topic("owned", {{1}});
    CHECK(nodes.cluster.logged("was not made by without_data()"));
  }
  SECTION("but a factory that throws is tried again") {
    nodes.cluster.call(CreateTopics{{without_data("owned", 1)}});
    nodes.cluster.advance(5s);
    CHECK(nodes.cluster.logged("threw: no disk"));
    CHECK(tries == 3);
  }
}

TEST_CASE("a node that does not answer shows in why, and can give up its registration") {
  const bool limited = GENERATE(false, true);
  WatchedNodes nodes({.unresponsive_limit = limited ? std::optional(20'000ms) : std::nullopt});
  testkit::Cluster& cluster = nodes.cluster;
  cluster.create_topic("t", {{1, 2}});
  cluster.create_topic("t-large", {{1}});
  nodes.stop_time = 60s;
  cluster.call(DeleteTopics{{{"t-large"}}});
  cluster.advance(7s);
  const auto why = cluster.ask<Result<Explanation>>(cluster.admin(), ExplainTopic{"t"});
  CHECK_THAT((*why)->waits.at(0).waits_for, Contains("broker 1 to answer") && Contains("for 7 s"));

  cluster.advance(15s);
  CHECK(cluster.read("/brokers/ids/1").has_value() != limited);
  cluster.advance(45s);
  CHECK(cluster.isr("t", 0).size() == 2);
}

TEST_CASE_METHOD(WatchedNodes,
                 "a leader that is slow to stop holds up no other, and is killed in the end") {
  create_without_data();
  cluster.create_topic("t-other", {{3, 1}});
  story();
  stop_time = 1h;
  move_to({2});
  cluster.crash(3);
  CHECK(story() == Story{"3 end", "1 lead"});
  cluster.advance(default_handover_timeout + 1s);
  CHECK_THAT(story(), UnorderedEquals(Story{"1 end", "2 lead"}));
}

TEST_CASE_METHOD(WatchedNodes, "thousands of leaders are told to stop at once") {
  cluster.call(CreateTopics{{without_data("t", 3300)}});
  story();
  stop_time = 1s;
  cluster.stop(1);
  cluster.advance(1s);
  CHECK(std::ranges::count(story(), "1 end") == 1100);
}

TEST_CASE_METHOD(WatchedNodes, "a refused proposal fences its earlier tries") {
  cluster.create_topic("t", {{1, 2}});
  cluster.call(ControlledShutdown{BrokerId(2)});
  const AlterPartition refused = cluster.expect(testkit::Match<AlterPartition>());
  cluster.cut(1, 100);
  cluster.bounce(2);
  CHECK(cluster.call(refused)->partitions.at(0).error.code == ErrorCode::InvalidUpdateVersion);
  cluster.mend(1, 100);
  cluster.advance(2s);
  CHECK(cluster.isr("t", 0) == std::vector{1, 2});
}

Subscriber::behavior_type counting_subscriber(Subscriber::pointer /*self*/, int* updates) {
  return {[updates](const ClusterUpdate&) { ++*updates; }};
}

TEST_CASE_METHOD(WatchedNodes, "the kit runs subscriptions and prepared shutdowns on their nodes") {
  int updates = 0;
  Subscriber subscriber;
  cluster.run_on(7, [&](caf::actor_system& system) {
    subscriber = system.spawn(counting_subscriber, &updates);
  });
  cluster.subscribe(subscriber, 7);
  CHECK(updates == 1);
  cluster.cut_off(7);
  cluster.create_topic("t", {{1, 2}});
  CHECK(cluster.prepare_shutdown(1)->remaining.empty());
  CHECK(cluster.leader("t", 0) == 2);
  CHECK(updates == 1);
  cluster.reconnect(7);
  CHECK(updates > 1);
}

TEST_CASE("a node's bad options are refused with the cause") {
  caf::actor_system_config config;
  caf::actor_system system(config);
  const EmbeddedCluster cluster(system);
  const Testimony testimony;
  const auto cause = [&](NodeOptions options) {
    return cluster.start_node(std::move(options)).error().message;
  };
  const Shards sound = witnesses("t", testimony);
  CHECK_THAT(cause({}), Contains("needs `shards`"));
  CHECK_THAT(cause({.shards = {witnesses("a*b", testimony)}}), Contains("a*b"));
  CHECK_THAT(cause({.shards = {sound}, .handover_timeout = 0s}), Contains("handover timeout"));
  CHECK_THAT(cause({.shards = {sound}, .unresponsive_limit = 0s}), Contains("unresponsive limit"));
}

} // namespace
} // namespace regent::test
