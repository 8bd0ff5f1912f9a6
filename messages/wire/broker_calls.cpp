// The calls that brokers make.
#include "messages/format.hpp"
#include "messages/wire/mapping.hpp"
#include "messages/wire/schemas/brokers.hpp"

#include <algorithm>
#include <map>

namespace regent::wire {
namespace {

/// AlterPartition names a topic by its id from this version on.
constexpr Version topic_ids_since = 2;

using ProposedTopic = std::pair<std::string_view, TopicId>;

/// Tells a proposal's topic as the wire does.
auto proposed_topic(Version version) {
  return [version](const AlterPartition::Proposal& proposal) {
    return version >= topic_ids_since ? ProposedTopic({}, proposal.topic_id)
                                      : ProposedTopic(proposal.partition.topic, {});
  };
}

ErrorCode alter_partition_code(ErrorCode code, Version version) {
  if (version < topic_ids_since && code == ErrorCode::IneligibleReplica) {
    return ErrorCode::OperationNotAttempted;
  }
  if (version < topic_ids_since && code == ErrorCode::UnknownTopicId) {
    return ErrorCode::UnknownTopicOrPartition;
  }
  return code;
}

AlterPartitionResponse::Partition
outcome_row(PartitionId index, const AlterPartition::Outcome& outcome, Version version) {
  if (outcome.error) {
    return {.index = index, .error = alter_partition_code(outcome.error.code, version)};
  }
  const Leadership& state = outcome.leadership;
  return {.index = index,
          .leader = state.leader,
          .leader_epoch = state.leader_epoch,
          .isr = state.isr,
          .recovery = state.recovery,
          .partition_epoch = state.partition_epoch};
}

AlterPartition::Outcome outcome_in(const AlterPartitionResponse::Partition& row) {
  if (row.error != ErrorCode::None) {
    return {.error = {.code = row.error}};
  }
  return {.leadership = {.leader = row.leader,
                         .leader_epoch = row.leader_epoch,
                         .isr = row.isr,
                         .recovery = row.recovery,
                         .partition_epoch = row.partition_epoch}};
}

struct AlterPartitionMapping
    : Mapping<AlterPartition, AlterPartitionRequest, AlterPartitionResponse> {
  Result<Request> to_request(const Asked& asked) const {
    const auto to_row = [](const Asked::Proposal* proposal) {
      return Request::Partition{.index = proposal->partition.partition,
                                .leader_epoch = proposal->leader_epoch,
                                .isr = proposal->isr,
                                .isr_with_epochs = convert_all(
                                    proposal->isr, [](BrokerId id) { return Request::Member{id}; }),
                                .recovery = proposal->recovery,
                                .partition_epoch = proposal->partition_epoch};
    };
    const auto is_recovering = [](const Asked::Proposal& proposal) {
      return proposal.recovery != LeaderRecovery::Recovered;
    };
    if (version == 0 && std::ranges::any_of(asked.proposals, is_recovering)) {
      return Error{ErrorCode::UnsupportedVersion, "AlterPartition v0 has no leader recovery state"};
    }
    Request message{.broker = asked.broker, .broker_epoch = asked.broker_epoch};
    for (const auto& group : group_by(asked.proposals, proposed_topic(version))) {
      const Asked::Proposal& first = *group.front();
      if (proposed_topic(version)(first) == ProposedTopic{}) {
        return failure(ErrorCode::UnsupportedVersion, "AlterPartition v{} needs each topic's {}",
                       version, version >= topic_ids_since ? "id" : "name");
      }
      message.topics.push_back({first.partition.topic, first.topic_id, convert_all(group, to_row)});
    }
    return message;
  }

  Result<Asked> from_request(const Request& message) const {
    Asked asked{.broker = message.broker, .broker_epoch = message.broker_epoch};
    for (const auto& topic : message.topics) {
      for (const auto& row : topic.partitions) {
        asked.proposals.push_back(
            {.partition = {topic.name, row.index},
             .topic_id = topic.id,
             .leader_epoch = row.leader_epoch,
             .partition_epoch = row.partition_epoch,
             .isr = version >= 3 ? convert_all(row.isr_with_epochs, &Request::Member::id) : row.isr,
             .recovery = row.recovery});
      }
    }
    return asked;
  }

  Result<Response> to_response(const Asked& asked, const Answer& answer) const {
    if (!answer) {
      return Response{.error = answer.error().code};
    }
    if (answer->partitions.size() != asked.proposals.size()) {
      return failure(ErrorCode::UnknownServerError, "{} proposals got {} outcomes",
                     asked.proposals.size(), answer->partitions.size());
    }
    const auto to_row = [&](const Asked::Proposal* proposal) {
      const auto& outcome = answer->partitions[proposal - asked.proposals.data()];
      return outcome_row(proposal->partition.partition, outcome, version);
    };
    Response message;
    for (const auto& group : group_by(asked.proposals, proposed_topic(version))) {
      const Asked::Proposal& first = *group.front();
      message.topics.push_back({first.partition.topic, first.topic_id, convert_all(group, to_row)});
    }
    return message;
  }

  Answer from_response(const Asked& asked, const Response& message) const {
    if (message.error != ErrorCode::None) {
      return Error{.code = message.error};
    }
    std::multimap<std::pair<ProposedTopic, PartitionId>, const Response::Partition*> rows;
    for (const auto& topic : message.topics) {
      for (const auto& row : topic.partitions) {
        rows.emplace(std::pair(ProposedTopic(topic.name, topic.id), row.index), &row);
      }
    }
    Asked::Response answer;
    for (const Asked::Proposal& proposal : asked.proposals) {
      const auto [row, end] =
          rows.equal_range({proposed_topic(version)(proposal), proposal.partition.partition});
      if (row == end) {
        answer.partitions.push_back(
            {.error = {ErrorCode::UnknownServerError, "the response leaves this partition out"}});
      } else {
        answer.partitions.push_back(outcome_in(*row->second));
        rows.erase(row);
      }
    }
    return answer;
  }
};

struct AllocateProducerIdsMapping
    : Mapping<AllocateProducerIds, AllocateProducerIdsRequest, AllocateProducerIdsResponse> {
  Result<Request> to_request(const Asked& asked) const {
    return Request{asked.broker, asked.broker_epoch};
  }

  Result<Asked> from_request(const Request& message) const {
    return Asked{message.broker, message.broker_epoch};
  }

  Result<Response> to_response(const Asked& /*asked*/, const Answer& answer) const {
    if (!answer) {
      return Response{.error = answer.error().code};
    }
    return Response{.first = answer->first, .count = answer->count};
  }

  Answer from_response(const Asked& /*asked*/, const Response& message) const {
    if (message.error != ErrorCode::None) {
      return Error{.code = message.error};
    }
    return Asked::Response{message.first, message.count};
  }
};

struct ControlledShutdownMapping
    : Mapping<ControlledShutdown, ControlledShutdownRequest, ControlledShutdownResponse> {
  Result<Request> to_request(const Asked& asked) const {
    return Request{asked.broker, asked.broker_epoch};
  }

  Result<Asked> from_request(const Request& message) const {
    return Asked{message.broker, message.broker_epoch};
  }

  Result<Response> to_response(const Asked& /*asked*/, const Answer& answer) const {
    if (!answer) {
      const ErrorCode code = answer.error().code;
      return Response{.error = code == ErrorCode::NotController ? ErrorCode::StaleControllerEpoch
                                                                : code};
    }
    return Response{.remaining = answer->remaining};
  }

  Answer from_response(const Asked& /*asked*/, const Response& message) const {
    if (message.error == ErrorCode::StaleControllerEpoch) {
      return Error{.code = ErrorCode::NotController};
    }
    if (message.error != ErrorCode::None) {
      return Error{.code = message.error};
    }
    return Asked::Response{message.remaining};
  }
};

} // namespace

std::span<const CallCodec> broker_codecs() {
  return codecs_of<AlterPartitionMapping, AllocateProducerIdsMapping, ControlledShutdownMapping>();
}

} // namespace regent::wire
