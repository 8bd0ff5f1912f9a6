// The calls that elect leaders and move replicas.
#include "messages/format.hpp"
#include "messages/wire/call_mappings.hpp"
#include "messages/wire/rows.hpp"

#include <algorithm>
#include <memory>

namespace regent::wire {
namespace {

/// One `Topic` for each topic that the items name, with a row for each item.
template <class Topic, class Item, class IdOf, class ToRow>
std::vector<Topic> nest(const std::vector<Item>& items, IdOf id_of, ToRow to_row) {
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
  return nest<TopicPartitions>(*partitions, std::identity{},
                               [](const TopicPartition& id) { return id.partition; });
}

std::optional<std::vector<TopicPartition>>
selection_in(const std::optional<std::vector<TopicPartitions>>& topics) {
  if (!topics) {
    return std::nullopt;
  }
  std::vector<TopicPartition> partitions;
  for (const TopicPartitions& topic : *topics) {
    for (const PartitionId index : topic.partitions) {
      partitions.push_back({topic.name, index});
    }
  }
  return partitions;
}

std::vector<TopicResults> result_rows(const std::vector<PartitionOutcome>& outcomes) {
  return nest<TopicResults>(outcomes, &PartitionOutcome::partition, [](const auto& outcome) {
    return TopicResults::Partition{outcome.partition.partition, outcome.error.code,
                                   message_of(outcome.error)};
  });
}

std::vector<TopicResults> refusal_rows(const std::vector<TopicPartition>& partitions,
                                       const Error& error) {
  return result_rows(convert_all(
      partitions, [&](const TopicPartition& id) { return PartitionOutcome{id, error}; }));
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

} // namespace

auto ElectLeadersMapping::to_request(const Asked& asked, Version version) -> Result<Request> {
  if (version == 0 && asked.kind != Asked::Kind::Preferred) {
    return Error{ErrorCode::UnsupportedVersion, "ElectLeaders v0 elects preferred leaders only"};
  }
  return Request{static_cast<std::uint8_t>(asked.kind), selection_rows(asked.partitions),
                 timeout_of(asked.timeout)};
}

auto ElectLeadersMapping::from_request(const Request& message, Version /*version*/)
    -> Result<Asked> {
  const auto kind = static_cast<Asked::Kind>(message.kind);
  if (kind != Asked::Kind::Preferred && kind != Asked::Kind::Unclean) {
    return failure(ErrorCode::InvalidRequest, "{} is not a kind of election", message.kind);
  }
  return Asked{kind, selection_in(message.topics), std::chrono::milliseconds(message.timeout_ms)};
}

auto ElectLeadersMapping::to_response(const Asked& asked, const Answer& answer, Version version)
    -> Result<Response> {
  if (answer) {
    return Response{.topics = result_rows(answer->partitions)};
  }
  Response message{.error = answer.error().code};
  if (asked.partitions) {
    message.topics = refusal_rows(*asked.partitions, answer.error());
  } else if (version == 0) {
    // With neither rows nor an error of its own, the response would read as a success.
    return answer.error();
  }
  return message;
}

auto ElectLeadersMapping::from_response(const Asked& /*asked*/, const Response& message,
                                        Version /*version*/) -> Answer {
  std::vector<PartitionOutcome> outcomes = results_in(message.topics);
  const auto all_say = [&](ErrorCode code) {
    return !outcomes.empty() &&
           std::ranges::all_of(outcomes, [&](const auto& each) { return each.error.code == code; });
  };
  if (message.error != ErrorCode::None) {
    return all_say(message.error) ? outcomes.front().error : Error{.code = message.error};
  }
  if (all_say(ErrorCode::NotController)) {
    return outcomes.front().error;
  }
  return Asked::Response{std::move(outcomes)};
}

auto AlterPartitionReassignmentsMapping::to_request(const Asked& asked, Version /*version*/)
    -> Result<Request> {
  const auto to_row = [](const Asked::Move& move) {
    return Request::Partition{move.partition.partition, move.target};
  };
  return Request{timeout_of(default_request_timeout),
                 nest<Request::Topic>(asked.moves, &Asked::Move::partition, to_row)};
}

auto AlterPartitionReassignmentsMapping::from_request(const Request& message, Version /*version*/)
    -> Result<Asked> {
  Asked asked;
  for (const auto& topic : message.topics) {
    for (const auto& row : topic.partitions) {
      asked.moves.push_back({{topic.name, row.index}, row.target});
    }
  }
  return asked;
}

auto AlterPartitionReassignmentsMapping::to_response(const Asked& asked, const Answer& answer,
                                                     Version /*version*/) -> Result<Response> {
  if (answer) {
    return Response{.topics = result_rows(answer->partitions)};
  }
  const Error& error = answer.error();
  return Response{.error = error.code,
                  .message = message_of(error),
                  .topics = refusal_rows(convert_all(asked.moves, &Asked::Move::partition), error)};
}

auto AlterPartitionReassignmentsMapping::from_response(const Asked& /*asked*/,
                                                       const Response& message, Version /*version*/)
    -> Answer {
  if (message.error != ErrorCode::None) {
    return error_of(message.error, message.message);
  }
  return Asked::Response{results_in(message.topics)};
}

auto ListPartitionReassignmentsMapping::to_request(const Asked& asked, Version /*version*/)
    -> Result<Request> {
  return Request{timeout_of(default_request_timeout), selection_rows(asked.partitions)};
}

auto ListPartitionReassignmentsMapping::from_request(const Request& message, Version /*version*/)
    -> Result<Asked> {
  return Asked{selection_in(message.topics)};
}

auto ListPartitionReassignmentsMapping::to_response(const Asked& /*asked*/, const Answer& answer,
                                                    Version /*version*/) -> Result<Response> {
  if (!answer) {
    return Response{.error = answer.error().code, .message = message_of(answer.error())};
  }
  const auto to_row = [](const PartitionPtr& state) {
    const Assignment& assignment = state->assignment;
    return Response::Partition{state->id.partition, assignment.replicas, assignment.adding,
                               assignment.removing};
  };
  return Response{.topics = nest<Response::Topic>(answer->moving, &PartitionState::id, to_row)};
}

auto ListPartitionReassignmentsMapping::from_response(const Asked& /*asked*/,
                                                      const Response& message, Version /*version*/)
    -> Answer {
  if (message.error != ErrorCode::None) {
    return error_of(message.error, message.message);
  }
  Asked::Response answer;
  for (const auto& topic : message.topics) {
    for (const auto& row : topic.partitions) {
      answer.moving.push_back(std::make_shared<const PartitionState>(PartitionState{
          .id = {topic.name, row.index}, .assignment = {row.replicas, row.adding, row.removing}}));
    }
  }
  return answer;
}

} // namespace regent::wire
