// The guards of the requests that ask where things are. A broker answers them for Regent, which may
// see everything, and on Regent's listener.
#include "messages/wire/schemas/discovery.hpp"
#include "runtime/network/errand.hpp"

#include <algorithm>

namespace regent::network {
namespace {

using security::Operation;
using security::topic_named;
using wire::MetadataRequest;
using wire::MetadataResponse;

std::int32_t operations_on_cluster(const Errand& errand, bool are_wanted) {
  if (!are_wanted) {
    return wire::operations_omitted;
  }
  return errand.may(Operation::Describe, security::the_cluster)
             ? errand.allowed_operations(security::the_cluster)
             : 0;
}

/// Before version 4 a request cannot turn the creation of topics off.
void ask_metadata(const Errand& errand, std::optional<std::vector<MetadataRequest::Topic>> topics,
                  bool allow_creation, std::function<void(MetadataResponse)> then) {
  errand.pass<MetadataResponse>(MetadataRequest{std::move(topics), allow_creation}, std::move(then),
                                std::max<wire::Version>(errand.version(), 4));
}

void answer_metadata(const Errand& errand, const MetadataRequest& asked,
                     MetadataResponse response) {
  for (MetadataResponse::Topic& row : response.topics) {
    if (asked.include_topic_operations && row.name &&
        row.error != ErrorCode::TopicAuthorizationFailed) {
      row.operations = errand.allowed_operations(topic_named(*row.name));
    }
  }
  response.operations = operations_on_cluster(errand, asked.include_cluster_operations);
  errand.answer_readdressed(response);
}

void describe_all(const Errand& errand, const MetadataRequest& asked) {
  ask_metadata(errand, std::nullopt, false, [errand, asked](MetadataResponse response) {
    std::erase_if(response.topics, [&](const MetadataResponse::Topic& row) {
      return !errand.may(Operation::Describe, topic_named(row.name.value_or("")));
    });
    answer_metadata(errand, asked, std::move(response));
  });
}

/// Beside an id, a broker looks at no name.
void describe_by_id(const Errand& errand, MetadataRequest asked) {
  auto ids = std::exchange(asked.topics, {}).value();
  std::erase_if(ids, [](const MetadataRequest::Topic& topic) { return topic.id.empty(); });
  ask_metadata(errand, std::move(ids), false, [errand, asked](MetadataResponse response) {
    for (MetadataResponse::Topic& row : response.topics) {
      const ErrorCode denial =
          row.name ? errand.denial(Operation::Describe, topic_named(*row.name)) : ErrorCode::None;
      if (denial != ErrorCode::None) {
        row = {.error = denial, .id = row.id};
      }
    }
    answer_metadata(errand, asked, std::move(response));
  });
}

bool is_missing(const MetadataResponse::Topic& row) {
  return row.error == ErrorCode::UnknownTopicOrPartition || row.error == ErrorCode::InvalidTopic;
}

/// The topics that the client may not create are asked about apart, with creation turned off.
void describe_by_name(const Errand& errand, MetadataRequest asked) {
  std::set<std::string> names;
  auto topics = std::exchange(asked.topics, {}).value();
  for (auto& topic : topics) {
    names.insert(std::move(topic.name).value());
  }
  const bool creates_any = errand.may(Operation::Create, security::the_cluster);
  std::vector<MetadataRequest::Topic> creatable;
  std::vector<MetadataRequest::Topic> others;
  std::vector<MetadataResponse::Topic> rows;
  for (const std::string& name : names) {
    if (const ErrorCode denial = errand.denial(Operation::Describe, topic_named(name));
        denial != ErrorCode::None) {
      rows.push_back({denial, name});
    } else if (asked.allow_creation &&
               (creates_any || errand.may(Operation::Create, topic_named(name)))) {
      creatable.push_back({.name = name});
    } else {
      others.push_back({.name = name});
    }
  }
  const auto finish = [errand, asked](const auto& earlier, MetadataResponse response) {
    response.topics.insert(response.topics.end(), earlier.begin(), earlier.end());
    answer_metadata(errand, asked, std::move(response));
  };
  if (others.empty()) {
    ask_metadata(errand, std::move(creatable), true, std::bind_front(finish, std::move(rows)));
    return;
  }
  const bool would_create = asked.allow_creation && errand.session().node->brokers_create_topics;
  ask_metadata(errand, std::move(others), false, [=](MetadataResponse response) mutable {
    for (MetadataResponse::Topic& row : response.topics) {
      if (would_create && row.name && is_missing(row)) {
        const ErrorCode denial = errand.denial(Operation::Create, topic_named(*row.name));
        row.error = denial == ErrorCode::None ? row.error : denial;
      }
    }
    if (creatable.empty()) {
      finish(rows, std::move(response));
      return;
    }
    std::ranges::move(response.topics, std::back_inserter(rows));
    ask_metadata(errand, std::move(creatable), true, std::bind_front(finish, std::move(rows)));
  });
}

} // namespace

Error guard_metadata(const Errand& errand) {
  auto message = decode_request<MetadataRequest>(errand.request());
  if (!message) {
    return message.error();
  }
  if (!message->topics || (errand.version() == 0 && message->topics->empty())) {
    describe_all(errand, *message);
    return {};
  }
  const auto any = [&](auto is) { return std::ranges::any_of(*message->topics, is); };
  const bool has_id = any([](const auto& topic) { return !topic.id.empty(); });
  if (has_id && errand.version() >= 12) {
    describe_by_id(errand, *std::move(message));
  } else if (has_id || any([](const auto& topic) { return !topic.name; })) {
    return {ErrorCode::InvalidRequest, "Metadata takes names, or from version 12 ids"};
  } else {
    describe_by_name(errand, *std::move(message));
  }
  return {};
}

Error guard_cluster_description(const Errand& errand) {
  const auto message = decode_request<wire::DescribeClusterRequest>(errand.request());
  if (!message) {
    return message.error();
  }
  errand.pass<wire::DescribeClusterResponse>(
      wire::DescribeClusterRequest{false, message->endpoint_type},
      [errand, wanted = message->include_operations](wire::DescribeClusterResponse response) {
        response.operations =
            operations_on_cluster(errand, wanted && response.opening.error == ErrorCode::None);
        errand.answer_readdressed(response);
      });
  return {};
}

Error guard_coordinator_search(const Errand& errand) {
  using Kind = wire::FindCoordinatorRequest::Kind;
  using Response = wire::FindCoordinatorResponse;
  using Row = Response::Coordinator;
  auto message = decode_request<wire::FindCoordinatorRequest>(errand.request());
  if (!message) {
    return message.error();
  }
  if (errand.version() < 4) {
    message->keys = {message->key};
  }
  const auto judge = [&](const std::string& key) -> std::optional<Row> {
    ErrorCode denial = ErrorCode::InvalidRequest;
    if (message->kind == Kind::Group) {
      denial = errand.denial(Operation::Describe, {security::ResourceKind::Group, key});
    } else if (message->kind == Kind::Transaction) {
      denial = errand.denial(Operation::Describe, {security::ResourceKind::TransactionalId, key});
    }
    return denial == ErrorCode::None ? std::nullopt
                                     : std::optional(Row{key, BrokerId(-1), "", -1, denial});
  };
  auto refused = sift<Row>(message->keys, judge);
  if (message->keys.empty()) {
    errand.answer(Response{.only = refused.empty() ? Row{} : refused[0], .coordinators = refused});
    return {};
  }
  errand.pass<Response>(*message, [errand, refused = std::move(refused)](Response response) {
    response.coordinators.insert(response.coordinators.end(), refused.begin(), refused.end());
    errand.answer_readdressed(response);
  });
  return {};
}

} // namespace regent::network
