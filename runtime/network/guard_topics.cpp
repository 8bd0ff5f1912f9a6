// The guards of the requests that create, grow and delete topics.
#include "messages/security/requests.hpp"
#include "messages/wire/schemas/topics.hpp"
#include "runtime/network/errand.hpp"

#include <algorithm>

namespace regent::network {
namespace {

using security::Operation;
using security::topic_named;

constexpr const char* topic_denied = "Authorization failed.";

/// Takes out the topics that `denial_of` refuses. As in Kafka, other faults come first.
template <class Refusal, class Row>
std::vector<Refusal> sift_topics(const Errand& errand, std::vector<Row>& topics,
                                 const auto& denial_of) {
  std::map<std::string, int> counts;
  for (const Row& topic : topics) {
    ++counts[topic.name];
  }
  return sift<Refusal>(topics, [&](const Row& topic) -> std::optional<Refusal> {
    if (!errand.session().node->active) {
      return Refusal{.name = topic.name, .error = ErrorCode::NotController};
    }
    if (counts.at(topic.name) > 1) {
      return Refusal{.name = topic.name,
                     .error = ErrorCode::InvalidRequest,
                     .message = "The request names this topic more than once."};
    }
    const ErrorCode denial = denial_of(topic_named(topic.name));
    if (denial == ErrorCode::None) {
      return std::nullopt;
    }
    return Refusal{.name = topic.name, .error = denial, .message = topic_denied};
  });
}

using DeletionRow = wire::DeleteTopicsResponse::Topic;

/// `name` is the one given, or that of the id, or empty for an id that is unknown.
std::optional<DeletionRow> judge_deletion(const Errand& errand, const DeleteTopics::Target& target,
                                          const std::string& name) {
  if (!target.name && name.empty()) {
    return DeletionRow{std::nullopt, target.id, ErrorCode::UnknownTopicId};
  }
  ErrorCode denial = ErrorCode::None;
  if (!target.name) {
    denial = errand.denial(Operation::Describe, topic_named(name));
  }
  if (denial != ErrorCode::None) {
    return DeletionRow{std::nullopt, target.id, denial};
  }
  denial = errand.denial(Operation::Delete, topic_named(name));
  return denial == ErrorCode::None ? std::nullopt
                                   : std::optional(DeletionRow{name, target.id, denial});
}

void refuse_deletions(const Errand& errand, const wire::DeleteTopicsRequest& message,
                      ErrorCode code) {
  wire::DeleteTopicsResponse response;
  for (const DeleteTopics::Target& target : message.topics) {
    response.topics.push_back({target.name, target.id, code});
  }
  errand.answer(response);
}

/// An id never comes to stand for another name, so what is judged here is what is deleted.
void pass_deletions(const Errand& errand, wire::DeleteTopicsRequest message,
                    const Result<security::NameDoomedTopics::Response>& known) {
  if (!known) {
    known.error().code == ErrorCode::OperationNotAttempted
        ? errand.respond(known.error())
        : refuse_deletions(errand, message, known.error().code);
    return;
  }
  if (!known->deletion_is_enabled) {
    refuse_deletions(errand, message,
                     errand.version() < 3 ? ErrorCode::InvalidRequest
                                          : ErrorCode::TopicDeletionDisabled);
    return;
  }
  std::size_t next = 0;
  auto refused = sift<DeletionRow>(message.topics, [&](const DeleteTopics::Target& target) {
    return judge_deletion(errand, target, target.name ? *target.name : known->names.at(next++));
  });
  // Each version has one of the two lists.
  for (const DeleteTopics::Target& target : message.topics) {
    message.names.push_back(target.name.value_or(""));
  }
  pass_the_rest(errand, message, message.topics.empty(), &wire::DeleteTopicsResponse::topics,
                std::move(refused));
}

} // namespace

Error guard_creation(const Errand& errand) {
  using Response = wire::CreateTopicsResponse;
  if (errand.may_do_anything()) {
    errand.pass_unchanged();
    return {};
  }
  auto message = decode_request<wire::CreateTopicsRequest>(errand.request());
  if (!message) {
    return message.error();
  }
  const bool creates_any = errand.may(Operation::Create, security::the_cluster);
  auto refused = sift_topics<Response::Topic>(errand, message->topics, [&](auto topic) {
    return creates_any ? ErrorCode::None : errand.denial(Operation::Create, topic);
  });
  for (Response::Topic& row : refused) {
    row.configs.emplace();
  }
  const auto withhold_configs = [errand](Response& response) {
    for (Response::Topic& row : response.topics) {
      if (!errand.may(Operation::DescribeConfigs, topic_named(row.name))) {
        row = {.name = row.name,
               .error = row.error,
               .message = row.message,
               .configs = std::vector<Response::Config>(),
               .configs_denied = row.error == ErrorCode::None};
      }
    }
  };
  pass_the_rest<Response>(errand, *message, message->topics.empty(), &Response::topics,
                          std::move(refused), withhold_configs);
  return {};
}

Error guard_growth(const Errand& errand) {
  auto message = decode_request<wire::CreatePartitionsRequest>(errand.request());
  if (!message) {
    return message.error();
  }
  auto refused = sift_topics<wire::NamedResult>(
      errand, message->topics, [&](auto topic) { return errand.denial(Operation::Alter, topic); });
  pass_the_rest(errand, *message, message->topics.empty(), &wire::CreatePartitionsResponse::topics,
                std::move(refused));
  return {};
}

Error guard_deletion(const Errand& errand) {
  if (errand.may_do_anything()) {
    errand.pass_unchanged();
    return {};
  }
  auto message = decode_request<wire::DeleteTopicsRequest>(errand.request());
  if (!message) {
    return message.error();
  }
  for (std::string& name : std::exchange(message->names, {})) {
    message->topics.push_back({std::move(name)});
  }
  security::NameDoomedTopics question;
  for (const DeleteTopics::Target& target : message->topics) {
    if (target.name.has_value() != target.id.empty()) {
      refuse_deletions(errand, *message, ErrorCode::InvalidRequest);
      return {};
    }
    if (!target.name) {
      question.ids.push_back(target.id);
    }
  }
  errand.session().ask(question, std::bind_front(pass_deletions, errand, *std::move(message)));
  return {};
}

} // namespace regent::network
