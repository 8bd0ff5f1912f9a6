#include "runtime/network/routes.hpp"

#include "messages/format.hpp"
#include "messages/wire/calls.hpp"
#include "messages/wire/rows.hpp"
#include "messages/wire/schemas/cluster.hpp"
#include "messages/wire/schemas/configs.hpp"
#include "messages/wire/schemas/control.hpp"
#include "messages/wire/schemas/node.hpp"
#include "messages/wire/schemas/regent.hpp"
#include "runtime/network/session.hpp"

namespace regent::network {
namespace {

/// Which versions of a request ApiVersions lists.
enum class Offer : std::uint8_t { All, ThoseBrokersShare, None };

struct RouteEntry {
  wire::Api api;
  std::function<void(Session&, const Request&, const Respond&)> handle;
  Offer offer = Offer::All;
};

/// A key that is not in it is relayed.
const std::map<wire::ApiKey, RouteEntry>& route_table();

/// A request that the node answers at once, from a function of its message.
template <class Message, class Response>
RouteEntry answered_by(Response (*answer)(const Node&, const Message&)) {
  return {Message::api, [answer](Session& session, const Request& request, const Respond& respond) {
            const auto message = decode_request<Message>(request);
            respond(message ? encode_response(request.header, answer(*session.node, *message))
                            : message.error());
          }};
}

/// Kafka has no error that all its clients retry for all requests. So one that finds the controller
/// full waits, as it would at a broker, and at last loses its connection, which they do retry.
void wait_for_room(Session& session, Admission::Ticket ticket, std::chrono::milliseconds left,
                   const Respond& respond, const Task& then) {
  constexpr std::chrono::milliseconds pause{100};
  session.room_timer.start(pause, [&session, ticket, left = left - pause, respond, then] {
    const Error refusal = session.node->admission->check_room(ticket);
    if (!refusal) {
      then();
    } else if (left.count() <= 0) {
      respond(refusal);
    } else {
      wait_for_room(session, ticket, left, respond, then);
    }
  });
}

void call_controller(const wire::Api& api, Session& session, const Request& request,
                     const Respond& respond) {
  const Node& node = *session.node;
  const auto body = wire::request_body(api, *request.payload);
  auto call = body ? wire::decode_call(api.key, request.header.version, *body) : body.error();
  if (!call) {
    respond(call.error());
    return;
  }
  const auto ticket = node.admission->admit(api.key, request.payload->size(), *call);
  if (!ticket && ticket.error().code == ErrorCode::OperationNotAttempted &&
      !wire::is_regents_own(api.key)) {
    // It is decoded again later: only its bytes, which the listener counts, are kept meanwhile.
    wait_for_room(
        session, Admission::weigh(api.key, request.payload->size(), *call),
        node.admission->limits().wait_for_room, respond,
        [&api, &session, request, respond] { call_controller(api, session, request, respond); });
    return;
  }
  auto kept = ticket ? std::make_shared<const Call>(*call)
                     : std::make_shared<const Call>(std::exchange(*call, {}));
  const auto answer = [&api, asked = std::move(kept), header = request.header,
                       respond](const Reply& reply) {
    auto bytes = wire::encode_reply(*asked, reply, header.version);
    respond(bytes ? Result<wire::Payload>(wire::response_payload(api, header, *std::move(bytes)))
                  : bytes.error());
  };
  if (!ticket) {
    answer({ticket.error()});
    return;
  }
  node.call(*std::move(call),
            [admission = node.admission, held = *ticket, answer](const Reply& reply) {
              admission->release(held);
              answer(reply);
            });
}

/// A request that the controller answers.
RouteEntry called(const wire::Api& api) {
  return {api, [&api](Session& session, const Request& request, const Respond& respond) {
            call_controller(api, session, request, respond);
          }};
}

/// A request that would change some broker in the name of a controller, or of another caller.
RouteEntry never_relayed(const wire::Api& api) {
  return {api,
          [name = api.name](Session&, const Request&, const Respond& respond) {
            respond(failure(ErrorCode::InvalidRequest,
                            "{} is for a broker, and this is a Regent controller", name));
          },
          Offer::None};
}

VersionTable offered_versions(const Directory& directory) {
  VersionTable table = directory.shared_versions();
  for (const auto& [key, entry] : route_table()) {
    const auto shared = table.extract(key);
    wire::Versions versions = entry.api.versions;
    if (entry.offer == Offer::ThoseBrokersShare && shared) {
      versions = overlap(versions, shared.mapped());
    }
    if (entry.offer != Offer::None && !versions.empty()) {
      table.emplace(key, versions);
    }
  }
  return table;
}

/// Never waits for a broker, as brokers themselves begin each connection with this request.
void api_versions(Session& session, const Request& request, const Respond& respond) {
  const wire::Api& api = wire::api_versions_api;
  if (!api.versions.contains(request.header.version)) {
    // Every client can read version 0, and asks again within the range that it is told.
    wire::RequestHeader oldest = request.header;
    oldest.version = 0;
    respond(encode_response(
        oldest, wire::ApiVersionsResponse{ErrorCode::UnsupportedVersion,
                                          {{api.key, api.versions.min, api.versions.max}}}));
    return;
  }
  if (const auto message = decode_request<wire::ApiVersionsRequest>(request); !message) {
    respond(message.error());
    return;
  }
  if (request.header.client_id == probe_client_id) {
    respond(encode_response(request.header, wire::ApiVersionsResponse{regents_answer}));
    return;
  }
  wire::ApiVersionsResponse response;
  for (const auto& [key, versions] : offered_versions(*session.node->directory)) {
    response.ranges.push_back({key, versions.min, versions.max});
  }
  respond(encode_response(request.header, response));
}

wire::UpdateFeaturesResponse update_features(const Node& node,
                                             const wire::UpdateFeaturesRequest& request) {
  if (!node.active) {
    return {.error = ErrorCode::NotController};
  }
  return {.results = wire::convert_all(request.updates, [](const auto& update) {
            return wire::NamedResult{update.feature, ErrorCode::InvalidRequest,
                                     "A cluster in ZooKeeper mode has no features to update."};
          })};
}

/// Clients ask every node and join the answers, so a broker's answer would show everything twice.
template <class Message, class Response>
Response nothing_here(const Node& /*node*/, const Message& /*request*/) {
  return {};
}

/// One folder that holds nothing. Java's admin client takes an empty list for a refusal.
wire::DescribeLogDirsResponse describe_log_dirs(const Node& /*node*/,
                                                const wire::DescribeLogDirsRequest& /*request*/) {
  return {.directories = {{.path = "(none)"}}};
}

/// Relayed, this would move the logs of whichever broker got it.
wire::AlterReplicaLogDirsResponse move_logs(const Node& /*node*/,
                                            const wire::AlterReplicaLogDirsRequest& request) {
  return request.refusal(ErrorCode::InvalidRequest);
}

const std::map<wire::ApiKey, RouteEntry>& route_table() {
  static const auto table = [] {
    std::vector<RouteEntry> entries{
        {wire::api_versions_api, api_versions},
        answered_by(update_features),
        {wire::alter_user_scram_credentials_api, alter_credentials},
        answered_by(move_logs),
        answered_by(nothing_here<wire::ListGroupsRequest, wire::ListGroupsResponse>),
        answered_by(nothing_here<wire::ListTransactionsRequest, wire::ListTransactionsResponse>),
        answered_by(describe_log_dirs),
        {wire::describe_configs_api, describe_configs, Offer::ThoseBrokersShare},
        {wire::alter_configs_api, alter_configs, Offer::ThoseBrokersShare},
        {wire::incremental_alter_configs_api, incremental_alter_configs, Offer::ThoseBrokersShare},
        never_relayed(wire::leader_and_isr_api),
        never_relayed(wire::update_metadata_api),
        never_relayed(wire::stop_replica_api),
        never_relayed(wire::hosted_control_api),
        never_relayed({.key = wire::ApiKey::Envelope, .name = "Envelope"}),
    };
    for (const wire::Api& api : wire::call_apis()) {
      entries.push_back(called(api));
      if (wire::is_regents_own(api.key)) {
        entries.back().offer = Offer::None;
      }
    }
    std::map<wire::ApiKey, RouteEntry> by_key;
    for (const RouteEntry& entry : entries) {
      by_key.emplace(entry.api.key, entry);
    }
    return by_key;
  }();
  return table;
}

} // namespace

void relay_unchanged(Session& session, const Request& request, const Respond& respond) {
  session.relay(request, [respond](Result<wire::Bytes> reply) {
    if (reply) {
      respond(wire::Payload{.tail = std::make_shared<const wire::Bytes>(*std::move(reply))});
    } else {
      respond(reply.error());
    }
  });
}

void Session::ask_encoded(ModuleCall question, std::function<void(const Reply&)> then) {
  const auto resume = resumed_by(std::move(then));
  const std::size_t bytes = question.body.size();
  Call call{std::move(question)};
  const auto ticket = bytes > ModuleCall::max_bytes
                          ? Error{ErrorCode::PolicyViolation, "the request is too large; split it"}
                          : node->admission->admit(wire::ApiKey::RegentModule, bytes, call);
  if (!ticket) {
    resume({ticket.error()});
    return;
  }
  node->call(std::move(call),
             [admission = node->admission, held = *ticket, resume](const Reply& reply) {
               admission->release(held);
               resume(reply);
             });
}

void route(Session& session, const Request& request, const Respond& respond) {
  const auto entry = route_table().find(request.header.key);
  if (entry == route_table().end()) {
    relay_unchanged(session, request, respond);
  } else {
    entry->second.handle(session, request, respond);
  }
}

Service open_session(Reactor& reactor, const Node& node, const std::string& listener) {
  return [session = std::make_shared<Session>(reactor, node, listener),
          serve = node.guarded_relay.empty() ? route : route_guarded](
             const Request& request, const Respond& respond) { serve(*session, request, respond); };
}

} // namespace regent::network
