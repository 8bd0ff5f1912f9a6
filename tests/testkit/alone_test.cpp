#include <catch2/catch.hpp>
#include <regent/testkit/alone.hpp>
#include <regent/testkit/catch2.hpp>

namespace {

using namespace regent;
using namespace regent::testkit;
using namespace std::chrono_literals;

PartitionState led_by_one() {
  return {.id = partition("orders", 0),
          .assignment = {ids({1, 2, 3})},
          .leadership = {.leader = BrokerId(1),
                         .leader_epoch = LeaderEpoch(0),
                         .isr = ids({1, 2, 3}),
                         .partition_epoch = PartitionEpoch(0)}};
}

struct Probed {
  Cluster cluster{{.controllers = 0}};
  Probe probe{cluster, 100};
};

TEST_CASE("a listener tells once of the changes that it has missed") {
  Cluster cluster({.controllers = 0});
  Probe probe(cluster, 100);
  probe.listen_to_children("/jobs");
  cluster.clear_transcript();
  cluster.hold(Match<Notification>());
  cluster.write("/jobs/a");
  cluster.write("/jobs/b");
  cluster.release();
  CHECK(cluster.events(EventMatch<event::ZnodeChange>()).size() == 1);
}

TEST_CASE_METHOD(Probed, "a listener on data does not hear of children") {
  cluster.write("/job");
  probe.listen_to_data("/job");
  CHECK(cluster.events().size() == 1);
  cluster.write("/job/part");
  CHECK(cluster.events().size() == 1);
  cluster.write("/job", "new");
  CHECK(cluster.events({.name = "ZnodeChange", .controller = 100, .texts = {"/job"}}).size() == 2);
}

TEST_CASE_METHOD(Probed, "a listener on many znodes names those that have changed") {
  cluster.write("/a");
  cluster.write("/b");
  probe.listen_to_modifications({"/a", "/b"});
  CHECK(cluster.events().empty());
  cluster.write("/b", "new");
  CHECK(cluster.expect_event({}).as<event::PartitionModifications>().value().paths ==
        std::vector<std::string>{"/b"});
}

TEST_CASE("a probe's actors end with it") {
  Cluster cluster({.controllers = 0});
  Probe(cluster, 100).listen_to_data("/job");
  cluster.settle();
  cluster.write("/job");
  CHECK(cluster.events().size() == 1);
  CHECK_THROWS_WITH(Probe(cluster, 1), "there is a node 1 already");
}

TEST_CASE_METHOD(Probed, "a channel tries again, and tells of the answer") {
  cluster.drop(Match<StopReplica>());
  probe.send(2, StopReplica{{BrokerId(100), ControllerEpoch(1)},
                            {{std::make_shared<const PartitionState>(led_by_one()),
                              StopReplica::Mode::DeleteTopic}}});
  CHECK(cluster.events().empty());
  cluster.advance(1s);
  CHECK(cluster.expect(Match<StopReplica>()).header.broker_epoch == cluster.broker(2).epoch);
  REQUIRE_HANDLED(cluster, EventMatch<event::StopReplicaResponseReceived>().containing(
                               "from 2 deleted [orders-0]"));
  CHECK_THROWS_WITH(probe.send(9, StopReplica{}), "broker 9 is not registered");
}

TEST_CASE_METHOD(Probed, "the partition state machine elects among the registered brokers") {
  using enum PartitionStatus;
  const PartitionState state = led_by_one();
  CHECK(probe.change_partition(state, OnlinePartition).refusal ==
        "the partition cannot go from NonExistentPartition to OnlinePartition");
  probe.change_partition(state, NewPartition);
  cluster.crash(1);
  const auto elected = probe.change_partition(state, OnlinePartition, Election::Offline);
  CHECK(elected.transition == PartitionTransition{state.id, NewPartition, OnlinePartition});
  CHECK(elected.state.leadership.isr == ids({2, 3}));

  const auto last = [](const LeaderQuestion& question) { return question.candidates.back(); };
  CHECK(probe.change_partition(state, OnlinePartition, Election::Offline, last)
            .state.leadership.leader == BrokerId(3));

  cluster.crash(2);
  cluster.crash(3);
  const auto leaderless = probe.change_partition(state, OnlinePartition, Election::Offline);
  CHECK_FALSE(leaderless.transition);
  CHECK(leaderless.refusal.empty());
}

TEST_CASE_METHOD(Probed, "the replica state machine takes an offline replica out of the ISR") {
  using enum ReplicaStatus;
  const PartitionState state = led_by_one();
  CHECK_FALSE(probe.change_replica(state, 2, OfflineReplica).refusal.empty());
  probe.change_replica(state, 2, NewReplica);
  const auto offline = probe.change_replica(state, 2, OfflineReplica);
  CHECK(offline.transition == ReplicaTransition{state.id, BrokerId(2), NewReplica, OfflineReplica});
  CHECK(offline.state.leadership.isr == ids({1, 3}));
}

} // namespace
