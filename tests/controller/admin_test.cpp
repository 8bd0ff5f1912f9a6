// Creating, growing, deleting and moving, by request and by znode.
#include "tests/controller/cluster.hpp"

namespace regent::test {

TEST_CASE_METHOD(TestCluster, "CreateTopics answers once the brokers know the topic") {
  hold(Match<UpdateMetadata>().to(2));
  const auto answer = call(CreateTopics{{{"t", 3, 2, {}, {{"retention.ms", "5"}}}}});
  CHECK_FALSE(answer.ready());
  release();
  CHECK_FALSE(answer->topics.at(0).error);
  CHECK(answer->topics.at(0).id == stored("t", 2).topic_id);
  CHECK_THAT(read("/config/topics/t").value(), Catch::Contains(R"("retention.ms":"5")"));
  CHECK(std::set{leader("t", 0), leader("t", 1), leader("t", 2)} == std::set{1, 2, 3});
  check_agreement();
}

TEST_CASE_METHOD(TestCluster, "CreateTopics names what is wrong, and writes nothing") {
  create_topic("a.b", {{1}});
  clear_transcript();
  const auto refusal = [&](std::vector<NewTopic> topics) {
    const Error error = call(CreateTopics{std::move(topics)})->topics.at(0).error;
    CHECK_FALSE(error.message.empty());
    return error.code;
  };
  const auto placed = [](int number, BrokerList brokers) {
    return NewTopic{.name = "t", .placements = {{PartitionId(number), std::move(brokers)}}};
  };
  CHECK(refusal({{"t"}, {"t"}}) == Code::InvalidRequest);
  CHECK(refusal({{"__cluster_metadata"}}) == Code::InvalidRequest);
  CHECK(refusal({{"t", 1, 1, {{PartitionId(0), ids({1})}}}}) == Code::InvalidRequest);
  CHECK(refusal({{"a.b"}}) == Code::TopicAlreadyExists);
  for (const std::string& name : Names{"a_b", "", "..", "a/b", std::string(250, 'x')}) {
    CHECK(refusal({{name}}) == Code::InvalidTopic);
  }
  CHECK(refusal({{"t", 0}}) == Code::InvalidPartitions);
  CHECK(refusal({{"t", 1, 0}}) == Code::InvalidReplicationFactor);
  CHECK(refusal({{"t", 1, 4}}) == Code::InvalidReplicationFactor);
  CHECK(refusal({placed(1, ids({1}))}) == Code::InvalidReplicaAssignment);
  CHECK(refusal({placed(0, ids({1, 1}))}) == Code::InvalidReplicaAssignment);
  CHECK(refusal({placed(0, ids({100}))}) == Code::InvalidReplicaAssignment);
  CHECK(refusal({{.name = "t", .configs = {{"retention.ms", "soon"}}}}) == Code::InvalidConfig);
  CHECK(refusal({{.name = "t", .configs = {{"retention.ms", {}}}}}) == Code::InvalidConfig);
  CHECK_FALSE(call(CreateTopics{.topics = {{"t"}}, .validate_only = true})->topics.at(0).error);
  REQUIRE_NOT_SENT(*this, Match<Commit>());
}

TEST_CASE_METHOD(TestCluster,
                 "a request with no time to wait is answered at once, and still done") {
  hold(Match<UpdateMetadata>());
  CHECK(call(CreateTopics{{{"t"}}, 0ms})->topics.at(0).error.code == Code::RequestTimedOut);
  CHECK(call(CreatePartitions{{{"t", 2}}, 0ms})->topics.at(0).error.code == Code::RequestTimedOut);
  CHECK(state(1).stored());
  CHECK(call(DeleteTopics{{{"t"}}, 0ms})->topics.at(0).error.code == Code::RequestTimedOut);
  release();
  check_deleted();
}

TEST_CASE_METHOD(TestCluster, "a request that times out still does its work") {
  given({{1, 2}});
  move(ids({2, 3}));
  const auto deleted = call(DeleteTopics{{{"t"}}, 5s});
  advance(4s);
  CHECK_FALSE(deleted.ready());
  advance(1s);
  CHECK(deleted->topics.at(0).error.code == Code::RequestTimedOut);
  replicate();
  check_deleted();
}

TEST_CASE_METHOD(TestCluster, "a silent broker holds an answer only briefly") {
  freeze(3);
  const auto made = call(CreateTopics{{{"t"}}});
  advance(3s);
  CHECK_FALSE(made->topics.at(0).error);
}

TEST_CASE_METHOD(TestCluster, "CreatePartitions grows a topic, or names what is wrong") {
  given({{1, 2}});
  using Growth = CreatePartitions::Growth;
  const auto grow = [&](std::vector<Growth> topics) {
    return call(CreatePartitions{std::move(topics)})->topics.at(0).error.code;
  };
  CHECK(grow({{"t", 2}, {"t", 3}}) == Code::InvalidRequest);
  CHECK(grow({{"none", 2}}) == Code::UnknownTopicOrPartition);
  CHECK(grow({{"t", 1}}) == Code::InvalidPartitions);
  for (const BrokerList& unfit : {ids({1, 9}), ids({1, 1}), ids({1}), ids({1, 100})}) {
    CHECK(grow({{"t", 2, std::vector<BrokerList>{unfit}}}) == Code::InvalidReplicaAssignment);
  }
  CHECK(grow({{"t", 2, std::vector<BrokerList>{ids({3, 1})}}}) == Code::None);
  CHECK(isr("t", 1) == Ids{3, 1});
  move(ids({2, 3}));
  CHECK(grow({{"t", 3}}) == Code::ReassignmentInProgress);
  replicate();
  crash(3);
  write(marker_path("t"));
  CHECK(grow({{"t", 3}}) == Code::InvalidTopic);
}

TEST_CASE_METHOD(TestCluster, "DeleteTopics deletes by name or by id, or names what is wrong") {
  given({{1, 2}});
  const TopicId id = stored("t", 0).topic_id;
  const auto erase = [&](DeleteTopics::Target target) {
    const auto answer = call(DeleteTopics{{std::move(target)}});
    return answer.error() ? answer.error().code : answer->topics.at(0).error.code;
  };
  CHECK(erase({"none"}) == Code::UnknownTopicOrPartition);
  CHECK(erase({{}, TopicId{{1}}}) == Code::UnknownTopicId);
  CHECK(erase({"t", id}) == Code::InvalidRequest);
  SECTION("by name") {
    CHECK(erase({"t"}) == Code::None);
  }
  SECTION("by id") {
    CHECK(erase({{}, id}) == Code::None);
  }
  REQUIRE_SENT(*this, Match<UpdateMetadata>().to(1).containing("t-0 deleted"));
  REQUIRE_SENT(*this, Match<StopReplica>().to(1).containing("t-0 delete topic"));
  check_deleted();
  create_topic("t", {{2, 1}});
  check_agreement();
}

TEST_CASE("DeleteTopics is refused where deletion is disabled") {
  TestCluster cluster({.settings = {{"delete.topic.enable", "false"}}});
  cluster.given({{1}});
  CHECK(cluster.call(DeleteTopics{{{"t"}}})->topics.at(0).error.code ==
        Code::TopicDeletionDisabled);
}

TEST_CASE("a standby refuses every request") {
  TestCluster cluster({.controllers = 2});
  const auto refuses = [&](auto request) {
    return cluster.call(std::move(request), 101).error().code == Code::NotController;
  };
  CHECK((refuses(CreateTopics{}) && refuses(CreatePartitions{}) && refuses(DeleteTopics{})));
  CHECK((refuses(ElectLeaders{}) && refuses(AlterPartition{}) && refuses(AllocateProducerIds{})));
  CHECK((refuses(AlterPartitionReassignments{}) && refuses(ListPartitionReassignments{})));
  CHECK(cluster.call(ControlledShutdown{BrokerId(1)}, 101).error());
}

TEST_CASE_METHOD(TestCluster, "a deletion waits for each replica, across a failover") {
  given({{1, 2}});
  SECTION("on a dead broker") {
    crash(2);
  }
  SECTION("on a failed disk") {
    fail_disk(2);
  }
  CHECK_FALSE(call(DeleteTopics{{{"t"}}})->topics.at(0).error);
  CHECK_FALSE(holds(1));
  bounce(100);
  CHECK(describe().deleting == Names{"t"});
  CHECK_FALSE(holds(1));
  CHECK(call(CreateTopics{{{"t"}}})->topics.at(0).error.code == Code::TopicAlreadyExists);
  write(topic_path("t"), R"({"version":1,"partitions":{"0":[1,2],"1":[3]}})");
  CHECK_FALSE(holds(3, 1));
  running(2) ? bounce(2) : restart(2);
  check_deleted();
}

TEST_CASE_METHOD(TestCluster, "a marker without a topic is removed") {
  write(marker_path("t"));
  check_deleted();
}

TEST_CASE_METHOD(TestCluster, "a move adds, waits for its target, and then removes") {
  given({{1, 2}});
  SECTION("by request") {
    CHECK(move(ids({3, 2})) == Code::None);
  }
  SECTION("by znode") {
    write(plan_path, plan_json({{3, 2}}));
  }
  CHECK(stored("t", 0).assignment == Assignment{ids({3, 2, 1}), ids({3}), ids({1})});
  CHECK(call(ListPartitionReassignments{})->moving.size() == 1);
  CHECK(call(ListPartitionReassignments{std::vector{partition("x", 0)}})->moving.empty());
  REQUIRE_NOT_SENT(*this, Match<StopReplica>());
  replicate();
  CHECK(stored("t", 0).assignment == Assignment{ids({3, 2})});
  CHECK(leader("t", 0) == 3);
  CHECK_FALSE(holds(1));
  CHECK_FALSE(read(plan_path));
  check_agreement();
}

TEST_CASE_METHOD(TestCluster, "a move can change the replication factor, or only the order") {
  given({{1, 2}});
  const BrokerList target = GENERATE(ids({1, 2, 3}), ids({2}), ids({2, 1}));
  CHECK(move(target) == Code::None);
  replicate();
  CHECK(stored("t", 0).assignment == Assignment{target});
  CHECK(isr("t", 0).size() == target.size());
  check_agreement();
}

TEST_CASE_METHOD(TestCluster, "an unfit move is refused") {
  given({{1, 2}});
  for (const BrokerList& unfit : {ids({}), ids({1, 1}), ids({-1}), ids({9}), ids({100})}) {
    CHECK(move(unfit) == Code::InvalidReplicaAssignment);
  }
  CHECK(move(ids({1}), 5) == Code::UnknownTopicOrPartition);
  CHECK(move(std::nullopt) == Code::NoReassignmentInProgress);
  REQUIRE_NOT_SENT(*this, Match<Commit>());
}

TEST_CASE("a cancelled or superseded move leaves no data behind") {
  TestCluster cluster({.brokers = 4});
  cluster.given({{1, 2}});
  cluster.write(plan_path, plan_json({{1, 3}}));
  REQUIRE(cluster.holds(3));
  const auto target = GENERATE(std::optional<BrokerList>(), std::optional(ids({1, 4})));
  CHECK(cluster.move(target) == Code::None);
  CHECK_FALSE(cluster.holds(3));
  cluster.bounce(100);
  cluster.replicate();
  CHECK(cluster.stored("t", 0).assignment == Assignment{target.value_or(ids({1, 2}))});
  CHECK_FALSE(cluster.read(plan_path));
  cluster.check_agreement();
}

TEST_CASE("no cancel or superseding move deletes the last in-sync replica") {
  TestCluster cluster({.brokers = 4});
  cluster.given({{1}});
  cluster.freeze(3);
  cluster.write(plan_path, plan_json({{2, 3}}));
  cluster.replicate();
  cluster.crash(1);
  REQUIRE(cluster.isr("t", 0) == Ids{2});
  cluster.produce("t", 0);
  cluster.thaw(3);
  const bool dead = GENERATE(false, true);
  if (dead) {
    cluster.crash(2);
  }
  const auto target = GENERATE(std::optional<BrokerList>(), std::optional(ids({4})));
  const bool accepted = cluster.move(target) == Code::None;
  CHECK(cluster.isr("t", 0) == Ids{2});
  cluster.restart(1);
  if (dead) {
    cluster.restart(2);
  }
  CHECK(cluster.holds(2));
  cluster.replicate();
  CHECK(cluster.stored("t", 0).assignment ==
        Assignment{accepted ? target.value_or(ids({1})) : ids({2, 3})});
  CHECK(cluster.broker(cluster.leader("t", 0)).replicas.at(partition("t", 0)).log_end == 1);
  cluster.check_agreement();
}

TEST_CASE_METHOD(TestCluster, "a replica moved off a dead broker is deleted when that returns") {
  given({{1, 2}});
  crash(2);
  move(ids({1, 3}));
  replicate();
  CHECK(children("/regent/strays") == Names{"t:0:2"});
  bounce(100);
  const bool moved_back = GENERATE(false, true);
  if (moved_back) {
    write(plan_path, plan_json({{1, 2}}));
  }
  restart(2);
  replicate();
  CHECK(holds(2) == moved_back);
  CHECK(children("/regent/strays").empty());
  check_agreement();
}

} // namespace regent::test
