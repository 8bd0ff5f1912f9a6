// Control requests off the wire.
#include "messages/format.hpp"
#include "messages/wire/control.hpp"
#include "messages/wire/schemas/control.hpp"
#include "messages/wire/security_protocol.hpp"
#include "messages/wire/vetting.hpp"

#include <algorithm>

namespace regent::wire {
namespace {

ControlHeader header_of(const auto& addressing) {
  return {addressing.controller_id, addressing.controller_epoch, addressing.broker_epoch};
}

/// Takes the lists out of the row.
std::shared_ptr<PartitionState> state_of(const auto& topic, auto& row) {
  return std::make_shared<PartitionState>(
      PartitionState{.id = {topic.name, row.index},
                     .topic_id = topic.id,
                     .assignment = {.replicas = std::move(row.replicas)},
                     .leadership = {.leader = row.leader,
                                    .leader_epoch = row.leader_epoch,
                                    .isr = std::move(row.isr),
                                    .controller_epoch = row.controller_epoch,
                                    .partition_epoch = row.partition_epoch}});
}

Result<MembershipPtr> members_of(const std::vector<LiveBroker>& rows, BrokerId controller) {
  if (Error error = vet_brokers(rows)) {
    return error;
  }
  Membership members;
  for (const LiveBroker& row : rows) {
    BrokerInfo node{.id = row.id, .rack = row.rack};
    for (const auto& listener : row.listeners) {
      const auto protocol = static_cast<std::size_t>(listener.security_protocol);
      if (protocol >= security_protocols.size() || !std::in_range<std::uint16_t>(listener.port)) {
        return failure(ErrorCode::InvalidRequest, "node {} has port {} and security protocol {}",
                       row.id, listener.port, listener.security_protocol);
      }
      node.endpoints.push_back({listener.name, listener.host,
                                static_cast<std::uint16_t>(listener.port),
                                std::string(security_protocols.at(protocol))});
    }
    if (row.id == controller) {
      members.controller = std::move(node);
    } else {
      members.brokers.push_back(std::move(node));
    }
  }
  std::ranges::sort(members.brokers, {}, &BrokerInfo::id);
  return std::make_shared<const Membership>(std::move(members));
}

Result<ControlRequest> control_request_of(LeaderAndIsrRequest message) {
  std::vector<LiveBroker> leaders;
  leaders.reserve(message.live_leaders.size());
  for (const LiveLeader& leader : message.live_leaders) {
    leaders.push_back({.id = leader.id, .listeners = {{.port = leader.port, .host = leader.host}}});
  }
  const auto members = members_of(leaders, no_leader);
  if (!members) {
    return members.error();
  }

  LeaderAndIsr request{.header = header_of(message.addressing), .members = *members};
  for (auto& topic : message.topics) {
    for (auto& row : topic.partitions) {
      auto state = state_of(topic, row);
      state->assignment.adding = std::move(row.adding);
      state->assignment.removing = std::move(row.removing);
      state->leadership.recovery = row.recovery;
      request.partitions.push_back({std::move(state), row.is_new});
    }
  }
  return ControlRequest(std::move(request));
}

Result<ControlRequest> control_request_of(UpdateMetadataRequest message) {
  const auto members = members_of(message.content.live_brokers, message.addressing.controller_id);
  if (!members) {
    return members.error();
  }
  auto partitions = std::make_shared<UpdateMetadata::Partitions>();
  for (auto& topic : message.content.topics) {
    for (auto& row : topic.partitions) {
      auto state = state_of(topic, row);
      state->offline_replicas = std::move(row.offline_replicas);
      if (row.leader == leader_of_deleted_partition) {
        state->leadership.leader = no_leader;
        partitions->deleted.push_back(std::move(state));
      } else {
        partitions->changed.push_back(std::move(state));
      }
    }
  }
  return ControlRequest(UpdateMetadata{header_of(message.addressing), partitions, *members});
}

Result<ControlRequest> control_request_of(const StopReplicaRequest& message) {
  using enum StopReplica::Mode;
  StopReplica request{.header = header_of(message.addressing)};
  for (const auto& topic : message.topics) {
    for (const auto& row : topic.partitions) {
      const auto removal = row.leader_epoch == epoch_of_deleted_topic ? DeleteTopic : DeleteReplica;
      auto state = std::make_shared<const PartitionState>(PartitionState{
          .id = {topic.name, row.index}, .leadership = {.leader_epoch = row.leader_epoch}});
      request.partitions.push_back({std::move(state), row.remove ? removal : Keep});
    }
  }
  return ControlRequest(std::move(request));
}

template <class Message>
Result<ControlRequest> decode_control(std::string_view body, Version version) {
  auto message = decode_vetted<Message>(body, version);
  if (!message) {
    return message.error();
  }
  return control_request_of(*std::move(message));
}

} // namespace

Result<ControlRequest> decode_control_request(ApiKey key, Version version, std::string_view body) {
  switch (key) {
  case ApiKey::LeaderAndIsr: return decode_control<LeaderAndIsrRequest>(body, version);
  case ApiKey::UpdateMetadata: return decode_control<UpdateMetadataRequest>(body, version);
  case ApiKey::StopReplica: return decode_control<StopReplicaRequest>(body, version);
  default:
    return failure(ErrorCode::InvalidRequest, "key {} is not that of a control request",
                   static_cast<int>(key));
  }
}

} // namespace regent::wire
