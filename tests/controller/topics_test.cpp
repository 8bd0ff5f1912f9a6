// Topics as outside tools write them: new, grown, gone, malformed, or placed on a Regent.
#include "tests/controller/cluster.hpp"

namespace regent::test {

TEST_CASE_METHOD(TestCluster, "a new topic starts on its live replicas, or waits for one") {
  crash(1);
  create_topic("t", {{1, 3, 2}, {1}});
  CHECK(to_string(state(0)) == "leader 3 isr [3, 2] epoch 0 v0");
  CHECK(expect(Match<LeaderAndIsr>().to(2)).partitions.at(0).is_new);
  CHECK_FALSE(state(1).stored());
  restart(1);
  CHECK(to_string(state(1)) == "leader 1 isr [1] epoch 0 v0");
  check_agreement();
}

TEST_CASE_METHOD(TestCluster, "a topic that vanishes is forgotten, and no data is deleted") {
  given({{1, 2}});
  remove(topic_path("t"));
  CHECK(describe().partitions.empty());
  crash(2);
  REQUIRE_NOT_SENT(*this, Match<StopReplica>());
  CHECK_FALSE(read(topic_path("t")));
  create_topic("t", {{3}});
  CHECK(leader("t", 0) == 3);
  check_agreement();
}

TEST_CASE_METHOD(TestCluster, "a topic that is made again unseen is a new topic") {
  given({{1}, {1}});
  const TopicId old = stored("t", 0).topic_id;
  pause();
  remove(topic_path("t"));
  create_topic("t", {{2, 3}});
  resume();
  CHECK(to_string(state()) == "leader 2 isr [2, 3] epoch 0 v0");
  CHECK(stored("t", 0).topic_id != old);
  CHECK(describe().partitions.size() == 1);
  check_agreement();
}

TEST_CASE_METHOD(TestCluster, "of an edit to a topic, only new partitions count") {
  given({{1, 2}});
  const TopicId id = stored("t", 0).topic_id;
  write(topic_path("t"), R"({"version":1,"partitions":{"0":[3],"1":[2,3]}})");
  CHECK(leader("t", 1) == 2);
  CHECK(leader("t", 0) == 1);
  CHECK(describe().partitions.at(0)->assignment.replicas == ids({1, 2}));
  CHECK(stored("t", 1).topic_id == id);
  REQUIRE_NOT_SENT(*this, Match<StopReplica>());
}

TEST_CASE("topics get ids from protocol 2.8") {
  const std::string protocol = GENERATE("2.7", "2.8");
  TestCluster cluster({.controllers = 0, .broker_config = {{protocol_key, protocol}}});
  cluster.create_topic("before", {{1}});
  cluster.add_controller(100);
  cluster.create_topic("after", {{1}});
  CHECK(cluster.stored("before", 0).topic_id.empty() == (protocol == "2.7"));
  CHECK(cluster.stored("after", 0).topic_id.empty() == (protocol == "2.7"));
}

TEST_CASE_METHOD(TestCluster, "a hand-written topic gives the same result as a clean one") {
  write(topic_path("t"),
        GENERATE(as<std::string>(), R"({"version":1,"partitions":{"0":[2,1],"1":[3]}})",
                 R"({"partitions":{"1":[3],"0":[2,1]},"note":[{}],"version":2})",
                 "\xEF\xBB\xBF{\"version\":1,\"partitions\":{\"0\":[2,1],\"1\":[3]}}",
                 " {\r\n\t\"version\" : 1 , \"partitions\" : {\"0\":[ 2, 1 ],\"1\":[3]} }\r\n"));
  CHECK(to_string(stored("t", 0)) == "t-0 leader 2 isr [2, 1] epoch 0 v0 replicas [2, 1]");
  CHECK(leader("t", 1) == 3);
  check_agreement();
}

TEST_CASE_METHOD(TestCluster, "a malformed new topic is set aside until it is mended") {
  write(topic_path("t"),
        GENERATE(as<std::string>(), "", "{", "[]", R"({"version":1,"partitions":{"x":[1]}})",
                 R"({"version":1,"partitions":{"0":[1,1]}})",
                 R"({"version":3,"topic_id":"?","partitions":{"0":[1]}})"));
  CHECK(has_set_aside(topic_path("t")));
  create_topic("other", {{2}});
  CHECK(leader("other", 0) == 2);
  SECTION("mended") {
    write(topic_path("t"), R"({"version":1,"partitions":{"0":[1]}})");
    CHECK(leader("t", 0) == 1);
  }
  SECTION("removed") {
    remove(topic_path("t"));
  }
  CHECK(describe().set_aside.empty());
}

TEST_CASE_METHOD(TestCluster, "a malformed state is set aside, and caught up with once mended") {
  given({{1, 2}, {1, 2}});
  write(state_path("t", 0), "{");
  if (GENERATE(false, true)) {
    bounce(100);
  }
  crash(1);
  CHECK(has_set_aside(state_path("t", 0)));
  CHECK(read(state_path("t", 0)) == "{");
  CHECK(leader("t", 1) == 2);
  write(state_path("t", 0), state_json(1, 0, {1, 2}));
  CHECK(leader("t", 0) == 2);
  CHECK(describe().set_aside.empty());
  check_agreement();
}

TEST_CASE_METHOD(TestCluster, "any other malformed znode is set aside until it is mended") {
  using Case = std::pair<std::string, std::string>;
  const std::string nothing = R"({"version":1,"partitions":[]})";
  given({{1, 2}});
  const auto [path, mended] =
      GENERATE_COPY(Case{plan_path, nothing}, Case{election_path, nothing},
                    Case{"/isr_change_notification/isr_change_0000000007", nothing},
                    Case{"/log_dir_event_notification/log_dir_event_0000000007",
                         R"({"version":1,"broker":3,"event":1})"},
                    Case{"/brokers/ids/3", ""}, Case{topic_path("t"), ""});
  INFO(path);
  const std::string good = read(path).value_or(mended);
  write(path, "not JSON");
  CHECK(has_set_aside(path));
  crash(1);
  REQUIRE_SENT(*this, Match<LeaderAndIsr>().to(2).containing("t-0 leader 2"));
  write(path, good);
  CHECK(describe().set_aside.empty());
  check_agreement();
}

TEST_CASE("a malformed /controller or epoch is waited out") {
  const std::string path = GENERATE("/controller", "/controller_epoch");
  TestCluster cluster({.controllers = 0});
  cluster.write(path, "what");
  cluster.add_controller(100, {.take_over = true});
  CHECK(cluster.logged(path + " is set aside"));
  CHECK(cluster.read(path) == "what");
  cluster.remove(path);
  cluster.advance(10s);
  CHECK(cluster.active_controller() == Node(100));
}

TEST_CASE("an outside change of state is followed, or found at the next write") {
  const bool watching = GENERATE(true, false);
  TestCluster cluster({.settings = {{"watch.partition.state", watching ? "true" : "false"}}});
  cluster.given({{1, 2, 3}});
  cluster.write(state_path("t", 0), state_json(3, 1, {1, 3}));
  CHECK(cluster.broker(2).metadata.at(partition("t", 0)).leadership.leader ==
        BrokerId(watching ? 3 : 1));
  cluster.crash(1);
  CHECK(to_string(cluster.state()) == "leader 3 isr [3] epoch 2 v2");
  cluster.check_agreement();
}

TEST_CASE("no change is missed while a listener's watch is being set again") {
  TestCluster cluster({.seed = GENERATE(range<std::uint64_t>(1, 25))});
  cluster.pause();
  for (int round = 0; round < 6; ++round) {
    const std::string name = "t" + std::to_string(round);
    cluster.create_topic(name, {{round + 4}});
    for (int steps = 0; steps < round * 5; ++steps) {
      cluster.step();
    }
    cluster.add_broker(round + 4);
    cluster.write(topic_path(name), R"({"version":1,"partitions":{"0":[)" +
                                        std::to_string(round + 4) + R"(],"1":[1]}})");
  }
  cluster.resume();
  CHECK(cluster.statistics().partitions == 12);
  CHECK(cluster.statistics().offline_partitions == 0);
  cluster.check_agreement();
}

TEST_CASE_METHOD(TestCluster, "a listener that overtakes another does no harm") {
  SECTION("a marker before its topic") {
    hold(Match<Notification>().containing("/brokers/topics"));
    create_topic("t", {{1, 2}});
    write(marker_path("t"));
    release();
    check_deleted();
  }
  SECTION("a topic before its broker") {
    hold(Match<Notification>().containing("/brokers/ids"));
    add_broker(4);
    create_topic("t", {{4, 1}});
    release();
    CHECK(isr("t", 0) == Ids{4, 1});
    check_agreement();
  }
}

TEST_CASE_METHOD(TestCluster, "replicas placed on a Regent are replaced before any state exists") {
  create_topic("t", {{100, 1}, {2, 100}, {3, 100}, {1, 2}, {100, 3}, {100, 2}});
  std::map<int, int> load;
  for (int number = 0; number < 6; ++number) {
    CHECK(isr("t", number) == replicas("t", number));
    CHECK(state(number).partition_epoch == PartitionEpoch(0));
    for (const int id : replicas("t", number)) {
      ++load[id];
    }
  }
  CHECK(load == std::map<int, int>{{1, 4}, {2, 4}, {3, 4}});
  check_agreement();
}

TEST_CASE_METHOD(TestCluster, "a replica on a Regent that has state is moved, never deleted") {
  crash(100);
  create_topic("t", {{1, 100}, {1, 77}});
  write(state_path("t", 0), state_json(1, 0, {1}));
  add_controller(101);
  replicate();
  CHECK(isr("t", 0).size() == 2);
  CHECK_THAT(replicas("t", 0), Catch::UnorderedEquals(isr("t", 0)));
  CHECK(replicas("t", 1) == Ids{1, 77});
  REQUIRE_NOT_SENT(*this, Match<StopReplica>().containing("delete"));
  check_agreement();
}

TEST_CASE("with too few brokers to replace a Regent, only a topic without state goes") {
  TestCluster cluster({.brokers = 2});
  SECTION("without state") {
    cluster.create_topic("t", {{1, 100, 2}});
    cluster.check_deleted();
  }
  SECTION("with state") {
    cluster.crash(100);
    cluster.create_topic("t", {{1, 100, 2}});
    cluster.write(state_path("t", 0), state_json(1, 0, {1, 2}));
    cluster.restart(100);
    CHECK(cluster.leader("t", 0) == 1);
    cluster.add_broker(3);
    cluster.replicate();
    CHECK_THAT(cluster.replicas("t", 0), Catch::UnorderedEquals(Ids{1, 2, 3}));
  }
}

} // namespace regent::test
