// The calls that create, grow and delete topics. Their responses have errors in rows only.
#include "messages/format.hpp"
#include "messages/wire/mapping.hpp"
#include "messages/wire/schemas/topics.hpp"

#include <algorithm>
#include <utility>

namespace regent::wire {
namespace {

/// Stands for the cluster's default in a request, and for no value in a response.
constexpr std::int16_t unstated = -1;

std::optional<std::int32_t> stated(std::int32_t number) {
  return number == unstated ? std::nullopt : std::optional(number);
}

/// NotController, if that is what every row says.
Error refusal_in(const auto& rows) {
  const auto refuses = [](const auto& row) { return row.error == ErrorCode::NotController; };
  if (rows.empty() || !std::ranges::all_of(rows, refuses)) {
    return {};
  }
  return error_of(rows.front().error, rows.front().message);
}

CreateTopicsRequest::Topic new_topic_row(const NewTopic& topic) {
  return {.name = topic.name,
          .partitions = topic.partitions.value_or(unstated),
          .replication_factor =
              static_cast<std::int16_t>(topic.replication_factor.value_or(unstated)),
          .placements = topic.placements,
          .configs = topic.configs};
}

NewTopic new_topic_in(const CreateTopicsRequest::Topic& row) {
  return {.name = row.name,
          .partitions = stated(row.partitions),
          .replication_factor = stated(row.replication_factor),
          .placements = row.placements,
          .configs = row.configs};
}

CreateTopicsResponse::Topic creation_row(const CreateTopics::Outcome& outcome) {
  const auto to_config = [](const EffectiveConfig& each) {
    return CreateTopicsResponse::Config{
        .key = each.key, .value = each.value, .source = static_cast<std::uint8_t>(each.source)};
  };
  return {.name = outcome.name,
          .id = outcome.id,
          .error = outcome.error.code,
          .message = message_of(outcome.error),
          .partitions = outcome.partitions,
          .replication_factor = static_cast<std::int16_t>(outcome.replication_factor),
          .configs = convert_all(outcome.configs, to_config)};
}

CreateTopics::Outcome creation_in(const CreateTopicsResponse::Topic& row) {
  CreateTopics::Outcome outcome{.name = row.name,
                                .id = row.id,
                                .error = error_of(row.error, row.message),
                                .partitions = row.partitions,
                                .replication_factor = row.replication_factor};
  if (row.configs) {
    outcome.configs = convert_all(*row.configs, [](const auto& each) {
      return EffectiveConfig{each.key, each.value,
                             static_cast<EffectiveConfig::Source>(each.source)};
    });
  }
  return outcome;
}

DeleteTopicsResponse::Topic deletion_row(const TopicOutcome& outcome, Version version) {
  DeleteTopicsResponse::Topic row{outcome.name, outcome.id, outcome.error.code,
                                  message_of(outcome.error)};
  if (version >= 6 && outcome.name.empty() && !outcome.id.empty()) {
    row.name.reset();
  }
  if (version < 3 && row.error == ErrorCode::TopicDeletionDisabled) {
    row.error = ErrorCode::InvalidRequest;
  }
  return row;
}

struct CreateTopicsMapping : Mapping<CreateTopics, CreateTopicsRequest, CreateTopicsResponse> {
  Result<Request> to_request(const Asked& asked) const {
    if (version == 0 && asked.validate_only) {
      return Error{ErrorCode::UnsupportedVersion,
                   "CreateTopics v0 cannot validate without creating"};
    }
    for (const NewTopic& topic : asked.topics) {
      const std::int32_t factor = topic.replication_factor.value_or(1);
      if (factor == unstated || !std::in_range<std::int16_t>(factor)) {
        return failure(ErrorCode::InvalidReplicationFactor,
                       "topic {} cannot have a replication factor of {}", topic.name, factor);
      }
      if (topic.partitions == unstated) {
        return failure(ErrorCode::InvalidPartitions, "topic {} cannot have {} partitions",
                       topic.name, unstated);
      }
    }
    return Request{convert_all(asked.topics, new_topic_row), asked.timeout, asked.validate_only};
  }

  Result<Asked> from_request(const Request& message) const {
    return Asked{convert_all(message.topics, new_topic_in), message.timeout, message.validate_only};
  }

  Result<Response> to_response(const Asked& asked, const Answer& answer) const {
    if (answer) {
      return Response{.topics = convert_all(answer->topics, creation_row)};
    }
    return Response{.topics = convert_all(asked.topics, [&](const NewTopic& topic) {
                      return creation_row({.name = topic.name, .error = answer.error()});
                    })};
  }

  Answer from_response(const Asked& /*asked*/, const Response& message) const {
    if (Error refusal = refusal_in(message.topics)) {
      return refusal;
    }
    return Asked::Response{convert_all(message.topics, creation_in)};
  }
};

struct CreatePartitionsMapping
    : Mapping<CreatePartitions, CreatePartitionsRequest, CreatePartitionsResponse> {
  Result<Request> to_request(const Asked& asked) const {
    const auto to_row = [](const Asked::Growth& growth) {
      Request::Topic row{.name = growth.topic, .count = growth.count};
      if (growth.placements) {
        row.placements = convert_all(
            *growth.placements, [](const BrokerList& each) { return Request::Placement{each}; });
      }
      return row;
    };
    return Request{convert_all(asked.topics, to_row), asked.timeout, asked.validate_only};
  }

  Result<Asked> from_request(const Request& message) const {
    const auto to_growth = [](const Request::Topic& row) {
      Asked::Growth growth{.topic = row.name, .count = row.count};
      if (row.placements) {
        growth.placements = convert_all(*row.placements, &Request::Placement::replicas);
      }
      return growth;
    };
    return Asked{convert_all(message.topics, to_growth), message.timeout, message.validate_only};
  }

  Result<Response> to_response(const Asked& asked, const Answer& answer) const {
    const auto to_row = [](const TopicOutcome& outcome) {
      return NamedResult{outcome.name, outcome.error.code, message_of(outcome.error)};
    };
    if (answer) {
      return Response{.topics = convert_all(answer->topics, to_row)};
    }
    return Response{.topics = convert_all(asked.topics, [&](const Asked::Growth& growth) {
                      return to_row({.name = growth.topic, .error = answer.error()});
                    })};
  }

  Answer from_response(const Asked& /*asked*/, const Response& message) const {
    if (Error refusal = refusal_in(message.topics)) {
      return refusal;
    }
    return Asked::Response{convert_all(message.topics, [](const NamedResult& row) {
      return TopicOutcome{.name = row.name, .error = error_of(row.error, row.message)};
    })};
  }
};

struct DeleteTopicsMapping : Mapping<DeleteTopics, DeleteTopicsRequest, DeleteTopicsResponse> {
  Result<Request> to_request(const Asked& asked) const {
    Request message{.timeout = asked.timeout};
    for (const Asked::Target& target : asked.topics) {
      if (version >= 6) {
        message.topics.push_back(target);
      } else if (target.name && target.id.empty()) {
        message.names.push_back(*target.name);
      } else {
        return failure(ErrorCode::UnsupportedVersion, "DeleteTopics v{} takes names only", version);
      }
    }
    return message;
  }

  Result<Asked> from_request(const Request& message) const {
    Asked asked{message.topics, message.timeout};
    for (const std::string& name : message.names) {
      asked.topics.push_back({.name = name});
    }
    return asked;
  }

  Result<Response> to_response(const Asked& asked, const Answer& answer) const {
    const auto to_row = [&](const TopicOutcome& outcome) { return deletion_row(outcome, version); };
    if (answer) {
      return Response{.topics = convert_all(answer->topics, to_row)};
    }
    return Response{.topics = convert_all(asked.topics, [&](const Asked::Target& target) {
                      return to_row({target.name.value_or(""), target.id, answer.error()});
                    })};
  }

  Answer from_response(const Asked& /*asked*/, const Response& message) const {
    if (Error refusal = refusal_in(message.topics)) {
      return refusal;
    }
    return Asked::Response{convert_all(message.topics, [](const Response::Topic& row) {
      return TopicOutcome{row.name.value_or(""), row.id, error_of(row.error, row.message)};
    })};
  }
};

} // namespace

std::span<const CallCodec> topic_codecs() {
  return codecs_of<CreateTopicsMapping, CreatePartitionsMapping, DeleteTopicsMapping>();
}

} // namespace regent::wire
