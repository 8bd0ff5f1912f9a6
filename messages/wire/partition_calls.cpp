// The calls that elect leaders and move replicas.
#include "messages/format.hpp"
#include "messages/limits.hpp"
#include "messages/wire/mapping.hpp"
#include "messages/wire/schemas/partitions.hpp"

#include <algorithm>
#include <memory>

namespace regent::wire {
namespace {

/// The topics that the items name, with a row for each item.
template <class Item, class IdOf, class ToRow>
auto nest(const std::vector<Item>& items, IdOf id_of, ToRow to_row) {
  using Topic = TopicRows<std::invoke_result_t<ToRow, const Item&>>;
  const auto name_of = [&](const Item& item) -> std::string_view {
    return std::invoke(id_of, item).topic;
  };
  return convert_all(group_by(items, name_of), [&](const Group<Item>& group) {
    return Topic{std::string(name_of(*group.front())),
                 convert_all(group, [&](const Item* item) { return to_row(*item); })};
  });
}

std::optional<std::vector<TopicPartitions>>
selection_rows(const std::optional<std::vector<TopicPartition>>& partitions) {
  if (!partitions) {
    return std::nullopt;
  }
  return nest(*partitions, std::identity{}, [](const TopicPartition& id) { return id.partition; });
}

std::optional<std::vector<TopicPartition>>
selection_in(const std::optional<std::vector<TopicPartitions>>& topics) {
  if (!topics) {
    return std::nullopt;
  }
  std::size_t count = 0;
  for (const TopicPartitions& topic : *topics) {
    count += topic.partitions.size();
  }
  std::vector<TopicPartition> partitions;
  partitions.reserve(count);
  for (const TopicPartitions& topic : *topics) {
    for (const PartitionId index : topic.partitions) {
      partitions.push_back({topic.name, index});
    }
  }
  return partitions;
}

std::vector<TopicResults> result_rows(const std::vector<PartitionOutcome>& outcomes) {
  return nest(outcomes, &PartitionOutcome::partition, [](const auto& outcome) {
    return PartitionResult{outcome.partition.partition, outcome.error.code,
                           message_of(outcome.error)};
  });
}

std::vector<TopicResults> refusal_rows(const std::vector<TopicPartition>& partitions,
                                       const Error& error) {
  const auto message = partitions.size() <= max_explained_rows ? message_of(error) : std::nullopt;
  return nest(partitions, std::identity{}, [&](const TopicPartition& id) {
    return PartitionResult{id.partition, error.code, message};
  });
}

std::vector<PartitionOutcome> results_in(const std::vector<TopicResults>& topics) {
  std::vector<PartitionOutcome> outcomes;
  for (const TopicResults& topic : topics) {
    for (const auto& row : topic.partitions) {
      outcomes.push_back({{topic.name, row.index}, error_of(row.error, row.message)});
    }
  }
  return outcomes;
}

struct ElectLeadersMapping : Mapping<ElectLeaders, ElectLeadersRequest, ElectLeadersResponse> {
  Result<Request> to_request(const Asked& asked) const {
    if (version == 0 && asked.kind != Asked::Kind::Preferred) {
      return Error{ErrorCode::UnsupportedVersion, "ElectLeaders v0 elects preferred leaders only"};
    }
    return Request{static_cast<std::uint8_t>(asked.kind), selection_rows(asked.partitions),
                   asked.timeout};
  }

  Result<Asked> from_request(const Request& message) const {
    const auto kind = static_cast<Asked::Kind>(message.kind);
    if (kind != Asked::Kind::Preferred && kind != Asked::Kind::Unclean) {
      return failure(ErrorCode::InvalidRequest, "{} is not a kind of election", message.kind);
    }
    return Asked{kind, selection_in(message.topics), message.timeout};
  }

  Result<Response> to_response(const Asked& asked, const Answer& answer) const {
    if (answer) {
      return Response{.topics = result_rows(answer->partitions)};
    }
    Response message{.error = answer.error().code};
    if (asked.partitions && asked.partitions->size() <= max_partitions_per_request) {
      message.topics = refusal_rows(*asked.partitions, answer.error());
    } else if (version == 0) {
      // With neither rows nor an error of its own, the response would read as a success.
      return answer.error();
    }
    return message;
  }

  Answer from_response(const Asked& /*asked*/, const Response& message) const {
    std::vector<PartitionOutcome> outcomes = results_in(message.topics);
    const auto all_say = [&](ErrorCode code) {
      return !outcomes.empty() && std::ranges::all_of(outcomes, [&](const auto& each) {
        return each.error.code == code;
      });
    };
    if (message.error != ErrorCode::None) {
      return all_say(message.error) ? outcomes.front().error : Error{.code = message.error};
    }
    if (all_say(ErrorCode::NotController)) {
      return outcomes.front().error;
    }
    return Asked::Response{std::move(outcomes)};
  }
};

struct AlterPartitionReassignmentsMapping
    : Mapping<AlterPartitionReassignments, AlterPartitionReassignmentsRequest,
              AlterPartitionReassignmentsResponse> {
  Result<Request> to_request(const Asked& asked) const {
    const auto to_row = [](const Asked::Move& move) {
      return Request::Partition{move.partition.partition, move.target};
    };
    return Request{default_request_timeout, nest(asked.moves, &Asked::Move::partition, to_row)};
  }

  Result<Asked> from_request(const Request& message) const {
    Asked asked;
    for (const auto& topic : message.topics) {
      for (const auto& row : topic.partitions) {
        asked.moves.push_back({{topic.name, row.index}, row.target});
      }
    }
    return asked;
  }

  Result<Response> to_response(const Asked& asked, const Answer& answer) const {
    if (answer) {
      return Response{.topics = result_rows(answer->partitions)};
    }
    const Error& error = answer.error();
    Response message{.error = error.code, .message = message_of(error)};
    if (asked.moves.size() <= max_partitions_per_request) {
      message.topics = refusal_rows(convert_all(asked.moves, &Asked::Move::partition), error);
    }
    return message;
  }

  Answer from_response(const Asked& /*asked*/, const Response& message) const {
    if (message.error != ErrorCode::None) {
      return error_of(message.error, message.message);
    }
    return Asked::Response{results_in(message.topics)};
  }
};

struct ListPartitionReassignmentsMapping
    : Mapping<ListPartitionReassignments, ListPartitionReassignmentsRequest,
              ListPartitionReassignmentsResponse> {
  Result<Request> to_request(const Asked& asked) const {
    return Request{default_request_timeout, selection_rows(asked.partitions)};
  }

  Result<Asked> from_request(const Request& message) const {
    return Asked{selection_in(message.topics)};
  }

  Result<Response> to_response(const Asked& /*asked*/, const Answer& answer) const {
    if (!answer) {
      return Response{.error = answer.error().code, .message = message_of(answer.error())};
    }
    const auto to_row = [](const PartitionPtr& state) {
      const Assignment& assignment = state->assignment;
      return Response::Partition{state->id.partition, assignment.replicas, assignment.adding,
                                 assignment.removing};
    };
    return Response{.topics = nest(answer->moving, &PartitionState::id, to_row)};
  }

  Answer from_response(const Asked& /*asked*/, const Response& message) const {
    if (message.error != ErrorCode::None) {
      return error_of(message.error, message.message);
    }
    Asked::Response answer;
    for (const auto& topic : message.topics) {
      for (const auto& row : topic.partitions) {
        answer.moving.push_back(std::make_shared<const PartitionState>(
            PartitionState{.id = {topic.name, row.index},
                           .assignment = {row.replicas, row.adding, row.removing}}));
      }
    }
    return answer;
  }
};

} // namespace

std::span<const CallCodec> partition_codecs() {
  return codecs_of<ElectLeadersMapping, AlterPartitionReassignmentsMapping,
                   ListPartitionReassignmentsMapping>();
}

} // namespace regent::wire
