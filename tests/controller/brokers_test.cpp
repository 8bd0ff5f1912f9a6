// Brokers that come and go, their disks, and who leads as a result.
#include "tests/controller/cluster.hpp"

namespace regent::test {

using Kind = ElectLeaders::Kind;

TEST_CASE_METHOD(TestCluster, "a starting broker gets the whole state, and the others its name") {
  given({{1, 2}});
  add_broker(4);
  REQUIRE_SENT(*this, Match<UpdateMetadata>().to(4).containing("t-0 leader 1"));
  CHECK(expect(Match<UpdateMetadata>().to(1)).partitions->changed.empty());
  check_agreement();
}

TEST_CASE_METHOD(TestCluster, "a death moves leaders and shrinks ISRs, with one write each") {
  given({{1, 3, 2}, {2, 1}, {2, 3}, {1}});
  crash(1);
  CHECK(to_string(state(0)) == "leader 3 isr [3, 2] epoch 1 v1");
  CHECK(to_string(state(1)) == "leader 2 isr [2] epoch 1 v1");
  CHECK(to_string(state(2)) == "leader 2 isr [2, 3] epoch 0 v0");
  CHECK(to_string(state(3)) == "leader -1 isr [1] epoch 1 v1");
  CHECK(broker(2).metadata.at(partition("t", 0)).offline_replicas == ids({1}));
  CHECK(statistics().offline_partitions == 1);
  check_agreement();

  restart(1);
  CHECK(leader("t", 3) == 1);
  CHECK(broker(2).metadata.at(partition("t", 0)).offline_replicas.empty());
  replicate();
  CHECK(statistics().under_replicated_partitions == 0);
  check_agreement();
}

TEST_CASE_METHOD(TestCluster, "a silent broker delays no other") {
  given({{1, 2, 3}});
  freeze(3);
  crash(1);
  REQUIRE_SENT(*this, Match<LeaderAndIsr>().to(2).containing("leader 2"));
  thaw(3);
  check_agreement();
}

TEST_CASE_METHOD(TestCluster, "changed endpoints are told, and are no bounce") {
  given({{1, 2}});
  std::string registration = read("/brokers/ids/1").value();
  registration.replace(registration.find("broker-1:9092"), 13, "broker-1:9999");
  write("/brokers/ids/1", registration);
  const auto update = expect(Match<UpdateMetadata>().to(2));
  CHECK(update.members->find(BrokerId(1))->endpoints.at(0).port == 9999);
  REQUIRE_NOT_SENT(*this, Match<Commit>());
}

TEST_CASE("the controller shows a rack exactly when the brokers do") {
  const auto rack = GENERATE(std::optional<std::string>(), std::optional<std::string>("east"));
  TestCluster cluster({.brokers = 0});
  cluster.add_broker(1, {.rack = rack});
  CHECK(cluster.expect(Match<UpdateMetadata>().to(1)).members->controller.value().rack == rack);
}

TEST_CASE_METHOD(TestCluster, "a controlled shutdown moves what can be moved") {
  given({{1, 2}, {2, 1}, {1}, {1, 3}});
  REQUIRE(propose(proposal({1}, 3)) == Code::None);
  CHECK(ask_to_stop(1)->remaining == std::vector{partition("t", 3)});
  CHECK(leader("t", 0) == 2);
  CHECK(isr("t", 0) == Ids{2});
  CHECK(isr("t", 1) == Ids{2});
  CHECK(leader("t", 2) == 1);
  CHECK(leader("t", 3) == 1);
  REQUIRE_SENT(*this, Match<StopReplica>().to(1).containing("t-1 keep"));
  create_topic("later", {{1, 2}});
  CHECK(isr("later", 0) == Ids{2});

  // Kafka refuses this, which leaves the partition to go offline with its leader.
  REQUIRE(propose(proposal({1, 3}, 3)) == Code::None);
  CHECK(ask_to_stop(1)->remaining.empty());
  CHECK(leader("t", 3) == 3);
  bounce(1);
  CHECK(describe().shutting_down.empty());
  check_agreement();
}

TEST_CASE_METHOD(TestCluster, "a controlled shutdown is refused to a stranger or an earlier life") {
  CHECK(call(ControlledShutdown{BrokerId(9)}).error().code == Code::BrokerNotAvailable);
  const BrokerEpoch old = broker(1).epoch;
  bounce(1);
  CHECK(call(ControlledShutdown{BrokerId(1), old}).error().code == Code::StaleBrokerEpoch);
  CHECK(describe().shutting_down.empty());
}

TEST_CASE_METHOD(TestCluster, "replicas on a failed disk go offline until the broker restarts") {
  given({{1, 2}, {1, 2}, {2, 1}});
  fail_disk(1, {partition("t", 0), partition("t", 2)});
  CHECK(leader("t", 0) == 2);
  CHECK(leader("t", 1) == 1);
  CHECK(isr("t", 2) == Ids{2});
  CHECK(broker(3).metadata.at(partition("t", 0)).offline_replicas == ids({1}));
  CHECK(children("/log_dir_event_notification").empty());
  CHECK(propose(proposal({2, 1})) == Code::IneligibleReplica);
  bounce(1);
  replicate();
  CHECK(isr("t", 0).size() == 2);
  check_agreement();
}

TEST_CASE_METHOD(TestCluster, "a disk that failed under no controller is found at failover") {
  given({{1, 2}});
  crash(100);
  fail_disk(1);
  restart(100);
  CHECK(leader("t", 0) == 2);
  CHECK(children("/log_dir_event_notification").empty());
}

TEST_CASE_METHOD(TestCluster, "a preferred election by request") {
  given({{1, 2}, {2, 1}});
  CHECK(elect(Kind::Preferred) == Code::ElectionNotNeeded);
  CHECK(elect(Kind::Preferred, 9) == Code::UnknownTopicOrPartition);
  bounce(1);
  CHECK(elect(Kind::Preferred) == Code::PreferredLeaderNotAvailable);
  replicate();
  const auto all = call(ElectLeaders{})->partitions;
  REQUIRE(all.size() == 1);
  CHECK_FALSE(all[0].error);
  CHECK(leader("t", 0) == 1);
  check_agreement();

  crash(2);
  write(marker_path("t"));
  CHECK(elect(Kind::Preferred) == Code::InvalidTopic);
}

TEST_CASE_METHOD(TestCluster, "a preferred election by znode is tried once, also after failover") {
  given({{1, 2}, {1, 2}});
  bounce(1);
  replicate();
  const bool absent = GENERATE(false, true);
  if (absent) {
    crash(100);
  }
  write(election_path, R"({"version":1,"partitions":[{"topic":"t","partition":0},
                                                     {"topic":"none","partition":0}]})");
  if (absent) {
    restart(100);
  }
  CHECK(leader("t", 0) == 1);
  CHECK(leader("t", 1) == 2);
  CHECK_FALSE(read(election_path));
}

TEST_CASE("leaders are balanced by Kafka's three settings") {
  using Case = std::tuple<std::string, std::string, int>;
  const auto [key, value, leader] =
      GENERATE(Case{"auto.leader.rebalance.enable", "true", 1},
               Case{"auto.leader.rebalance.enable", "false", 2},
               Case{"leader.imbalance.per.broker.percentage", "49", 1},
               Case{"leader.imbalance.per.broker.percentage", "50", 2},
               Case{"leader.imbalance.check.interval.seconds", "400", 2});
  INFO(key << '=' << value);
  TestCluster cluster({.broker_config = {{key, value}}});
  cluster.given({{1, 2}, {1}});
  cluster.advance(6s);
  cluster.bounce(1);
  cluster.replicate();
  cluster.advance(290s);
  CHECK(cluster.leader("t", 0) == 2);
  cluster.advance(10s);
  CHECK(cluster.leader("t", 0) == leader);
}

namespace {

/// Leaves broker 2 live, and the only in-sync replica dead.
void strand(TestCluster& cluster) {
  cluster.given({{1, 2}});
  cluster.bounce(2);
  cluster.crash(1);
}

} // namespace

TEST_CASE_METHOD(TestCluster, "an election is unclean only once it is allowed, and then at once") {
  strand(*this);
  bounce(100);
  advance(10min);
  CHECK(to_string(state()) == "leader -1 isr [1] epoch 2 v2");
  SECTION("by topic") {
    configure("topics/t", unclean_key, "true");
  }
  SECTION("by cluster default") {
    configure("brokers/<default>", unclean_key, "true");
  }
  SECTION("by request") {
    CHECK(elect(Kind::Unclean) == Code::None);
  }
  CHECK(to_string(state()) == "leader 2 isr [2] epoch 3 v3 recovering");
  CHECK(statistics().unclean_leader_elections == 1);
  CHECK(elect(Kind::Unclean) == Code::ElectionNotNeeded);
  CHECK(propose(proposal({2})) == Code::None);
  CHECK(state().recovery == LeaderRecovery::Recovered);
  crash(2);
  CHECK(elect(Kind::Unclean) == Code::EligibleLeadersNotAvailable);
}

TEST_CASE_METHOD(TestCluster,
                 "a move that brings the first live replica allows an unclean election") {
  const bool allowed = GENERATE(false, true);
  given({{1}});
  configure("topics/t", unclean_key, allowed ? "true" : "false");
  crash(1);
  REQUIRE(move(ids({1, 2})) == Code::None);
  CHECK(leader("t", 0) == (allowed ? 2 : -1));
}

TEST_CASE("the static unclean setting counts unless a nearer one forbids") {
  TestCluster cluster({.broker_config = {{unclean_key, "true"}, {protocol_key, "3.1"}}});
  const std::string forbidding = GENERATE("topics/other", "topics/t", "brokers/<default>");
  cluster.given({{1, 2}});
  cluster.bounce(2);
  cluster.configure(forbidding, unclean_key, "false");
  cluster.crash(1);
  CHECK(cluster.leader("t", 0) == (forbidding == "topics/other" ? 2 : -1));
  CHECK(cluster.state().recovery == LeaderRecovery::Recovered);
}

TEST_CASE_METHOD(TestCluster, "an unclean election does not outlive the config that allowed it") {
  strand(*this);
  hold(writing(state_path("t", 0)));
  configure("topics/t", unclean_key, "true");
  REQUIRE(held().size() == 1);
  configure("topics/t", unclean_key, "false");
  release();
  CHECK(leader("t", 0) == -1);
}

TEST_CASE("a config that cannot be read allows no unclean election") {
  TestCluster cluster({.broker_config = {{unclean_key, "true"}}});
  cluster.given({{1, 2}});
  cluster.bounce(2);
  cluster.write("/config/topics/t", "{");
  cluster.crash(1);
  CHECK(cluster.leader("t", 0) == -1);
  CHECK(cluster.has_set_aside("/config/topics/t"));
  cluster.write("/config/topics/t", R"({"version":1,"config":{}})");
  CHECK(cluster.leader("t", 0) == 2);
}

} // namespace regent::test
