#include "actors/modules/isr/isr_rules.hpp"

#include "messages/broker_kinds.hpp"
#include "messages/broker_list.hpp"
#include "messages/format.hpp"

namespace regent::rules {

namespace {

Error check_shape(const PartitionState& state, const AlterPartition::Proposal& proposal) {
  const Leadership& now = state.leadership;
  const BrokerList& isr = proposal.isr;
  if (!contains(isr, now.leader) || has_repeats(isr) ||
      !is_subset(isr, state.assignment.replicas)) {
    return failure(ErrorCode::InvalidRequest,
                   "the ISR {} must hold the leader {}, and only replicas from {}, each once", isr,
                   now.leader, state.assignment.replicas);
  }
  if (proposal.recovery == LeaderRecovery::Recovering &&
      (isr.size() > 1 || now.recovery == LeaderRecovery::Recovered)) {
    return {ErrorCode::InvalidRequest,
            "a leader is recovering only from an unclean election, and while it is the whole ISR"};
  }
  return {};
}

} // namespace

Error accept_proposal(const ControllerContext& context, PartitionChange& change, BrokerId sender,
                      const AlterPartition::Proposal& proposal) {
  const Leadership& now = change.before->leadership;
  if (!now.stored()) {
    return {ErrorCode::UnknownTopicOrPartition, "the partition has no state yet"};
  }
  if (proposal.leader_epoch > now.leader_epoch || proposal.partition_epoch > now.partition_epoch) {
    return {ErrorCode::NotController, "the leader knows of a later state than this controller"};
  }
  if (proposal.leader_epoch < now.leader_epoch) {
    return failure(ErrorCode::FencedLeaderEpoch, "the leader epoch is now {}", now.leader_epoch);
  }
  if (sender != now.leader) {
    return failure(ErrorCode::InvalidRequest, "the leader is {}, not {}", now.leader, sender);
  }
  if (proposal.recovery == now.recovery && is_subset(proposal.isr, now.isr) &&
      is_subset(now.isr, proposal.isr)) {
    return {};
  }
  if (proposal.partition_epoch < now.partition_epoch) {
    return failure(ErrorCode::InvalidUpdateVersion, "the partition epoch is now {}",
                   now.partition_epoch);
  }
  if (Error error = check_shape(*change.before, proposal)) {
    return error;
  }
  for (const BrokerId broker : proposal.isr) {
    // A leader that is shutting down may still bring in the follower that will succeed it.
    if (broker != now.leader && !context.is_live(broker, change.key)) {
      // A leader older than 3.3 cannot take a proposal back. Until its epoch rises it would wait
      // for the refused replica, and acknowledge nothing.
      change.raise_epoch = context.protocol() < ProtocolVersion{3, 3};
      // A node stops counting the replica at this answer, so a new partition epoch must fence any
      // earlier try that is still on its way.
      if (const BrokerInfo* leader = context.members->find(sender);
          leader != nullptr && hosts_shards(*leader)) {
        change.raise_epoch = change.proposed_by_leader = true;
      }
      return failure(ErrorCode::IneligibleReplica, "replica {} is offline or shutting down",
                     broker);
    }
  }
  change.after.leadership.isr = proposal.isr;
  change.after.leadership.recovery = proposal.recovery;
  change.proposed_by_leader = true;
  return {};
}

} // namespace regent::rules
