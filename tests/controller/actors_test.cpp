// The controller's own actors: the two state machines alone, the listeners, and their deaths.
#include "actors/state_machines/partition_state_machine.hpp"
#include "actors/state_machines/replica_state_machine.hpp"
#include "testkit/world.hpp"
#include "tests/controller/cluster.hpp"

namespace regent::test {

namespace {

using enum PartitionStatus;
using enum ReplicaStatus;

/// One partition on brokers 1 to 4, of which 1 is dead and 3 is out of sync.
struct OnePartition {
  OnePartition() {
    context.members = std::make_shared<Membership>(
        Membership{{{.id = BrokerId(2)}, {.id = BrokerId(3)}, {.id = BrokerId(4)}}});
    lead(1, {1, 4, 2});
  }

  void lead(int leader, std::initializer_list<int> members) {
    context.put(key, std::make_shared<PartitionState>(
                         PartitionState{.id = partition("t", 0),
                                        .assignment = {ids({1, 2, 3, 4})},
                                        .leadership = {.leader = BrokerId(leader),
                                                       .isr = ids(members),
                                                       .partition_epoch = PartitionEpoch(0)}}));
  }

  /// Plans the steps as one change, and confirms it unless it is refused.
  PartitionChange walk(const std::vector<PartitionStep>& steps, bool lands = true) {
    PartitionChange change(key, context.at(key).state);
    change.partition_steps.assign(steps.begin(), steps.end());
    return run(partitions, std::move(change), lands);
  }
  PartitionChange walk(int broker, const std::vector<ReplicaStatus>& path, bool lands = true) {
    PartitionChange change(key, context.at(key).state);
    for (const ReplicaStatus status : path) {
      change.step(BrokerId(broker), status);
    }
    return run(replicas, std::move(change), lands);
  }
  PartitionChange run(auto& machine, PartitionChange change, bool lands) {
    Decision decision{{std::move(change)}};
    machine.plan(context, decision);
    machine.confirm({lands});
    return decision.changes.at(0);
  }

  ControllerContext context;
  PartitionKey key{context.add_topic("t", {}).key, PartitionId(0)};
  PartitionStateMachine partitions;
  ReplicaStateMachine replicas;
};

} // namespace

TEST_CASE_METHOD(OnePartition, "a partition takes Kafka's transitions, and no others") {
  const std::vector all{NonExistentPartition, NewPartition, OnlinePartition, OfflinePartition};
  // A row for each status to leave, and a column for each to enter.
  const Names table{".x..", "..xx", "..xx", "x.xx"};
  const std::size_t from = GENERATE(range(0U, 4U));
  const std::size_t to = GENERATE(range(0U, 4U));
  for (std::size_t next = 1; next <= from; ++next) {
    walk({{all[next]}});
  }
  REQUIRE(partitions.status(key) == all[from]);
  const bool valid = table[from][to] == 'x';
  CHECK(walk({{all[to]}}).refusal.empty() == valid);
  CHECK(partitions.status(key) == all[valid ? to : from]);
}

TEST_CASE_METHOD(OnePartition, "a replica takes Kafka's transitions, and no others") {
  const std::vector all{NonExistentReplica,
                        NewReplica,
                        OnlineReplica,
                        OfflineReplica,
                        ReplicaDeletionStarted,
                        ReplicaDeletionSuccessful,
                        ReplicaDeletionIneligible};
  const Names table{".x.....", "..xx...", "..xx...", "..xxx.x", ".....xx", "x......", "..xx..."};
  const std::size_t from = GENERATE(range(0U, 7U));
  const std::size_t to = GENERATE(range(0U, 7U));
  for (std::size_t next = 1; next <= from; ++next) {
    if (all[next] != ReplicaDeletionSuccessful || next == from) {
      walk(3, {all[next]});
    }
  }
  REQUIRE(replicas.status(key, BrokerId(3)) == all[from]);
  const bool valid = table[from][to] == 'x';
  CHECK(walk(3, {all[to]}).refusal.empty() == valid);
  CHECK(replicas.status(key, BrokerId(3)) == all[valid ? to : from]);
}

TEST_CASE_METHOD(OnePartition, "a transition counts only once its commit has landed") {
  walk({{NewPartition}}, false);
  walk(2, {NewReplica}, false);
  CHECK(partitions.status(key) == NonExistentPartition);
  CHECK(replicas.status(key, BrokerId(2)) == NonExistentReplica);
}

TEST_CASE_METHOD(OnePartition, "a leader is the first that qualifies in assignment order") {
  walk({{NewPartition}});
  const auto elected = [&](Election election) {
    return walk({{OnlinePartition, election}}).after.leadership.leader.value();
  };
  CHECK(elected(Election::Offline) == 2);
  context.shutting_down = {BrokerId(2)};
  CHECK(elected(Election::ControlledShutdown) == 4);
  lead(-1, {1});
  CHECK(elected(Election::Offline) == -1);
  CHECK(elected(Election::Preferred) == -1);
  CHECK(elected(Election::OfflineOrUnclean) == 3);
}

TEST_CASE_METHOD(OnePartition, "the last in-sync replica stays in the ISR, and keeps its data") {
  lead(2, {2});
  const Leadership after = walk(2, {NewReplica, OfflineReplica}).after.leadership;
  CHECK(after.leader == no_leader);
  CHECK(after.isr == ids({2}));
  CHECK_THAT(walk(2, {ReplicaDeletionStarted}).refusal, Catch::Contains("last in-sync"));
}

TEST_CASE("whichever of its actors dies, a controller stands again and serves") {
  // The controller and its store come first: they are the node itself.
  for (std::size_t victim = 2;; ++victim) {
    TestCluster cluster({.brokers = 2});
    cluster.given({{1, 2}});
    Scheduler& scheduler = world_of(cluster).scheduler();
    const auto actors = scheduler.living_on(100);
    if (victim >= actors.size()) {
      CHECK(victim > 10);
      break;
    }
    INFO("actor " << victim << " of " << actors.size());
    scheduler.kill_actor(actors[victim]);
    cluster.advance(10s);
    cluster.create_topic("u", {{1, 2}});
    cluster.advance(10s);
    cluster.crash(1);
    CHECK(cluster.leader("u", 0) == 2);
    CHECK(cluster.role_changes(100).back().role == Role::Active);
    cluster.check_agreement();
  }
}

TEST_CASE("znodes past the watch budget are polled") {
  const std::string name(249, 'n');
  const int count = static_cast<int>(store::watch_budget_bytes / name.size());
  TestCluster cluster(
      {.brokers = 2, .settings = {{"watch.partition.state", "true"}}, .keep_transcript = false});
  cluster.create_topic(name, Layout(count, {1, 2}));
  // By number and by name, these are the first, and the last.
  const Ids changed{0, 999, count - 1};
  for (const int number : changed) {
    cluster.write(state_path(name, number), state_json(2, 1, {2}));
  }
  const auto followed = [&] {
    const ClusterState context = cluster.describe();
    return std::ranges::count_if(changed, [&](int number) {
      return context.partitions.at(number)->leadership.leader == BrokerId(2);
    });
  };
  REQUIRE(followed() < 3);
  cluster.advance(4s);
  CHECK(followed() == 3);
}

TEST_CASE("among many znodes past the watch budget, any edit is found in one sweep") {
  const std::string name(249, 'n');
  // Reads alone would take 16 s over them.
  const int count = 8000 + static_cast<int>(store::watch_budget_bytes / name.size());
  TestCluster cluster(
      {.brokers = 2, .settings = {{"watch.partition.state", "true"}}, .keep_transcript = false});
  cluster.create_topic(name, Layout(count, {1, 2}));
  cluster.advance(1500ms);
  for (int number = 0; number < count; number += 211) {
    cluster.write(state_path(name, number), state_json(2, 1, {2}));
  }
  cluster.advance(5s);
  const ClusterState context = cluster.describe();
  for (int number = 0; number < count; number += 211) {
    CHECK(context.partitions.at(number)->leadership.leader == BrokerId(2));
  }
}

} // namespace regent::test
