#include "testkit/model_replica.hpp"

#include "messages/broker_list.hpp"

namespace regent::testkit {

void ModelReplica::become(Role role) {
  role_ = role;
  followers_.clear();
  change_.reset();
}

void ModelReplica::lead(const PartitionState& state, Duration now) {
  if (role_ != Role::Leader) {
    unacknowledged_ = log_.end();
  }
  become(Role::Leader);
  leadership_ = state.leadership;
  epoch_start_ = log_.end();
  for (const BrokerId id : state.assignment.replicas) {
    if (id != leadership_.leader) {
      followers_[id] = {.caught_up = now};
    }
  }
  raise_high_watermark();
}

void ModelReplica::follow(const PartitionState& state) {
  become(Role::Follower);
  leadership_ = state.leadership;
}

void ModelReplica::stop() {
  become(Role::Idle);
}

void ModelReplica::fail() {
  become(Role::Offline);
}

void ModelReplica::restart() {
  become(Role::Idle);
  leadership_ = {};
}

void ModelReplica::append(std::int64_t value) {
  log_.records.push_back({leadership_.leader_epoch, value});
  raise_high_watermark();
}

bool ModelReplica::fetch_from(ModelReplica& leader, BrokerId self, Duration now) {
  if (role_ != Role::Follower || leader.role_ != Role::Leader ||
      leader.leadership_.leader_epoch != leadership_.leader_epoch ||
      leader.log_.topic_id != log_.topic_id || !leader.followers_.contains(self)) {
    return false;
  }
  log_.truncate_to_match(leader.log_);
  const std::size_t offset = log_.end();
  const bool news = leader.note_fetch(self, offset, now);
  const auto& source = leader.log_.records;
  log_.records.insert(log_.records.end(), source.begin() + static_cast<std::ptrdiff_t>(offset),
                      source.end());
  log_.high_watermark = leader.log_.high_watermark;
  return news || offset < log_.end();
}

bool ModelReplica::note_fetch(BrokerId follower, std::size_t offset, Duration now) {
  Progress& progress = followers_.at(follower);
  const bool news = progress.end != offset;
  progress = {offset, now};
  if (!change_ && !contains(leadership_.isr, follower) && offset >= log_.high_watermark &&
      offset >= epoch_start_) {
    change_ = Change{leadership_.isr};
    change_->isr.push_back(follower);
  }
  raise_high_watermark();
  return news;
}

// While a change is open either ISR may be the stored one, so the members of both count.
void ModelReplica::raise_high_watermark() {
  std::size_t reached = log_.end();
  for (const auto& [id, progress] : followers_) {
    if (contains(leadership_.isr, id) || (change_ && contains(change_->isr, id))) {
      reached = std::min(reached, progress.end);
    }
  }
  log_.high_watermark = std::max(log_.high_watermark, reached);
}

std::vector<ModelReplica::Acknowledged> ModelReplica::take_acknowledged() {
  std::vector<Acknowledged> acknowledged;
  for (; role_ == Role::Leader && unacknowledged_ < log_.high_watermark; ++unacknowledged_) {
    acknowledged.push_back({unacknowledged_, log_.records[unacknowledged_]});
  }
  return acknowledged;
}

void ModelReplica::drop_laggards(Duration now) {
  if (role_ != Role::Leader || change_) {
    return;
  }
  const auto keeps_up = [&](BrokerId id) {
    const auto found = followers_.find(id);
    return found == followers_.end() || found->second.end == log_.end() ||
           now - found->second.caught_up <= max_replica_lag;
  };
  if (!std::ranges::all_of(leadership_.isr, keeps_up)) {
    change_ = Change{only(leadership_.isr, keeps_up)};
  }
}

std::optional<AlterPartition::Proposal> ModelReplica::take_proposal() {
  if (!change_ || change_->sent) {
    return std::nullopt;
  }
  change_->sent = true;
  return AlterPartition::Proposal{.topic_id = log_.topic_id,
                                  .leader_epoch = leadership_.leader_epoch,
                                  .partition_epoch = leadership_.partition_epoch,
                                  .isr = change_->isr};
}

void ModelReplica::conclude(const AlterPartition::Proposal& proposal,
                            const AlterPartition::Outcome& outcome) {
  if (!change_ || proposal.topic_id != log_.topic_id ||
      proposal.leader_epoch != leadership_.leader_epoch ||
      proposal.partition_epoch != leadership_.partition_epoch) {
    return;
  }
  switch (outcome.error.code) {
  case ErrorCode::None:
    if (outcome.leadership.leader_epoch == leadership_.leader_epoch &&
        outcome.leadership.partition_epoch >= leadership_.partition_epoch) {
      leadership_ = outcome.leadership;
      change_.reset();
    }
    break;
  case ErrorCode::IneligibleReplica:
  case ErrorCode::OperationNotAttempted: change_.reset(); break;
  // The ISR stays frozen until a newer LeaderAndIsr.
  case ErrorCode::UnknownTopicOrPartition:
  case ErrorCode::UnknownTopicId:
  case ErrorCode::FencedLeaderEpoch:
  case ErrorCode::InvalidUpdateVersion:
  case ErrorCode::InvalidRequest: break;
  default: change_->sent = false;
  }
  raise_high_watermark();
}

} // namespace regent::testkit
