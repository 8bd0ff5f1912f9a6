// What operators, other controllers and half-started brokers leave for a controller to cope with.
#include <catch2/catch.hpp>

#include <regent/testkit/catch2.hpp>

#include <fmt/format.h>

#include <numeric>

using namespace regent;
using namespace regent::testkit;
using namespace std::chrono_literals;

TEST_CASE("a given setting that is bolder than a broker's is warned of") {
  const std::string key = GENERATE("delete.topic.enable", "unclean.leader.election.enable");
  const std::string theirs = GENERATE("true", "false");
  const Cluster cluster({.settings = {{key, "true"}}, .broker_config = {{key, theirs}}});
  CHECK(cluster.logged("the given " + key + " overrules") == (theirs == "false"));
}

TEST_CASE("a broker that is not yet reachable has no say on deletion") {
  Cluster cluster({.brokers = 1,
                   .settings = {{"inter.broker.protocol.version", "3.9"}},
                   .broker_config = {{"delete.topic.enable", "false"}}});
  cluster.create_topic("t", {{1}});
  cluster.stop(100);
  cluster.write("/admin/delete_topics/t");
  // Registered, and its port is closed.
  cluster.crash(1, Cluster::Session::TimesOut);
  cluster.restart(100);
  cluster.advance(20s);
  cluster.restart(1);
  cluster.advance(1s);

  REQUIRE_NOT_SENT(cluster, Match<StopReplica>());
  CHECK(cluster.leader("t", 0) == 1);
  CHECK(cluster.children("/admin/delete_topics").empty());
}

TEST_CASE("the death of the one cautious broker is not an occasion for an unclean election") {
  Cluster cluster({.brokers = 0});
  cluster.add_broker(1, {.config = {{"unclean.leader.election.enable", "false"}}});
  cluster.add_broker(2, {.config = {{"unclean.leader.election.enable", "true"}}});
  cluster.create_topic("t", {{1, 2}});
  cluster.bounce(2);
  REQUIRE(cluster.isr("t", 0) == std::vector{1});

  cluster.crash(1);
  CHECK(cluster.leader("t", 0) == -1);
}

TEST_CASE("an ISR member that is no replica is dropped before it can be the last") {
  Cluster cluster({.brokers = 4});
  cluster.create_topic("t", {{1, 2}});
  cluster.stop(100);
  cluster.write("/brokers/topics/t/partitions/0/state",
                R"({"version":1,"leader":1,"leader_epoch":1,"isr":[1,2,4],"controller_epoch":1})");
  cluster.restart(100);
  CHECK(cluster.isr("t", 0) == std::vector{1, 2});

  cluster.crash(2);
  cluster.crash(1);
  cluster.restart(1);
  CHECK(cluster.leader("t", 0) == 1);
}

TEST_CASE("a topic below which nothing may be created does not end the term") {
  Cluster cluster;
  cluster.reject(Match<Commit>().containing("/brokers/topics/locked/partitions"), 1000);
  cluster.create_topic("locked", {{1}});
  cluster.create_topic("open", {{1}});

  CHECK(cluster.leader("open", 0) == 1);
  const ClusterState state = cluster.describe();
  CHECK(state.cursor.epoch == ControllerEpoch{1});
  REQUIRE(state.set_aside.size() == 1);
  CHECK(state.set_aside[0].path == "/brokers/topics/locked/partitions/0/state");
}

TEST_CASE("a topic that is mended gets a new leader epoch, so that its ISRs can change again") {
  Cluster cluster;
  cluster.create_topic("t", {{1, 2}});
  const std::string whole = cluster.read("/brokers/topics/t").value();
  cluster.stop(100);
  cluster.write("/brokers/topics/t", "{");
  cluster.restart(100);
  cluster.write("/brokers/topics/t", whole);

  CHECK(cluster.broker(1).replicas.at(partition("t", 0)).leadership.leader_epoch == LeaderEpoch{1});
}

TEST_CASE("parent znodes that an operator has removed are made again") {
  Cluster cluster;
  cluster.remove("/admin");
  cluster.remove("/config");
  cluster.remove("/latest_producer_id_block");

  CHECK_FALSE(cluster.call(CreateTopics{{{.name = "t"}}})->topics.at(0).error);
  CHECK_FALSE(cluster.call(DeleteTopics{{{.name = "t"}}})->topics.at(0).error);
  CHECK_FALSE(cluster.read("/brokers/topics/t"));
  CHECK(cluster.describe().cursor.epoch == ControllerEpoch{1});
  // To start that one afresh would hand out producer ids a second time.
  CHECK_FALSE(cluster.version("/latest_producer_id_block"));
}

TEST_CASE("a move ends at failover although its stray record is already there") {
  Cluster cluster;
  cluster.create_topic("t", {{1, 2}});
  cluster.stop(100);
  cluster.write("/regent/strays/t:0:2");
  cluster.write("/brokers/topics/t",
                R"({"version":2,"partitions":{"0":[1,2]},"removing_replicas":{"0":[2]}})");
  cluster.restart(100);

  CHECK(cluster.replicas("t", 0) == std::vector{1});
  CHECK(cluster.children("/regent/strays").empty());
  CHECK(cluster.describe().cursor.epoch == ControllerEpoch{2});
}

TEST_CASE("moves that their topic's znode has no room for are refused, and the others end") {
  // Long ids, on brokers that are down, fill the znode with few partitions.
  std::vector<int> filler(150);
  std::iota(filler.begin(), filler.end(), 1'000'000'000);
  std::vector<std::vector<int>> replicas(620, filler);
  replicas[0] = replicas[1] = {1};
  Cluster cluster({.log_level = spdlog::level::err, .keep_transcript = false});
  cluster.create_topic("t", replicas);

  filler.resize(600);
  std::iota(filler.begin(), filler.end(), 1'000'000'000);
  cluster.write(
      "/admin/reassign_partitions",
      fmt::format(R"({{"version":1,"partitions":[{{"topic":"t","partition":0,"replicas":[{}]}},)"
                  R"({{"topic":"t","partition":1,"replicas":[2]}}]}})",
                  fmt::join(filler, ",")));
  cluster.replicate();

  CHECK(cluster.logged("t-0 is not moved"));
  CHECK(cluster.replicas("t", 0) == std::vector{1});
  CHECK(cluster.replicas("t", 1) == std::vector{2});
}

TEST_CASE("a restarted broker takes no request of its last life while it waits to register") {
  Cluster cluster;
  cluster.crash(1, Cluster::Session::TimesOut);
  cluster.create_topic("t", {{1, 2}});
  cluster.restart(1);
  cluster.advance(5s);
  CHECK(cluster.broker(1).replicas.empty());

  cluster.advance(20s);
  CHECK(cluster.leader("t", 0) == 2);
  CHECK(cluster.broker(1).replicas.at(partition("t", 0)).role ==
        BrokerView::Replica::Role::Follower);
}

TEST_CASE("the answer to one deletion of a replica does not settle a later one") {
  Cluster cluster;
  cluster.create_topic("t", {{1}});
  const auto move_and_cancel = [&] {
    cluster.call(AlterPartitionReassignments{{{partition("t", 0), ids({2})}}});
    cluster.call(AlterPartitionReassignments{{{partition("t", 0), std::nullopt}}});
  };
  cluster.hold(Match<StopReplica>().to(2));
  move_and_cancel();
  move_and_cancel();
  cluster.release_one(Match<StopReplica>().to(2));
  REQUIRE(cluster.broker(2).replicas.size() == 1);
  CHECK(cluster.children("/regent/strays") == std::vector<std::string>{"t:0:2"});

  cluster.release();
  CHECK(cluster.broker(2).replicas.empty());
  CHECK(cluster.children("/regent/strays").empty());
}

TEST_CASE("a deposed controller blames no state znode while it cannot tell that it is deposed") {
  Cluster cluster({.controllers = 2});
  cluster.hold(Match<Notification>().to(100));
  cluster.freeze(100);
  cluster.remove("/controller");
  cluster.create_topic("t", {{1}});
  cluster.thaw(100);
  cluster.drop(Match<CommitResult>().to(100), 2);

  const auto answer = cluster.call(ElectLeaders{.partitions = std::vector{partition("t", 0)}}, 100);
  CHECK(answer.error().code == ErrorCode::NotController);
  CHECK_FALSE(cluster.logged("set aside"));
}
