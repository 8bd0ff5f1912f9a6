// Moves and elections.
#include "messages/broker_list.hpp"
#include "tests/differential/generator.hpp"

namespace regent::test {
namespace {

TopicPartition partition_of_no_topic() {
  return {"absent", PartitionId(0)};
}

bool is_moving(const PartitionState& state) {
  return state.assignment.moving();
}

bool is_at_rest(const PartitionState& state) {
  return !state.assignment.moving();
}

} // namespace

bool Generator::both_move_alike(const PartitionState& state, const BrokerList& target) const {
  // Differs: Regent moves a partition that has no state at once, as there is nothing to copy.
  if (!state.leadership.stored()) {
    return false;
  }
  // Differs: Kafka drops a repeated replica as soon as a move begins.
  if (with_repeated_replica_.contains(state.id)) {
    return false;
  }
  // Differs: Regent holds at once the unclean election that a new replica makes possible.
  if (state.leadership.leader == no_leader && now_->unclean.contains(state.id.topic)) {
    return false;
  }
  // Differs: Regent ends no move while none of its targets is live.
  const BrokerList& isr = state.leadership.isr;
  if (is_subset(target, isr) && fit(target, state.id).empty()) {
    return false;
  }
  // Differs: Regent keeps a replica of an abandoned move while no other in-sync one is live.
  const BrokerList dropped = without(state.assignment.adding, target);

  return without(isr, dropped) == isr || !fit(without(isr, dropped), state.id).empty();
}

Generator::Attempt Generator::move(const Filter& filter, bool cancels) {
  const PartitionState* state = any_partition(filter);
  if (state == nullptr) {
    return {};
  }
  const BrokerList target =
      cancels ? state->assignment.origin() : some_of(one_in(4) ? brokers_ : live(), 1 + below(3));
  if (!both_move_alike(*state, target)) {
    return {};
  }
  return operations::reassign({{{state->id, cancels ? std::nullopt : std::optional(target)}}});
}

Generator::Attempt Generator::reassign() {
  return move(is_at_rest, false);
}

Generator::Attempt Generator::supersede() {
  return move(is_moving, false);
}

Generator::Attempt Generator::cancel() {
  return move(one_in(4) ? is_at_rest : is_moving, true);
}

Generator::Attempt Generator::reassign_badly() {
  const TopicPartition id{any_name(), PartitionId(below(2))};
  const BrokerId broker = one_of(brokers_).value();
  const std::vector<AlterPartitionReassignments::Move> moves{
      {id, BrokerList{}},
      {id, BrokerList{broker, broker}},
      {id, BrokerList{broker, BrokerId(-1)}},
      {id, BrokerList{broker, BrokerId(100)}},
      {{id.topic, PartitionId(100)}, BrokerList{broker}},
      {partition_of_no_topic(), BrokerList{broker}},
      {partition_of_no_topic(), std::nullopt},
  };
  return operations::reassign({{moves[below(moves.size())]}});
}

Generator::Attempt Generator::reassign_by_znode() {
  // Differs: Regent takes edits to a plan that is running.
  if (now_->plan) {
    return {};
  }
  znodes::ReassignmentPlan plan;
  for (const TopicPartition& id : some_partitions()) {
    const BrokerList target = some_of(brokers_, 1 + below(3));
    if (const PartitionState* state = now_->find(id);
        state == nullptr || both_move_alike(*state, target)) {
      plan[id] = target;
    }
  }
  return plan.empty() ? Attempt() : operations::reassign_by_znode(plan, store_ == Store::Odd);
}

Generator::Attempt Generator::list_moves() {
  return operations::list_moves({one_in(2) ? std::nullopt : std::optional(some_partitions())});
}

std::vector<TopicPartition> Generator::some_partitions() {
  std::vector<TopicPartition> chosen;
  for (const auto& [id, state] : now_->partitions) {
    // Differs: a partition that has no state fails Kafka's whole election.
    if (state.leadership.stored() && one_in(3)) {
      chosen.push_back(id);
    }
  }
  if (chosen.empty() || one_in(4)) {
    chosen.push_back(partition_of_no_topic());
  }
  return chosen;
}

Generator::Attempt Generator::elect(ElectLeaders::Kind kind) {
  // Differs: Regent ends a move as soon as an unclean election has made its target the ISR.
  const auto ends_a_move = [&](const PartitionState& state) {
    const BrokerList candidates = fit(state.assignment.replicas, state.id);
    return state.leadership.leader == no_leader && state.assignment.moving() &&
           !candidates.empty() && state.assignment.target() == BrokerList{candidates.front()};
  };
  // Differs: Regent holds no unclean election while a leader that is shutting down still serves.
  const auto differs = [&](const PartitionState& state) {
    return !state.leadership.stored() || (kind == ElectLeaders::Kind::Unclean &&
                                          (has_stopping_leader(state) || ends_a_move(state)));
  };
  if (one_in(3) && any_partition(differs) == nullptr) {
    return operations::elect({kind});
  }
  auto named = some_partitions();
  std::erase_if(named, [&](const TopicPartition& id) {
    return now_->find(id) != nullptr && differs(*now_->find(id));
  });
  return operations::elect({kind, named});
}

Generator::Attempt Generator::elect_preferred() {
  return elect(ElectLeaders::Kind::Preferred);
}

Generator::Attempt Generator::elect_unclean() {
  return elect(ElectLeaders::Kind::Unclean);
}

Generator::Attempt Generator::elect_by_znode() {
  return operations::elect_by_znode(some_partitions());
}

} // namespace regent::test
