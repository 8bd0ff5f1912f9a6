// What the handlers of requests have to work with, and the handlers that routes.cpp lists.
#pragma once

#include "messages/wire/codec.hpp"
#include "runtime/network/routes.hpp"

namespace regent::network {

struct Session : std::enable_shared_from_this<Session> {
  Session(Reactor& thread, const Node& own, const std::string& name)
      : reactor(&thread), node(&own), listener(name),
        sender(std::make_shared<Relay::Sender>(
            Relay::Sender{own.guarded_relay.empty() ? name : own.guarded_relay})),
        room_timer(thread) {}

  void relay(Request request, Client::OnReply on_reply) const {
    node->relay->forward(sender, std::move(request), std::move(on_reply));
  }

  /// A function for any thread, which has `then` called on the reactor's if the session still
  /// lives.
  template <class Value>
  [[nodiscard]] auto resumed_by(std::function<void(const Value&)> then) {
    return [thread = reactor->shared_from_this(), weak = weak_from_this(),
            then = std::move(then)](const Value& value) {
      thread->post([weak, then, value] {
        if (const auto alive = weak.lock()) {
          then(value);
        }
      });
    };
  }

  /// Asks the controller in Regent's own name. It is not called back if the session has gone.
  template <ModuleRequest Question>
  void ask(const Question& question,
           std::function<void(const Result<typename Question::Response>&)> then) {
    ask_encoded(ModuleCall::of(question), [then = std::move(then)](const Reply& reply) {
      const auto encoded = Reply(reply).to<ModuleCall>();
      then(encoded ? encoded->template to<Question>() : encoded.error());
    });
  }
  void ask_encoded(ModuleCall question, std::function<void(const Reply&)> then);

  Reactor* reactor;
  const Node* node;
  /// The one that the client came to.
  std::string listener;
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

/// Serves a request, whoever has sent it.
void route(Session& session, const Request& request, const Respond& respond);
/// Routes as much of it as its sender has a right to, and refuses the rest.
void route_guarded(Session& session, const Request& request, const Respond& respond);

void alter_credentials(Session& session, const Request& request, const Respond& respond);
/// With the same error for each user.
[[nodiscard]] Result<wire::Payload> refuse_credentials(const Request& request, ErrorCode code);

void relay_unchanged(Session& session, const Request& request, const Respond& respond);

// These answer for Regent's own node, and relay what a request asks about other resources.
void describe_configs(Session& session, const Request& request, const Respond& respond);
void alter_configs(Session& session, const Request& request, const Respond& respond);
void incremental_alter_configs(Session& session, const Request& request, const Respond& respond);

} // namespace regent::network
