// Regent's node has no config that Kafka's protocol can read or change. Tools ask all the same,
// since it is listed among the brokers, and a real broker would refuse a request that names it.
#include "messages/format.hpp"
#include "messages/wire/schemas/configs.hpp"
#include "runtime/network/session.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>

namespace regent::network {
namespace {

bool names_node(const auto& resource, BrokerId node) {
  std::int32_t id = 0;
  return (resource.type == wire::ResourceType::Broker ||
          resource.type == wire::ResourceType::BrokerLogger) &&
         absl::SimpleAtoi(resource.name, &id) && BrokerId(id) == node;
}

/// Regent's own rows, each with its place among the resources that were asked about.
template <class Response>
using OwnRows =
    std::vector<std::pair<std::size_t, typename decltype(Response::resources)::value_type>>;

template <class Response>
Result<wire::Payload> merged(const wire::RequestHeader& request, Response response,
                             const OwnRows<Response>& own) {
  auto others = std::exchange(response.resources, {});
  auto other = others.begin();
  for (const auto& [place, row] : own) {
    for (; response.resources.size() < place && other != others.end(); ++other) {
      response.resources.push_back(std::move(*other));
    }
    response.resources.push_back(row);
  }
  std::move(other, others.end(), std::back_inserter(response.resources));
  return encode_response(request, response);
}

/// Removing a setting that the node does not have succeeds, as on a broker. The reassignment tool
/// relies on that when it clears its throttles from every node.
bool only_removes(const wire::IncrementalAlterConfigsRequest::Resource& resource) {
  constexpr std::int8_t remove = 1;
  return std::ranges::all_of(resource.configs,
                             [](const auto& config) { return config.operation == remove; });
}

bool only_removes(const auto& /*resource*/) {
  return false;
}

/// Answers for Regent's node, with `refusal` if there is one, and asks a broker about the rest.
template <class Message, class Response>
void split(Session& session, const Request& request, const Respond& respond, const Error& refusal) {
  auto message = decode_request<Message>(request);
  if (!message) {
    respond(message.error());
    return;
  }

  OwnRows<Response> own;
  for (auto& resource : std::exchange(message->resources, {})) {
    if (!names_node(resource, session.node->id)) {
      message->resources.push_back(std::move(resource));
      continue;
    }
    const Error verdict = only_removes(resource) ? Error{} : refusal;
    own.push_back({own.size() + message->resources.size(),
                   {.error = verdict.code,
                    .message = verdict ? std::optional(verdict.message) : std::nullopt,
                    .type = resource.type,
                    .name = std::move(resource.name)}});
  }

  const wire::RequestHeader& header = request.header;
  if (message->resources.empty()) {
    respond(merged(header, Response{}, own));
  } else if (own.empty()) {
    relay_unchanged(session, request, respond);
  } else if (auto rest = wire::encode(*message, header.version); !rest) {
    respond(rest.error());
  } else {
    const auto payload = wire::request_payload(Message::api, header, {.head = *std::move(rest)});
    session.relay(
        {header, std::make_shared<const wire::Bytes>(payload.joined())},
        [header, own = std::move(own), respond](const Result<wire::Bytes>& reply) {
          const auto body =
              reply ? wire::response_body(Response::api, header.version, *reply) : reply.error();
          auto response = body ? wire::decode<Response>(*body, header.version) : body.error();
          respond(response ? merged(header, *std::move(response), own) : response.error());
        });
  }
}

Error unalterable(const Node& node) {
  return failure(
      ErrorCode::InvalidRequest,
      "Node {} is a Regent controller, not a broker: it holds no replicas, and takes its settings "
      "when it starts.",
      node.id);
}

/// The reassignment tool begins a throttled plan by listing each new replica, as PARTITION:BROKER,
/// in its topic's config.
bool throttles_move_to(BrokerId node,
                       const wire::IncrementalAlterConfigsRequest::Resource& resource) {
  constexpr std::int8_t set = 0;
  const std::string suffix = fmt::format(":{}", node);
  return std::ranges::any_of(resource.configs, [&](const auto& config) {
    if (config.key != "follower.replication.throttled.replicas" || config.operation != set ||
        !config.value) {
      return false;
    }
    const std::vector<std::string> replicas = absl::StrSplit(*config.value, ',');
    return std::ranges::any_of(replicas, [&](const auto& each) { return each.ends_with(suffix); });
  });
}

/// Such a plan will be refused. Refusing its first step, whole, leaves no throttles behind.
std::optional<wire::IncrementalAlterConfigsResponse> refusal_of_plan(const Request& request,
                                                                     BrokerId node) {
  const auto message = decode_request<wire::IncrementalAlterConfigsRequest>(request);
  if (!message ||
      std::ranges::none_of(message->resources, std::bind_front(throttles_move_to, node))) {
    return std::nullopt;
  }
  const std::string cause =
      fmt::format("Node {} is a Regent controller and holds no replicas. Take "
                  "it out of the plan; no throttle has been set.",
                  node);
  wire::IncrementalAlterConfigsResponse response;
  for (const auto& resource : message->resources) {
    response.resources.push_back({.error = ErrorCode::InvalidReplicaAssignment,
                                  .message = cause,
                                  .type = resource.type,
                                  .name = resource.name});
  }
  return response;
}

} // namespace

void describe_configs(Session& session, const Request& request, const Respond& respond) {
  split<wire::DescribeConfigsRequest, wire::DescribeConfigsResponse>(session, request, respond, {});
}

void alter_configs(Session& session, const Request& request, const Respond& respond) {
  split<wire::AlterConfigsRequest, wire::AlterConfigsResponse>(session, request, respond,
                                                               unalterable(*session.node));
}

void incremental_alter_configs(Session& session, const Request& request, const Respond& respond) {
  if (const auto refusal = refusal_of_plan(request, session.node->id)) {
    respond(encode_response(request.header, *refusal));
    return;
  }
  split<wire::IncrementalAlterConfigsRequest, wire::IncrementalAlterConfigsResponse>(
      session, request, respond, unalterable(*session.node));
}

} // namespace regent::network
