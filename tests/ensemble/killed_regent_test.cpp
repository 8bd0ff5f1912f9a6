// Regent is killed with a commit half landed. The standby, whose copy of the states is from before
// that work, has to finish it.
#include "messages/broker_list.hpp"
#include "messages/znodes/paths.hpp"
#include "tests/ensemble/fixture.hpp"

#include <catch2/catch.hpp>

#include <algorithm>

namespace regent::test {
namespace {

class KilledRegent : public EnsembleFixture {
public:
  KilledRegent() : EnsembleFixture(brief_session) {}

  void kill_halfway(const Progress& done) {
    await_begun(layout, done);
    kill_controller();
    require_partly_done(layout, done);
    let_standby_in();
  }

  /// The layout with the spare broker in the last one's place.
  [[nodiscard]] Layout moved() const {
    Layout target = layout;
    for (auto& [id, placed] : target) {
      std::ranges::replace(placed.replicas, last_broker, spare_broker);
      placed.isr = placed.replicas;
    }
    return target;
  }

  /// By the znode, which also records the moves that have not begun.
  void ask_for_moves() {
    znodes::ReassignmentPlan plan;
    for (const auto& [id, placed] : moved()) {
      plan[id] = placed.replicas;
    }
    cluster().znodes().create(paths::reassignment_plan, znodes::encode_plan(plan));
  }

  /// What the leaders say once the new replicas that they know of have caught up.
  [[nodiscard]] std::vector<AlterPartition> catch_ups() {
    cluster().settle();
    RecordingBrokers& brokers = cluster().brokers();
    std::vector<AlterPartition> requests;
    for (const BrokerId broker : brokers.running()) {
      AlterPartition request{broker, brokers.epoch(broker)};
      for (const auto& [id, role] : brokers.knowledge(broker).roles) {
        const Leadership& known = role->leadership;
        if (known.leader == broker && role->assignment.moving()) {
          request.proposals.push_back({id, role->topic_id, known.leader_epoch,
                                       known.partition_epoch, role->assignment.replicas});
        }
      }
      if (!request.proposals.empty()) {
        requests.push_back(std::move(request));
      }
    }
    return requests;
  }

  void require_moves_to_end() {
    for (const AlterPartition& request : catch_ups()) {
      const auto answer = cluster().caller().ask(request);
      REQUIRE(answer);
      REQUIRE(std::ranges::count(answer->partitions, Error(), &AlterPartition::Outcome::error) ==
              std::ssize(request.proposals));
    }
    require_state(moved());
  }

  const Layout layout = layout_of(12);
};

} // namespace

TEST_CASE_METHOD(KilledRegent, "a second Regent finishes a creation") {
  start_standby();
  let_through(1);
  begin_creating(layout);
  kill_halfway(
      [](const PartitionState* state) { return state != nullptr && state->leadership.stored(); });
  require_state(layout);
}

TEST_CASE_METHOD(KilledRegent, "a second Regent finishes a deletion, and spares other topics") {
  create(layout);
  start_standby();
  const Layout spared = layout_of(2);
  DeleteTopics request{.timeout = std::chrono::milliseconds(0)};
  for (const auto& [id, placed] : layout) {
    if (id.partition == PartitionId(0) && !spared.contains(id)) {
      request.topics.push_back({id.topic});
    }
  }
  let_through(1);
  REQUIRE(cluster().caller().ask(request));

  await_begun(layout, [](const PartitionState* state) { return state == nullptr; });
  kill_controller();
  const Snapshot left = look();
  REQUIRE_FALSE(left.deleting.empty());
  REQUIRE(left.deleting.size() < request.topics.size());
  // One of them has lost some of its states, and not its own znode.
  REQUIRE(std::ranges::any_of(left.partitions,
                              [](const auto& entry) { return !entry.second.leadership.stored(); }));
  let_standby_in();
  require_state(spared);
}

TEST_CASE_METHOD(KilledRegent, "a second Regent finishes moves of which some had begun") {
  create(layout);
  start_standby();
  let_through(1);
  ask_for_moves();
  kill_halfway([](const PartitionState* state) { return state->assignment.moving(); });
  require_moves_to_end();
}

TEST_CASE_METHOD(KilledRegent, "a second Regent finishes moves of which some had ended") {
  create(layout);
  ask_for_moves();
  const auto reports = catch_ups();
  start_standby();
  let_through(1, paths::strays);
  send_aside(reports);
  kill_halfway([](const PartitionState* state) {
    return !contains(state->assignment.replicas, last_broker);
  });
  require_moves_to_end();
}

} // namespace regent::test
