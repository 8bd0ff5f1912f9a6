// What the handlers of requests have to work with, and the handlers that routes.cpp lists.
#pragma once

#include "messages/wire/codec.hpp"
#include "runtime/network/routes.hpp"

namespace regent::network {

struct Session {
  Session(Reactor& reactor, const Node& own, const std::string& listener)
      : node(&own), sender(std::make_shared<Relay::Sender>(Relay::Sender{listener})),
        room_timer(reactor) {}

  void relay(Request request, Client::OnReply on_reply) const {
    node->relay->forward(sender, std::move(request), std::move(on_reply));
  }

  const Node* node;
  std::shared_ptr<Relay::Sender> sender;
  /// Runs while a call waits for admission.
  Timer room_timer;
};

template <class Message>
[[nodiscard]] Result<Message> decode_request(const Request& request) {
  const auto body = wire::request_body(Message::api, *request.payload);
  return body ? wire::decode<Message>(*body, request.header.version) : body.error();
}

template <class Message>
[[nodiscard]] Result<wire::Payload> encode_response(const wire::RequestHeader& request,
                                                    const Message& message) {
  auto body = wire::encode(message, request.version);
  if (!body) {
    return body.error();
  }
  return wire::response_payload(Message::api, request, *std::move(body));
}

void relay_unchanged(Session& session, const Request& request, const Respond& respond);

// These answer for Regent's own node, and relay what a request asks about other resources.
void describe_configs(Session& session, const Request& request, const Respond& respond);
void alter_configs(Session& session, const Request& request, const Respond& respond);
void incremental_alter_configs(Session& session, const Request& request, const Respond& respond);

} // namespace regent::network
