// Gaining, keeping and losing the role, and the clusters that are refused.
#include "tests/controller/cluster.hpp"

namespace regent::test {

namespace {

constexpr const char* broker_in_charge = R"({"version":2,"brokerid":1,"timestamp":"1",
                                             "kraftControllerEpoch":-1})";

void check_refused_at_start(const Cluster& cluster, const std::string& cause) {
  REQUIRE(cluster.role_changes(100).size() == 1);
  CHECK(cluster.role_changes(100).back().role == Role::Stopped);
  CHECK_THAT(cluster.role_changes(100).back().refusal.message, Catch::Contains(cause));
  REQUIRE_NOT_SENT(cluster, Match<Commit>());
}

} // namespace

TEST_CASE("a controller starts on an empty store, and makes Kafka's paths") {
  TestCluster cluster({.brokers = 0});
  CHECK(cluster.active_controller() == Node(100));
  CHECK(cluster.read("/controller_epoch") == "1");
  for (const char* path : {"/brokers/ids", "/brokers/topics", "/admin/delete_topics",
                           "/config/changes", "/isr_change_notification"}) {
    CHECK(cluster.read(path));
  }
  cluster.add_broker(1);
  cluster.given({{1}});
  CHECK(cluster.leader("t", 0) == 1);
  cluster.check_agreement();
}

TEST_CASE("a broker's controller is waited for, or displaced each time it wins") {
  TestCluster cluster({.controllers = 0});
  cluster.write("/controller_epoch", "7");
  cluster.write("/controller", broker_in_charge);
  SECTION("waiting") {
    cluster.add_controller(100);
    cluster.advance(60s);
    CHECK(cluster.active_controller() == Node(1));
    CHECK(cluster.call(DescribeCluster{}, 100).error().code == Code::NotController);
    cluster.remove("/controller");
    CHECK(cluster.read("/controller_epoch") == "8");
  }
  SECTION("taking over") {
    cluster.add_controller(100, {.take_over = true});
    REQUIRE_SENT(cluster, writing("/controller_epoch")
                              .containing("remove /controller")
                              .containing("create /controller "));
    cluster.pause();
    cluster.remove("/controller");
    cluster.write("/controller_epoch", "9");
    cluster.write("/controller", broker_in_charge);
    cluster.resume();
    CHECK(cluster.read("/controller_epoch") == "10");
  }
  CHECK(cluster.active_controller() == Node(100));
  cluster.check_agreement();
}

TEST_CASE_METHOD(TestCluster, "another Regent is never displaced") {
  add_controller(101, {.take_over = true});
  advance(60s);
  CHECK(active_controller() == Node(100));
  CHECK(read("/controller_epoch") == "1");
}

TEST_CASE("a KRaft controller is never displaced") {
  TestCluster cluster({.controllers = 0});
  cluster.write("/controller",
                R"({"version":2,"brokerid":3000,"timestamp":"1","kraftControllerEpoch":4})");
  cluster.add_controller(100, {.take_over = true});
  check_refused_at_start(cluster, "KRaft");
}

TEST_CASE("the standby follows a controller that is lost") {
  TestCluster cluster({.controllers = 2});
  cluster.given({{1, 2}});
  SECTION("crashed") {
    cluster.crash(100, Cluster::Session::TimesOut);
  }
  SECTION("frozen") {
    cluster.freeze(100);
  }
  SECTION("cut off") {
    cluster.cut_off(100);
  }
  cluster.crash(1);
  CHECK(cluster.leader("t", 0) == 1);
  cluster.advance(19s);
  CHECK(cluster.active_controller() == Node(101));
  CHECK(cluster.leader("t", 0) == 2);
  cluster.check_agreement();
}

TEST_CASE_METHOD(TestCluster, "a controller without a connection resigns by itself") {
  cut_off(100);
  advance(19s);
  CHECK(role_changes(100).back().role == Role::Standby);
  reconnect(100);
  CHECK(role_changes(100).back().role == Role::Active);
}

TEST_CASE_METHOD(TestCluster, "a controller that loses its znode resigns, and stands at once") {
  SECTION("expired") {
    expire_session(100);
  }
  SECTION("removed") {
    remove("/controller");
  }
  SECTION("overwritten") {
    write("/controller", broker_in_charge);
  }
  std::vector<Role> roles;
  std::ranges::transform(role_changes(100), std::back_inserter(roles), &RoleChange::role);
  CHECK(roles == std::vector{Role::Active, Role::Standby, Role::Active});
  CHECK(read("/controller_epoch") == "2");
  given({{1, 2}});
  crash(1);
  CHECK(leader("t", 0) == 2);
  check_agreement();
}

TEST_CASE_METHOD(TestCluster, "a claim whose reply is lost is settled by reading") {
  SECTION("it landed") {
    drop(Match<CommitResult>());
  }
  SECTION("it did not") {
    drop(writing("/controller"));
  }
  remove("/controller");
  CHECK(read("/controller_epoch") == "2");
  CHECK(role_changes(100).back().role == Role::Active);
  check_agreement();
}

TEST_CASE("a lost claim is not won by finding one's own id in /controller") {
  TestCluster cluster;
  const auto own = cluster.read("/controller").value();
  cluster.hold(writing("/controller"));
  cluster.remove("/controller");
  cluster.write("/controller_epoch", "2");
  cluster.write("/controller", own);
  cluster.drop(Match<CommitResult>());
  cluster.release();
  CHECK(cluster.role_changes(100).back().role == Role::Standby);
}

TEST_CASE("failed terms are backed off from, and after three a broker is left in charge") {
  TestCluster cluster({.controllers = 0});
  cluster.add_controller(100, {.take_over = true});
  cluster.drop(writing(topic_path("t")), 100'000);
  cluster.create_topic("t", {{1}});
  CHECK_FALSE(cluster.active_controller());
  for (int round = 0; round < 2; ++round) {
    cluster.write("/controller", broker_in_charge);
    CHECK(cluster.active_controller() == Node(1));
    cluster.advance(round == 0 ? 1500ms : 2500ms);
    CHECK_FALSE(cluster.active_controller());
  }
  cluster.write("/controller", broker_in_charge);
  cluster.advance(10min);
  CHECK(cluster.active_controller() == Node(1));
  CHECK(cluster.read("/controller_epoch") == "3");
  CHECK(cluster.logged("3 terms"));
}

TEST_CASE("Stop gives the role up at once, and takes the node out of the metadata first") {
  TestCluster cluster({.controllers = GENERATE(1, 2)});
  cluster.clear_transcript();
  cluster.stop(100);
  REQUIRE_SENT(cluster, Match<UpdateMetadata>().from(100).to(1).containing("without a controller"));
  CHECK(cluster.active_controller() != Node(100));
  CHECK(cluster.role_changes(100).back().role == Role::Stopped);
}

TEST_CASE_METHOD(TestCluster, "Stop does not wait long for a silent broker or store") {
  SECTION("broker") {
    freeze(1);
  }
  SECTION("store") {
    hold(Match<Commit>());
    create_topic("t", {{1}});
  }
  stop(100);
  advance(4s);
  CHECK(role_changes(100).back().role == Role::Stopped);
}

TEST_CASE_METHOD(TestCluster, "a request that arrives during failover is queued") {
  given({{1, 2}});
  crash(100);
  crash(1);
  hold(writing(topic_path("t")));
  restart(100);
  const auto answer = call(DescribeCluster{});
  CHECK_FALSE(answer.ready());
  release();
  CHECK(answer->partitions.at(0)->leadership.leader == BrokerId(2));
}

TEST_CASE("a cluster that cannot be served safely is refused, at the start or later") {
  using Case = std::pair<std::string, BrokerOptions>;
  const auto [cause, unfit] =
      GENERATE(Case{"authorizer", {.config = {{"authorizer.class.name", "Acl"}}}},
               Case{"policy", {.config = {{"create.topic.policy.class.name", "Strict"}}}},
               Case{"migration", {.config = {{"zookeeper.metadata.migration.enable", "true"}}}},
               Case{"2.5", {.config = {{protocol_key, "2.5"}}}},
               Case{"SSL", {.endpoints = {{"PLAINTEXT", "broker-4", 9092, "SSL"}}}},
               Case{"OTHER", {.endpoints = {{"OTHER", "broker-4", 9092}}}});
  INFO(cause);
  TestCluster cluster({.controllers = 0});
  SECTION("at the start") {
    cluster.add_broker(4, unfit);
    cluster.add_controller(100);
    check_refused_at_start(cluster, cause);
  }
  SECTION("later") {
    cluster.add_controller(100);
    cluster.add_broker(4, unfit);
    CHECK_FALSE(cluster.active_controller());
    CHECK_THAT(cluster.role_changes(100).back().refusal.message, Catch::Contains(cause));
    cluster.crash(4);
    cluster.advance(10s);
    CHECK(cluster.active_controller() == Node(100));
  }
}

TEST_CASE("an address that brokers cannot use is refused") {
  const std::string host = GENERATE("0.0.0.0", "broker-1", "127.0.0.1");
  TestCluster cluster({.controllers = 0});
  cluster.add_controller(100, {.endpoints = {{{"PLAINTEXT", host, 9092}}}});
  check_refused_at_start(cluster, host);
}

TEST_CASE("an id that a broker has is refused, even if that broker is down") {
  TestCluster cluster({.controllers = 0});
  SECTION("registered") {
    cluster.write("/brokers/ids/100", cluster.read("/brokers/ids/1").value());
  }
  SECTION("down") {
    cluster.create_topic("t", {{1, 100}});
  }
  cluster.add_controller(100);
  check_refused_at_start(cluster, "100");
}

TEST_CASE("a broker that does not tell its config is served once the protocol is known") {
  TestCluster cluster({.brokers = 0, .controllers = 0});
  cluster.add_broker(1, {.mute = true});
  cluster.create_topic("t", {{1}});
  SECTION("given") {
    cluster.add_controller(100, {.settings = {{protocol_key, "3.9"}}});
    cluster.advance(1s);
  }
  SECTION("told by another") {
    cluster.add_controller(100);
    cluster.advance(60s);
    REQUIRE_NOT_SENT(cluster, Match<LeaderAndIsr>());
    cluster.add_broker(2);
  }
  CHECK(cluster.holds(1));
  CHECK(cluster.logged("warning broker 1"));
}

TEST_CASE("with the protocol given, a mute broker that joins is served without delay") {
  TestCluster cluster({.settings = {{protocol_key, "3.9"}}});
  cluster.add_broker(4, {.mute = true});
  cluster.given({{4}});
  CHECK(cluster.holds(4));
}

TEST_CASE("settings come from the brokers, unless they are given") {
  TestCluster cluster(
      {.settings = {{"num.partitions", "4"}},
       .broker_config = {{"num.partitions", "2"}, {"default.replication.factor", "3"}}});
  const auto made = cluster.call(CreateTopics{{{"t"}}})->topics.at(0);
  CHECK(made.partitions == 4);
  CHECK(made.replication_factor == 3);
}

TEST_CASE("/feature is made as the protocol has it, and otherwise left alone") {
  const auto [protocol, status] =
      GENERATE(std::pair{"2.6", "\"status\":0"}, std::pair{"3.9", "\"status\":1"});
  TestCluster cluster({.broker_config = {{protocol_key, protocol}}});
  CHECK_THAT(cluster.read("/feature").value(), Catch::Contains(status));
  const auto version = cluster.version("/feature");
  cluster.bounce(100);
  CHECK(cluster.version("/feature") == version);
}

} // namespace regent::test
