// The answers to control requests, in both directions.
#include "messages/wire/codec.hpp"
#include "messages/wire/control.hpp"
#include "messages/wire/rows.hpp"
#include "messages/wire/schemas/control.hpp"

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

namespace regent::wire {
namespace {

/// Tells the error of each partition.
auto errors_in(const ControlResponse& response) {
  absl::btree_map<TopicPartition, ErrorCode> errors;
  for (const auto& failure : response.failures) {
    errors.emplace(failure.partition, failure.error);
  }
  return [errors = std::move(errors), otherwise = response.error](const TopicPartition& id) {
    const auto found = errors.find(id);
    return found == errors.end() ? otherwise : found->second;
  };
}

Result<Bytes> encode_answer(const LeaderAndIsr& request, const ControlResponse& response,
                            Version version) {
  const auto error_of = errors_in(response);
  const auto to_row = [&](const LeaderAndIsr::Entry* entry) {
    const TopicPartition& id = entry->partition->id;
    return LeaderAndIsrResponse::Partition{id.topic, id.partition, error_of(id)};
  };
  LeaderAndIsrResponse message{.error = response.error};
  for (const auto& group :
       group_by(request.partitions, [](const auto& entry) { return entry.partition->topic_id; })) {
    auto rows = convert_all(group, to_row);
    if (version < 5) {
      message.partitions.insert(message.partitions.end(), rows.begin(), rows.end());
    } else {
      message.topics.push_back({group.front()->partition->topic_id, std::move(rows)});
    }
  }
  return encode(message, version);
}

Result<Bytes> encode_answer(const UpdateMetadata& /*request*/, const ControlResponse& response,
                            Version version) {
  return encode(UpdateMetadataResponse{response.error}, version);
}

Result<Bytes> encode_answer(const StopReplica& request, const ControlResponse& response,
                            Version version) {
  const auto error_of = errors_in(response);
  const auto to_row = [&](const StopReplica::Entry& entry) {
    const TopicPartition& id = entry.partition->id;
    return StopReplicaResponse::Partition{id.topic, id.partition, error_of(id)};
  };
  return encode(StopReplicaResponse{response.error, convert_all(request.partitions, to_row)},
                version);
}

void note_failure(ControlResponse& response, std::string_view topic, const auto& row) {
  if (row.error != ErrorCode::None) {
    response.failures.push_back({{std::string(topic), row.index}, row.error});
  }
}

/// Empty for an id that two topics share, as those without one do: a failure must not take the
/// replica of another topic offline.
absl::btree_map<TopicId, std::string_view> names_by_id(const LeaderAndIsr& request) {
  absl::btree_map<TopicId, std::string_view> names;
  for (const auto& entry : request.partitions) {
    const std::string_view name = entry.partition->id.topic;
    auto& known = names.try_emplace(entry.partition->topic_id, name).first->second;
    if (known != name) {
      known = {};
    }
  }
  return names;
}

Result<ControlResponse> decode_answer(const LeaderAndIsr& request, Version version,
                                      std::string_view body) {
  const auto message = decode<LeaderAndIsrResponse>(body, version);
  if (!message) {
    return message.error();
  }
  ControlResponse response{.error = message->error};
  for (const auto& row : message->partitions) {
    note_failure(response, row.topic, row);
  }
  auto names = names_by_id(request);
  for (const auto& topic : message->topics) {
    if (const std::string_view name = names[topic.id]; !name.empty()) {
      for (const auto& row : topic.partitions) {
        note_failure(response, name, row);
      }
    }
  }
  return response;
}

Result<ControlResponse> decode_answer(const UpdateMetadata& /*request*/, Version version,
                                      std::string_view body) {
  const auto message = decode<UpdateMetadataResponse>(body, version);
  if (!message) {
    return message.error();
  }
  return ControlResponse{.error = message->error};
}

Result<ControlResponse> decode_answer(const StopReplica& request, Version version,
                                      std::string_view body) {
  const auto message = decode<StopReplicaResponse>(body, version);
  if (!message) {
    return message.error();
  }
  ControlResponse response{.error = message->error};
  absl::btree_set<std::pair<std::string_view, PartitionId>> answered;
  for (const auto& row : message->partitions) {
    answered.emplace(row.topic, row.index);
    note_failure(response, row.topic, row);
  }
  if (response.error != ErrorCode::None) {
    return response;
  }
  for (const auto& entry : request.partitions) {
    const TopicPartition& id = entry.partition->id;
    if (entry.mode != StopReplica::Mode::Keep && !answered.contains({id.topic, id.partition})) {
      response.failures.push_back({id, ErrorCode::UnknownServerError});
    }
  }
  return response;
}

} // namespace

Result<Bytes> encode_control_response(const ControlRequest& request,
                                      const ControlResponse& response, Version version) {
  return std::visit([&](const auto& each) { return encode_answer(each, response, version); },
                    request);
}

Result<ControlResponse> decode_control_response(const ControlRequest& request, Version version,
                                                std::string_view body) {
  return std::visit([&](const auto& each) { return decode_answer(each, version, body); }, request);
}

} // namespace regent::wire
