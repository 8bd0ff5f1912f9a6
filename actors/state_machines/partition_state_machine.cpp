#include "actors/state_machines/partition_state_machine.hpp"

#include "actors/state_machines/election.hpp"
#include "messages/format.hpp"

namespace regent {

bool is_valid_transition(PartitionStatus from, PartitionStatus to) {
  using enum PartitionStatus;
  switch (to) {
  case NewPartition: return from == NonExistentPartition;
  case OnlinePartition:
  case OfflinePartition: return from != NonExistentPartition;
  case NonExistentPartition: return from == OfflinePartition;
  }
  return false;
}

void PartitionStateMachine::plan(const ControllerContext& context, Decision& decision) {
  std::vector<Planned>& plan = plans_.emplace_back();
  plan.reserve(decision.changes.size());
  for (std::size_t index = 0; index < decision.changes.size(); ++index) {
    PartitionChange& change = decision.changes[index];
    if (change.partition_steps.empty()) {
      continue;
    }
    PartitionStatus current = status(change.key);
    for (const PartitionStep step : change.partition_steps) {
      if (!is_valid_transition(current, step.to)) {
        change.refusal = fmt::format("the partition cannot go from {} to {}", to_string(current),
                                     to_string(step.to));
        break;
      }
      if (step.to == PartitionStatus::OfflinePartition) {
        change.after.leadership.leader = no_leader;
      }
      if (step.to != PartitionStatus::OnlinePartition ||
          elect(context, step.election, change, decision)) {
        if (decision.traced) {
          decision.transitions.emplace_back(
              index, PartitionTransition{change.before->id, current, step.to});
        }
        current = step.to;
      }
    }
    if (change.refusal.empty()) {
      plan.push_back({index, change.key, current});
    }
  }
}

void PartitionStateMachine::confirm(const std::vector<bool>& landed) {
  std::vector<Planned> plan = std::move(plans_.at(0));
  plans_.pop_front();
  for (const Planned& planned : plan) {
    if (landed.at(planned.change)) {
      statuses_.set(planned.key, planned.status);
    }
  }
}

void PartitionStateMachine::forget(const PartitionKeys& keys) {
  for (const PartitionKey key : keys) {
    statuses_.set(key, {});
  }
}

PartitionStatus PartitionStateMachine::status(PartitionKey key) const {
  return statuses_.of(key);
}

} // namespace regent
