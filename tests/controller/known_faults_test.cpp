// Faults that Kafka's controller has had. KAFKA-4041 and KAFKA-12193, on names that move to another
// address, need sockets, and are among the tests of the store and of the network.
#include "tests/controller/cluster.hpp"

namespace regent::test {

TEST_CASE_METHOD(TestCluster, "KAFKA-7235: a bounce is a death and then a start") {
  given({{2, 1}});
  hold(Match<UpdateMetadata>().to(2));
  create_topic("queued", {{1, 2}});
  const BrokerEpoch old = broker(2).epoch;
  clear_transcript();
  bounce(2);
  release();
  REQUIRE(broker(2).epoch > old);
  CHECK(leader("t", 0) == 1);
  CHECK(isr("t", 0) == Ids{1});
  const auto stale = [old](const auto& request) { return request.header.broker_epoch == old; };
  REQUIRE_NOT_SENT(*this, Match<UpdateMetadata>().to(2).where(stale));
  REQUIRE_NOT_SENT(*this, Match<LeaderAndIsr>().to(2).where(stale));
  CHECK(broker(2).replicas.at(partition("t", 0)).role == BrokerView::Replica::Role::Follower);
  check_agreement();
}

TEST_CASE_METHOD(TestCluster, "KAFKA-3143: deaths that no controller saw are made up for") {
  given({{1, 2}, {3, 1}});
  crash(100);
  crash(1);
  crash(2);
  restart(100);
  CHECK(leader("t", 0) == -1);
  CHECK_FALSE(isr("t", 0).empty());
  CHECK(leader("t", 1) == 3);
  CHECK(isr("t", 1) == Ids{3});
  check_agreement();
}

TEST_CASE_METHOD(TestCluster, "KAFKA-13225: the death of an empty broker is told") {
  given({{1}});
  crash(1);
  crash(3);
  CHECK(broker(2).live_brokers == Ids{2});
}

TEST_CASE_METHOD(TestCluster, "KAFKA-4443: the broker list comes before any LeaderAndIsr") {
  given({{1, 2, 3}});
  bounce(100);
  for (const int id : {1, 2, 3}) {
    REQUIRE_SENT(*this, Match<UpdateMetadata>().to(id).containing("brokers [1, 2, 3]"));
    REQUIRE_SENT(*this, Match<LeaderAndIsr>().to(id));
    CHECK(received(Match<LeaderAndIsr>().to(id)).size() == 1);
  }
}

TEST_CASE("KAFKA-6082: a frozen controller's queued work does not land") {
  TestCluster cluster({.controllers = 2});
  cluster.given({{1, 2, 3}});
  cluster.hold(Match<Commit>().from(100));
  cluster.crash(1);
  cluster.freeze(100);
  // With its session alive, only the fence stands in its way.
  GENERATE(true, false) ? cluster.remove("/controller") : cluster.advance(20s);
  REQUIRE(cluster.active_controller() == Node(101));
  const Leadership decided = cluster.state();
  cluster.thaw(100);
  cluster.release();
  REQUIRE_SENT(cluster, Match<Commit>().from(100));
  REQUIRE_NOT_SENT(cluster, Match<Commit>().from(100).containing("landed"));
  REQUIRE_NOT_SENT(cluster, Match<LeaderAndIsr>().from(100));
  CHECK(cluster.role_changes(100).back().role == Role::Standby);
  CHECK(cluster.state() == decided);
}

TEST_CASE("KAFKA-12315: nothing of an interrupted term shows in the next") {
  TestCluster cluster;
  cluster.given({{1, 2, 3}});
  cluster.hold(writing(topic_path("t")));
  const auto interrupted = cluster.ask_to_stop(1);
  cluster.expire_session(100);
  cluster.clear_transcript();
  cluster.release();
  CHECK(interrupted.error());
  CHECK(cluster.read("/controller_epoch") == "2");
  CHECK(cluster.leader("t", 0) == 1);
  CHECK(cluster.describe().shutting_down.empty());
  REQUIRE_NOT_SENT(cluster, Match<LeaderAndIsr>().containing("leader 2"));
  cluster.check_agreement();
}

TEST_CASE_METHOD(TestCluster, "KAFKA-7482: a stopping leader is told of its successor") {
  given({{1, 2}});
  CHECK(ask_to_stop(1)->remaining.empty());
  REQUIRE_SENT(*this, Match<LeaderAndIsr>().to(1).containing("t-0 leader 2 isr [2]"));
  CHECK(broker(1).replicas.at(partition("t", 0)).role != BrokerView::Replica::Role::Leader);
}

TEST_CASE_METHOD(TestCluster, "KAFKA-14144: a repeated AlterPartition succeeds") {
  given({{1, 2, 3}});
  const AlterPartition request = proposal({1, 2});
  REQUIRE(propose(request) == Code::None);
  const Leadership first = state();
  const auto second = call(request)->partitions.at(0);
  CHECK_FALSE(second.error);
  CHECK(second.leadership == first);
  CHECK(state() == first);
}

TEST_CASE_METHOD(TestCluster, "KAFKA-14154: an epoch from the future means NOT_CONTROLLER") {
  given({{1, 2, 3}});
  AlterPartition request = proposal({1, 2});
  if (GENERATE(true, false)) {
    request.proposals[0].leader_epoch = LeaderEpoch(1);
  } else {
    request.proposals[0].partition_epoch = PartitionEpoch(1);
  }
  CHECK(propose(request) == Code::NotController);
  CHECK(isr("t", 0) == Ids{1, 2, 3});
}

TEST_CASE_METHOD(TestCluster, "KAFKA-14140: a dead or stopping broker cannot join an ISR") {
  given({{1, 2, 3}});
  if (GENERATE(true, false)) {
    crash(3);
  } else {
    ask_to_stop(3);
  }
  CHECK(propose(proposal({1, 2, 3})) == Code::IneligibleReplica);
  CHECK(isr("t", 0) == Ids{1, 2});
}

TEST_CASE("a leader that cannot take a refused proposal back is freed by a new epoch") {
  const auto [protocol, rise] =
      GENERATE(table<std::string, int>({{"3.0", 1}, {"3.2", 1}, {"3.3", 0}}));
  TestCluster cluster({.broker_config = {{protocol_key, protocol}}});
  cluster.given({{1, 2, 3}});
  cluster.crash(3);
  const LeaderEpoch before = cluster.state().leader_epoch;
  CHECK(cluster.propose(cluster.proposal({1, 2, 3})) == Code::IneligibleReplica);
  CHECK(cluster.state().leader_epoch.value() == before.value() + rise);
  CHECK(cluster.isr("t", 0) == Ids{1, 2});
  cluster.check_agreement();
}

TEST_CASE_METHOD(TestCluster, "KAFKA-6650: a half-made topic can be deleted") {
  given({{1, 2}, {2, 3}});
  crash(100);
  SECTION("without a state znode") {
    remove(state_path("t", 0));
  }
  SECTION("without any partition") {
    remove(topic_path("t") + "/partitions");
  }
  SECTION("with adding replicas") {
    remove(topic_path("t") + "/partitions/0");
    write(topic_path("t"), R"({"version":2,"partitions":{"0":[1,2,3],"1":[2,3]},
                               "adding_replicas":{"0":[3]},"removing_replicas":{}})");
  }
  write(marker_path("t"));
  restart(100);
  replicate();
  check_deleted();
}

TEST_CASE_METHOD(TestCluster, "KAFKA-10548: a deletion resumes when its broker returns") {
  given({{1, 2, 3}});
  hold(Match<StopReplica>().to(2));
  write(marker_path("t"));
  crash(2);
  release();
  CHECK(describe().deleting == Names{"t"});
  CHECK(holds(2));
  restart(2);
  check_deleted();
}

TEST_CASE("KAFKA-3175: with deletion disabled the marker goes and the topic stays") {
  TestCluster cluster({.broker_config = {{"delete.topic.enable", "false"}}});
  cluster.given({{1, 2}});
  cluster.write(marker_path("t"));
  CHECK_FALSE(cluster.read(marker_path("t")));
  CHECK(cluster.leader("t", 0) == 1);
  REQUIRE_NOT_SENT(cluster, Match<StopReplica>());
}

TEST_CASE_METHOD(TestCluster, "KAFKA-8249: a deletion waits for a move, which goes with it") {
  given({{1, 2}});
  write(plan_path, plan_json({{2, 3}}));
  write(marker_path("t"));
  bounce(3);
  REQUIRE_NOT_SENT(*this, Match<StopReplica>().containing("delete"));
  CHECK(leader("t", 0) == 1);
  replicate();
  check_deleted();
  CHECK_FALSE(read(plan_path));
  CHECK(children("/regent/strays").empty());
  CHECK(call(ListPartitionReassignments{})->moving.empty());
}

TEST_CASE_METHOD(TestCluster, "KAFKA-13572: a deletion takes no gauge below zero") {
  given({{1, 2}, {1, 3}});
  bounce(1);
  REQUIRE(statistics().preferred_replica_imbalance == 2);
  hold(Match<StopReplica>());
  write(marker_path("t"));
  CHECK(statistics().preferred_replica_imbalance == 0);
  CHECK(statistics().offline_partitions == 0);
  release();
  const Statistics end = statistics();
  CHECK(std::vector{end.topics, end.partitions, end.offline_partitions,
                    end.under_replicated_partitions,
                    end.preferred_replica_imbalance} == std::vector<std::int64_t>(5, 0));
}

TEST_CASE_METHOD(TestCluster, "KAFKA-9212: everyone has the leader epoch that a move raised") {
  given({{1, 2}});
  REQUIRE(move(ids({1, 3})) == Code::None);
  CHECK(state().leader_epoch == LeaderEpoch(1));
  check_agreement();
  replicate();
  CHECK(state().leader_epoch > LeaderEpoch(1));
  check_agreement();
}

TEST_CASE_METHOD(TestCluster, "KAFKA-10314: an added replica is told that it is new") {
  given({{1, 2}});
  move(ids({1, 3}));
  CHECK(expect(Match<LeaderAndIsr>().to(3)).partitions.at(0).is_new);
  CHECK_FALSE(expect(Match<LeaderAndIsr>().to(1)).partitions.at(0).is_new);
}

TEST_CASE_METHOD(TestCluster, "KAFKA-10149: one move does not stop the others' elections") {
  given({{1, 2}, {1, 2}});
  bounce(1);
  replicate();
  move(ids({1, 3}));
  advance(6s);
  CHECK(stored("t", 0).assignment.moving());
  CHECK(leader("t", 1) == 1);
}

TEST_CASE_METHOD(TestCluster, "KAFKA-12835: a rewritten topic keeps its id") {
  given({{1, 2}});
  const TopicId id = stored("t", 0).topic_id;
  REQUIRE_FALSE(id.empty());
  move(ids({2, 3}));
  replicate();
  call(CreatePartitions{{{"t", 2}}});
  bounce(100);
  CHECK(replicas("t", 0) == Ids{2, 3});
  CHECK(stored("t", 1).topic_id == id);
}

TEST_CASE_METHOD(TestCluster, "KAFKA-4914: a broken plan is reported, and taken once corrected") {
  given({{1, 2}});
  write(plan_path, GENERATE(as<std::string>(), R"({"version":1,"partitions":[)",
                            R"({"partitions":[{"topic":"t","partition":0,"replicas":["x"]}]})"));
  CHECK(has_set_aside(plan_path));
  write(plan_path, plan_json({{2, 3}}));
  CHECK_FALSE(has_set_aside(plan_path));
  replicate();
  CHECK(replicas("t", 0) == Ids{2, 3});
}

TEST_CASE_METHOD(TestCluster, "KAFKA-9478: entries added to a running plan run too") {
  given({{1, 2}, {1, 2}});
  write(plan_path, plan_json({{2, 3}}));
  write(plan_path, plan_json({{2, 3}, {3, 1}}));
  replicate();
  CHECK(replicas("t", 0) == Ids{2, 3});
  CHECK(replicas("t", 1) == Ids{3, 1});
  CHECK_FALSE(read(plan_path));
}

TEST_CASE_METHOD(TestCluster, "Kafka 3.9: one malformed topic does not stop a failover") {
  given({{1, 2}});
  write(topic_path("bad"), R"({"version":1,"partitions":{"0":["one"]}})");
  bounce(100);
  CHECK(has_set_aside(topic_path("bad")));
  crash(1);
  CHECK(leader("t", 0) == 2);
}

} // namespace regent::test
