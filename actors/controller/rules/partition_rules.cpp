#include "actors/controller/rules/partition_rules.hpp"

#include "messages/broker_list.hpp"
#include "messages/without_data.hpp"

#include <algorithm>

namespace regent::rules {

namespace {

using enum PartitionStatus;
using enum ReplicaStatus;

bool any_live(const ControllerContext& context, PartitionKey key, const BrokerList& brokers) {
  return std::ranges::any_of(brokers, [&](BrokerId id) { return context.is_live(id, key); });
}

/// The steps of the replicas that the draft's assignment drops and adds.
void follow_assignment(PartitionChange& change) {
  const Assignment& before = change.before->assignment;
  const Assignment& after = change.after.assignment;
  if (before == after) {
    return;
  }
  for (const BrokerId broker : without(before.replicas, after.replicas)) {
    for (const ReplicaStatus status :
         {OfflineReplica, ReplicaDeletionStarted, ReplicaDeletionSuccessful, NonExistentReplica}) {
      change.step(broker, status);
    }
  }
  for (const BrokerId broker : without(after.replicas, before.replicas)) {
    change.step(broker, NewReplica);
  }
  change.raise_epoch = change.before->leadership.stored();
}

/// With nothing to copy, a move is one write, and its election is as a new partition's.
void move_without_data(PartitionChange& change, BrokerId owner) {
  change.after.assignment = {.replicas = {owner}};
  follow_assignment(change);
  change.step(OnlinePartition, Election::Initial);
  change.step(owner, OnlineReplica);
}

bool must_take_refuge(const ControllerContext& context, const PartitionChange& change) {
  return change.refuge != no_leader &&
         !any_live(context, change.key, change.after.assignment.replicas);
}

/// Kafka's controller drops a replica from the assignment before it does from the ISR, and may have
/// been displaced in between. Such a member can never be elected, so it must not be the last.
void drop_strangers_from_isr(const ControllerContext& context, PartitionChange& change) {
  const PartitionState& before = *change.before;
  const BrokerList& replicas = before.assignment.replicas;
  if (is_subset(before.leadership.isr, replicas)) {
    return;
  }
  BrokerList proper =
      only(before.leadership.isr, [&](BrokerId id) { return contains(replicas, id); });
  const bool stranger_stays_leader = !contains(replicas, before.leadership.leader) &&
                                     has_serving_leader(context, change.key, before) &&
                                     !any_live(context, change.key, proper);
  if (!proper.empty() && !stranger_stays_leader) {
    change.after.leadership.isr = std::move(proper);
  }
}

void settle_leader(const ControllerContext& context, PartitionChange& change) {
  const BrokerId leader = change.before->leadership.leader;
  if (!has_serving_leader(context, change.key, *change.before)) {
    if (leader != no_leader) {
      change.step(OfflinePartition);
    }
    change.step(OnlinePartition,
                change.unclean_allowed ? Election::OfflineOrUnclean : Election::Offline);
  } else if (!contains(change.after.assignment.replicas, leader)) {
    change.step(OnlinePartition, Election::Reassign);
  }
}

void settle_replica(const ControllerContext& context, PartitionChange& change, BrokerId broker) {
  const PartitionState& before = *change.before;
  const bool was_offline = contains(before.offline_replicas, broker);
  if (!context.is_serving(broker, change.key)) {
    if (!was_offline || contains(before.leadership.isr, broker)) {
      change.step(broker, OfflineReplica);
    }
    return;
  }
  const bool caught_up =
      contains(before.assignment.adding, broker) && !change.after.assignment.moving();
  if (was_offline || caught_up) {
    remind(context, change, broker);
  }
}

} // namespace

bool has_serving_leader(const ControllerContext& context, PartitionKey key,
                        const PartitionState& state) {
  return context.is_serving(state.leadership.leader, key);
}

bool needs_unclean_election(const ControllerContext& context, PartitionKey key,
                            const PartitionState& state) {
  return state.leadership.stored() && !has_serving_leader(context, key, state) &&
         !any_live(context, key, state.leadership.isr) &&
         any_live(context, key, state.assignment.replicas);
}

bool move_can_end(const ControllerContext& context, PartitionKey key, const PartitionState& state) {
  if (!state.assignment.moving() || context.at(key.topic).set_aside) {
    return false;
  }
  const BrokerList target = state.assignment.target();
  return is_subset(target, state.leadership.isr) && context.offline_among(target, key).empty() &&
         any_live(context, key, target);
}

void settle(const ControllerContext& context, PartitionChange& change) {
  if (!change.before->leadership.stored()) {
    return;
  }
  if (must_take_refuge(context, change) &&
      !has_serving_leader(context, change.key, *change.before)) {
    move_without_data(change, change.refuge);
    return;
  }
  if (move_can_end(context, change.key, change.after)) {
    change.after.assignment = {.replicas = change.after.assignment.target()};
  }
  follow_assignment(change);
  drop_strangers_from_isr(context, change);
  settle_leader(context, change);

  // The leader goes last, so that it is the one kept when the whole ISR is lost.
  const BrokerId leader = change.before->leadership.leader;
  const BrokerList& replicas = change.after.assignment.replicas;
  for (const BrokerId broker : replicas) {
    if (broker != leader) {
      settle_replica(context, change, broker);
    }
  }
  if (contains(replicas, leader)) {
    settle_replica(context, change, leader);
  }
}

void create_state(const ControllerContext& context, PartitionChange& change) {
  if (must_take_refuge(context, change)) {
    change.after.assignment = {.replicas = {change.refuge}};
  }
  follow_assignment(change);
  const BrokerList& replicas = change.after.assignment.replicas;
  if (!any_live(context, change.key, replicas) ||
      context.perhaps_deleted.contains(change.before->id.topic)) {
    return;
  }
  change.step(OnlinePartition, Election::Initial);
  for (const BrokerId broker : replicas) {
    change.step(broker, context.is_live(broker, change.key) ? OnlineReplica : OfflineReplica);
  }
}

void introduce(const ControllerContext& context, PartitionChange& change) {
  const PartitionState& state = *change.before;
  const bool stored = state.leadership.stored();
  change.step(NewPartition);
  if (stored) {
    change.step(has_serving_leader(context, change.key, state) ? OnlinePartition
                                                               : OfflinePartition);
  }
  for (const BrokerId broker : state.assignment.replicas) {
    change.step(broker, NewReplica);
    if (stored) {
      change.step(broker, context.is_serving(broker, change.key) ? OnlineReplica : OfflineReplica);
    }
  }
}

void remind(const ControllerContext& context, PartitionChange& change, BrokerId broker) {
  const PartitionState& state = change.after;
  // A follower that is shutting down has been told to stop, and stays stopped.
  const bool wanted = broker == state.leadership.leader ? context.is_serving(broker, change.key)
                                                        : context.is_live(broker, change.key);
  if (wanted && state.leadership.stored() && contains(state.assignment.replicas, broker)) {
    change.step(broker, OnlineReplica);
  }
}

void move_to(const ControllerContext& context, PartitionChange& change, const BrokerList& target) {
  const PartitionState& before = *change.before;
  if (!before.leadership.stored()) {
    // There is no data to move.
    change.after.assignment = {.replicas = target};
    create_state(context, change);
    return;
  }
  if (has_no_data(before.topic_id)) {
    if (target != before.assignment.replicas && context.is_live(target.front(), change.key)) {
      move_without_data(change, target.front());
    }
    return;
  }
  BrokerList origin = before.assignment.origin();
  // A leader that is no replica has the data, and serves followers only once it is one.
  if (has_serving_leader(context, change.key, before) &&
      !contains(before.assignment.replicas, before.leadership.leader)) {
    origin.push_back(before.leadership.leader);
  }
  BrokerList removing = without(origin, target);

  // What a superseded move had added goes at once, unless nothing else that is in sync can lead.
  const BrokerList dropped = without(before.assignment.adding, target);
  const BrokerList in_sync = only(before.assignment.replicas, [&](BrokerId broker) {
    return contains(before.leadership.isr, broker);
  });
  if (!any_live(context, change.key, without(in_sync, dropped))) {
    std::ranges::copy_if(dropped, std::back_inserter(removing),
                         [&](BrokerId broker) { return contains(in_sync, broker); });
  }

  BrokerList replicas = target;
  replicas.insert(replicas.end(), removing.begin(), removing.end());
  change.after.assignment = {std::move(replicas), without(target, origin), std::move(removing)};
  settle(context, change);
}

void drain(const ControllerContext& context, PartitionChange& change, BrokerId broker) {
  const PartitionState& state = *change.before;
  if (state.leadership.leader == broker && must_take_refuge(context, change)) {
    move_without_data(change, change.refuge);
    return;
  }
  if (!state.leadership.stored() || state.assignment.replicas.size() == 1 ||
      !contains(state.assignment.replicas, broker)) {
    return;
  }
  if (state.leadership.leader == broker) {
    change.step(OnlinePartition, Election::ControlledShutdown);
  } else if (context.is_serving(broker, change.key)) {
    change.step(broker, OfflineReplica);
  }
}

void elect_preferred(const ControllerContext& context, PartitionChange& change) {
  const PartitionState& state = *change.before;
  if (state.leadership.stored() &&
      (context.leader_policy || state.leadership.leader != state.assignment.replicas.front())) {
    change.step(OnlinePartition, Election::Preferred);
  }
}

} // namespace regent::rules
