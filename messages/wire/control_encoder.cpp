// Control requests onto the wire.
#include "messages/format.hpp"
#include "messages/overloaded.hpp"
#include "messages/wire/codec.hpp"
#include "messages/wire/control.hpp"
#include "messages/wire/rows.hpp"
#include "messages/wire/schemas/control.hpp"
#include "messages/wire/security_protocol.hpp"

#include <absl/container/btree_set.h>

#include <algorithm>

namespace regent::wire {
namespace {

/// A broker that lags by more than this many UpdateMetadata requests has them encoded again.
constexpr std::size_t max_shared_bodies = 16;

using TopicKey = std::pair<std::string_view, TopicId>;

TopicKey topic_key(const PartitionPtr& partition) {
  return {partition->id.topic, partition->topic_id};
}

template <class Fields>
Fields addressing_of(const ControlHeader& header) {
  return {.controller_id = header.controller_id,
          .controller_epoch = header.controller_epoch,
          .broker_epoch = header.broker_epoch};
}

void fill_common(auto& row, const PartitionState& state) {
  row.index = state.id.partition;
  row.controller_epoch = state.leadership.controller_epoch;
  row.leader = state.leadership.leader;
  row.leader_epoch = state.leadership.leader_epoch;
  row.isr = state.leadership.isr;
  row.partition_epoch = state.leadership.partition_epoch;
  row.replicas = state.assignment.replicas;
}

Result<Payload> as_payload(Result<Bytes> body) {
  if (!body) {
    return body.error();
  }
  return Payload{.tail = std::make_shared<const Bytes>(*std::move(body))};
}

std::vector<LiveLeader> live_leaders(const LeaderAndIsr& request, std::string_view listener) {
  absl::btree_set<BrokerId> leaders;
  for (const auto& entry : request.partitions) {
    leaders.insert(entry.partition->leadership.leader);
  }
  std::vector<LiveLeader> rows;
  for (const BrokerInfo& broker : request.members->brokers) {
    const Endpoint* endpoint = choose_endpoint(broker, listener);
    if (endpoint != nullptr && leaders.contains(broker.id)) {
      rows.push_back({broker.id, endpoint->host, endpoint->port});
    }
  }
  return rows;
}

Result<Bytes> encode_leader_and_isr(const LeaderAndIsr& request, std::string_view listener,
                                    Version version) {
  BasicLeaderAndIsrRequest<Generated<LeaderAndIsrPartition>> message;
  message.addressing = addressing_of<decltype(message.addressing)>(request.header);
  message.live_leaders = live_leaders(request, listener);
  const auto groups =
      group_by(request.partitions, [](const auto& entry) { return topic_key(entry.partition); });
  for (const auto& group : groups) {
    const auto fill = [&group](std::size_t index, LeaderAndIsrPartition& row) {
      const PartitionState& state = *group[index]->partition;
      fill_common(row, state);
      row.adding = state.assignment.adding;
      row.removing = state.assignment.removing;
      row.is_new = group[index]->is_new;
      row.recovery = state.leadership.recovery;
    };
    const PartitionState& first = *group.front()->partition;
    message.topics.push_back({first.id.topic, first.topic_id, {group.size(), fill}});
  }
  return encode(message, version);
}

Result<Bytes> encode_stop_replica(const StopReplica& request, Version version) {
  StopReplicaRequest message;
  message.addressing = addressing_of<decltype(message.addressing)>(request.header);
  const auto groups =
      group_by(request.partitions, [](const auto& entry) { return topic_key(entry.partition); });
  for (const auto& group : groups) {
    const auto to_row = [](const StopReplica::Entry* entry) {
      return StopReplicaRequest::Partition{.index = entry->partition->id.partition,
                                           .leader_epoch =
                                               entry->mode == StopReplica::Mode::DeleteTopic
                                                   ? epoch_of_deleted_topic
                                                   : entry->partition->leadership.leader_epoch,
                                           .remove = entry->mode != StopReplica::Mode::Keep};
    };
    message.topics.push_back({group.front()->partition->id.topic, convert_all(group, to_row)});
  }
  return encode(message, version);
}

/// Brokers find their controller among the live brokers, so it is listed with them.
Result<std::vector<LiveBroker>> live_brokers(const Membership& members) {
  std::vector<BrokerInfo> nodes = members.brokers;
  if (members.controller && members.find(members.controller->id) == nullptr) {
    nodes.push_back(*members.controller);
  }
  std::vector<LiveBroker> rows;
  for (const BrokerInfo& node : nodes) {
    rows.push_back({.id = node.id, .rack = node.rack});
    for (const Endpoint& endpoint : node.endpoints) {
      const auto* protocol = std::ranges::find(security_protocols, endpoint.security_protocol);
      if (protocol == security_protocols.end()) {
        return failure(ErrorCode::InvalidRequest, "node {} has the unknown security protocol '{}'",
                       node.id, endpoint.security_protocol);
      }
      rows.back().listeners.push_back(
          {endpoint.port, endpoint.host, endpoint.listener,
           static_cast<std::int16_t>(protocol - security_protocols.begin())});
    }
  }
  return rows;
}

Result<Bytes> encode_metadata_content(const UpdateMetadata& request, Version version) {
  auto brokers = live_brokers(*request.members);
  if (!brokers) {
    return brokers.error();
  }
  UpdateMetadataContent<Generated<UpdateMetadataPartition>> content;
  content.live_brokers = *std::move(brokers);

  const auto add_topics = [&content](const std::vector<PartitionPtr>& partitions, bool deleted) {
    for (auto& group : group_by(partitions, topic_key)) {
      const PartitionState& first = **group.front();
      const std::size_t count = group.size();
      auto fill = [group = std::move(group), deleted](std::size_t index,
                                                      UpdateMetadataPartition& row) {
        const PartitionState& state = **group[index];
        fill_common(row, state);
        row.offline_replicas = state.offline_replicas;
        if (deleted) {
          row.leader = leader_of_deleted_partition;
        }
      };
      content.topics.push_back({first.id.topic, first.topic_id, {count, std::move(fill)}});
    }
  };
  add_topics(request.partitions->deleted, true);
  add_topics(request.partitions->changed, false);
  return encode(content, version);
}

} // namespace

const Api& api_of(const ControlRequest& request) {
  return *std::visit(Overloaded{[](const LeaderAndIsr&) { return &leader_and_isr_api; },
                                [](const UpdateMetadata&) { return &update_metadata_api; },
                                [](const StopReplica&) { return &stop_replica_api; }},
                     request);
}

const Api* find_control_api(ApiKey key) {
  for (const Api* api : {&leader_and_isr_api, &update_metadata_api, &stop_replica_api}) {
    if (api->key == key) {
      return api;
    }
  }
  return nullptr;
}

Version version_of(const ControlRequest& request, ProtocolVersion protocol) {
  struct Row {
    ProtocolVersion since;
    Version leader_and_isr = 0;
    Version update_metadata = 0;
    Version stop_replica = 0;
  };
  static constexpr std::array<Row, 4> table{
      {{{2, 6}, 4, 6, 3}, {{2, 8}, 5, 7, 3}, {{3, 2}, 6, 7, 3}, {{3, 4}, 7, 8, 4}}};

  Row chosen = table.front();
  for (const Row& row : table) {
    if (protocol >= row.since) {
      chosen = row;
    }
  }
  return std::visit(Overloaded{[&](const LeaderAndIsr&) { return chosen.leader_and_isr; },
                               [&](const UpdateMetadata&) { return chosen.update_metadata; },
                               [&](const StopReplica&) { return chosen.stop_replica; }},
                    request);
}

const Endpoint* choose_endpoint(const BrokerInfo& broker, std::string_view listener) {
  const auto named = std::ranges::find(broker.endpoints, listener, &Endpoint::listener);
  if (named != broker.endpoints.end()) {
    return &*named;
  }
  return broker.endpoints.empty() ? nullptr : &broker.endpoints.front();
}

struct ControlEncoder::Shared {
  /// Weak, so that a new value at the address of an old one is not taken for it.
  std::weak_ptr<const UpdateMetadata::Partitions> partitions;
  std::weak_ptr<const Membership> members;
  Version version = 0;

  std::once_flag encoded;
  Result<Payload> content;
};

Result<Payload> ControlEncoder::encode(const ControlRequest& request, const Route& route) {
  const Version version = version_of(request, route.protocol);
  return std::visit(
      Overloaded{
          [&](const LeaderAndIsr& each) {
            return as_payload(encode_leader_and_isr(each, route.listener, version));
          },
          [&](const UpdateMetadata& each) { return encode_shared(each, version); },
          [&](const StopReplica& each) { return as_payload(encode_stop_replica(each, version)); }},
      request);
}

Result<Payload> ControlEncoder::encode_shared(const UpdateMetadata& request, Version version) {
  const std::shared_ptr<Shared> shared = share(request, version);
  std::call_once(shared->encoded,
                 [&] { shared->content = as_payload(encode_metadata_content(request, version)); });

  Result<Payload> payload = shared->content;
  if (payload) {
    using Fields = decltype(UpdateMetadataRequest::addressing);
    const auto addressing = addressing_of<Fields>(request.header);
    Writer writer(payload->head, update_metadata_api, version);
    Fields::fields(addressing, writer);
  }
  return payload;
}

std::shared_ptr<ControlEncoder::Shared> ControlEncoder::share(const UpdateMetadata& request,
                                                              Version version) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(recent_, [](const auto& each) {
    return each->partitions.expired() || each->members.expired();
  });
  for (const auto& each : recent_) {
    if (each->version == version && each->partitions.lock() == request.partitions &&
        each->members.lock() == request.members) {
      return each;
    }
  }
  if (recent_.size() == max_shared_bodies) {
    recent_.pop_front();
  }
  auto shared = recent_.emplace_back(std::make_shared<Shared>());
  shared->partitions = request.partitions;
  shared->members = request.members;
  shared->version = version;
  return shared;
}

} // namespace regent::wire
