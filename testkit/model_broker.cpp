#include "testkit/model_broker.hpp"

#include "messages/broker_list.hpp"

namespace regent::testkit {

ModelReplica* ModelBroker::find(const TopicPartition& id) {
  const auto found = replicas_.find(id);
  return found == replicas_.end() ? nullptr : &found->second;
}

void ModelBroker::restart() {
  epoch_ = unknown_broker_epoch;
  controller_epoch_ = {};
  members_.reset();
  metadata_.clear();
  has_failed_disk_ = false;
  for (auto& [id, replica] : replicas_) {
    replica.restart();
  }
}

void ModelBroker::fail_disk(const std::vector<TopicPartition>& partitions) {
  has_failed_disk_ = true;
  for (auto& [id, replica] : replicas_) {
    if (partitions.empty() || std::ranges::find(partitions, id) != partitions.end()) {
      replica.fail();
    }
  }
}

ErrorCode ModelBroker::admit(const ControlHeader& header) {
  if (header.broker_epoch != unknown_broker_epoch && header.broker_epoch < epoch_) {
    return ErrorCode::StaleBrokerEpoch;
  }
  if (header.controller_epoch < controller_epoch_) {
    return ErrorCode::StaleControllerEpoch;
  }
  controller_epoch_ = header.controller_epoch;
  return ErrorCode::None;
}

ControlResponse ModelBroker::handle(const LeaderAndIsr& request, Duration now) {
  ControlResponse response{admit(request.header)};
  if (response.error != ErrorCode::None) {
    return response;
  }
  for (const auto& entry : request.partitions) {
    if (const ErrorCode error = apply(entry, now); error != ErrorCode::None) {
      response.failures.push_back({entry.partition->id, error});
    }
  }
  return response;
}

ErrorCode ModelBroker::apply(const LeaderAndIsr::Entry& entry, Duration now) {
  const PartitionState& state = *entry.partition;
  const TopicId topic_id = protocol_.has_topic_ids() ? state.topic_id : TopicId{};
  ModelReplica* replica = find(state.id);
  if (replica != nullptr) {
    if (replica->role() == ModelReplica::Role::Offline) {
      return ErrorCode::KafkaStorageError;
    }
    const TopicId& own = replica->log().topic_id;
    if (!own.empty() && !topic_id.empty() && own != topic_id) {
      return ErrorCode::InconsistentTopicId;
    }
    if (own.empty()) {
      replica->set_topic_id(topic_id);
    }
    if (state.leadership.leader_epoch <= replica->leadership().leader_epoch) {
      return ErrorCode::StaleControllerEpoch;
    }
  }
  if (!contains(state.assignment.replicas, id_)) {
    return ErrorCode::UnknownTopicOrPartition;
  }
  if (replica == nullptr) {
    // The log may be on the disk that it cannot read.
    if (has_failed_disk_ && !entry.is_new) {
      return ErrorCode::KafkaStorageError;
    }
    replica = &replicas_[state.id];
    replica->set_topic_id(topic_id);
  }
  const BrokerId leader = state.leadership.leader;
  if (leader == id_) {
    replica->lead(state, now);
  } else if (members_ && members_->find(leader) != nullptr) {
    replica->follow(state);
  }
  // A leader that it does not know of leaves the replica as it was, and the controller unaware.
  return ErrorCode::None;
}

ControlResponse ModelBroker::handle(const UpdateMetadata& request) {
  ControlResponse response{admit(request.header)};
  if (response.error != ErrorCode::None) {
    return response;
  }
  members_ = request.members;
  for (const PartitionPtr& state : request.partitions->changed) {
    metadata_.insert_or_assign(state->id, state);
  }
  for (const PartitionPtr& state : request.partitions->deleted) {
    metadata_.erase(state->id);
  }
  return response;
}

ControlResponse ModelBroker::handle(const StopReplica& request) {
  ControlResponse response{admit(request.header)};
  if (response.error != ErrorCode::None) {
    return response;
  }
  for (const auto& entry : request.partitions) {
    if (const ErrorCode error = apply(entry); error != ErrorCode::None) {
      response.failures.push_back({entry.partition->id, error});
    }
  }
  return response;
}

ErrorCode ModelBroker::apply(const StopReplica::Entry& entry) {
  ModelReplica* replica = find(entry.partition->id);
  if (replica == nullptr) {
    return ErrorCode::None;
  }
  if (replica->role() == ModelReplica::Role::Offline) {
    return ErrorCode::KafkaStorageError;
  }
  const LeaderEpoch asked = entry.partition->leadership.leader_epoch;
  const LeaderEpoch own = replica->leadership().leader_epoch;
  // The model takes a broker to be as old as its protocol. An equal epoch passes from 3.4.1.
  const bool fenced = asked < own || (asked == own && protocol_ <= ProtocolVersion{3, 4});
  if (entry.mode != StopReplica::Mode::DeleteTopic && asked.value() >= 0 && fenced) {
    return ErrorCode::FencedLeaderEpoch;
  }
  if (entry.mode == StopReplica::Mode::Keep) {
    replica->stop();
  } else {
    replicas_.erase(entry.partition->id);
  }
  return ErrorCode::None;
}

} // namespace regent::testkit
