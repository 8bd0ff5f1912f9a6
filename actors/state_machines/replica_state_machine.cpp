#include "actors/state_machines/replica_state_machine.hpp"

#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/without_data.hpp"

#include <algorithm>

namespace regent {

namespace {

void leave_isr(Leadership& leadership, BrokerId broker) {
  if (leadership.leader == broker) {
    leadership.leader = no_leader;
  }
  // The last member stays: it is the only replica known to hold every acknowledged record.
  if (leadership.isr.size() > 1) {
    std::erase(leadership.isr, broker);
  }
}

/// Why a step that the table allows would still do harm here; empty if it would not.
std::string_view harm_of(const ControllerContext& context, const PartitionChange& change,
                         ReplicaStep step) {
  const Leadership& leadership = change.after.leadership;
  if (step.to == ReplicaStatus::ReplicaDeletionStarted && contains(leadership.isr, step.broker) &&
      !context.at(change.key.topic).being_deleted()) {
    return "it is the last in-sync replica";
  }
  return {};
}

void take_effect(const ControllerContext& context, PartitionChange& change, ReplicaStep step) {
  const BrokerId broker = step.broker;
  const bool stored = change.before->leadership.stored();
  switch (step.to) {
  case ReplicaStatus::NewReplica:
    if (stored && context.is_live(broker, change.key)) {
      change.orders.give(broker, Order::Kind::ServeNew);
    }
    break;
  case ReplicaStatus::OnlineReplica:
    if (stored) {
      change.orders.give(broker, Order::Kind::Serve);
    }
    break;
  case ReplicaStatus::OfflineReplica:
    leave_isr(change.after.leadership, broker);
    if (stored && context.is_registered(broker)) {
      change.orders.give(broker, Order::Kind::Stop);
    }
    break;
  case ReplicaStatus::ReplicaDeletionStarted:
    if (context.at(change.key.topic).being_deleted()) {
      change.orders.give(broker, Order::Kind::DeleteTopic);
    } else if (stored && !has_no_data(change.before->topic_id)) {
      change.orders.give(broker, Order::Kind::DeleteReplica);
    }
    break;
  case ReplicaStatus::ReplicaDeletionSuccessful:
  case ReplicaStatus::ReplicaDeletionIneligible:
  case ReplicaStatus::NonExistentReplica: break;
  }
}

} // namespace

bool is_valid_transition(ReplicaStatus from, ReplicaStatus to) {
  using enum ReplicaStatus;
  switch (to) {
  case NewReplica: return from == NonExistentReplica;
  case OnlineReplica:
  case OfflineReplica:
    return from == NewReplica || from == OnlineReplica || from == OfflineReplica ||
           from == ReplicaDeletionIneligible;
  case ReplicaDeletionStarted: return from == OfflineReplica;
  case ReplicaDeletionSuccessful: return from == ReplicaDeletionStarted;
  case ReplicaDeletionIneligible: return from == OfflineReplica || from == ReplicaDeletionStarted;
  case NonExistentReplica: return from == ReplicaDeletionSuccessful;
  }
  return false;
}

void ReplicaStateMachine::plan(const ControllerContext& context, Decision& decision) {
  std::vector<Planned>& plan = plans_.emplace_back();
  plan.reserve(decision.changes.size());
  for (std::size_t index = 0; index < decision.changes.size(); ++index) {
    PartitionChange& change = decision.changes[index];
    if (change.replica_steps.empty() || !change.refusal.empty()) {
      continue;
    }
    Replicas replicas = statuses_.of(change.key);
    for (const ReplicaStep step : change.replica_steps) {
      auto* replica = std::ranges::find(replicas, step.broker, &ReplicaStep::broker);
      if (replica == replicas.end()) {
        replica =
            &replicas.emplace_back(ReplicaStep{step.broker, ReplicaStatus::NonExistentReplica});
      }
      const std::string_view harm = harm_of(context, change, step);
      if (!is_valid_transition(replica->to, step.to) || !harm.empty()) {
        change.refusal =
            fmt::format("replica {} cannot go from {} to {}{}{}", step.broker,
                        to_string(replica->to), to_string(step.to), harm.empty() ? "" : ": ", harm);
        break;
      }
      take_effect(context, change, step);
      if (decision.traced) {
        decision.transitions.emplace_back(
            index, ReplicaTransition{change.before->id, step.broker, replica->to, step.to});
      }
      *replica = step;
      if (step.to == ReplicaStatus::NonExistentReplica) {
        replicas.erase(replica);
      }
    }
    if (change.refusal.empty()) {
      plan.push_back({index, change.key, std::move(replicas)});
    }
  }
}

void ReplicaStateMachine::confirm(const std::vector<bool>& landed) {
  std::vector<Planned> plan = std::move(plans_.at(0));
  plans_.pop_front();
  for (Planned& planned : plan) {
    if (landed.at(planned.change)) {
      statuses_.set(planned.key, std::move(planned.replicas));
    }
  }
}

void ReplicaStateMachine::forget(const PartitionKeys& keys) {
  for (const PartitionKey key : keys) {
    statuses_.set(key, {});
  }
}

ReplicaStatus ReplicaStateMachine::status(PartitionKey key, BrokerId broker) const {
  const Replicas replicas = statuses_.of(key);
  const auto* found = std::ranges::find(replicas, broker, &ReplicaStep::broker);
  return found == replicas.end() ? ReplicaStatus::NonExistentReplica : found->to;
}

} // namespace regent
