// The one place that knows how CAF's versions differ. Regent's actors use these forms only.
#pragma once

#include <caf/all.hpp>

#include <chrono>
#include <utility>

/// Declares a type that Regent's actors exchange. Messages never leave the process through CAF.
#define REGENT_MESSAGE(type) CAF_ALLOW_UNSAFE_MESSAGE_TYPE(type)

namespace regent::compat {

template <class Signature>
struct Handler;

template <class Out, class In>
struct Handler<Out(In)> {
  using Type = typename caf::replies_to<In>::template with<Out>;
};

template <class In>
struct Handler<void(In)> {
  using Type = caf::reacts_to<In>;
};

/// A typed actor handle, from signatures of the form `Response(Request)` or `void(Message)`.
template <class... Signatures>
using Actor = caf::typed_actor<typename Handler<Signatures>::Type...>;

template <class Self, class Handle, class Message>
void send(Self* self, const Handle& receiver, Message&& message) {
  self->send(receiver, std::forward<Message>(message));
}

/// Sends from outside any actor.
template <class Handle, class Message>
void post(const Handle& receiver, Message&& message) {
  caf::anon_send(receiver, std::forward<Message>(message));
}

template <class Self, class Handle, class Message>
void send_after(Self* self, std::chrono::milliseconds delay, const Handle& receiver,
                Message&& message) {
  self->delayed_send(receiver, delay, std::forward<Message>(message));
}

/// Sends a request. Exactly one of the two handlers runs, while `self` lives.
template <class Self, class Handle, class Message, class OnReply, class OnError>
void ask(Self* self, const Handle& receiver, Message&& message, OnReply on_reply,
         OnError on_error) {
  self->request(receiver, caf::infinite, std::forward<Message>(message))
      .then(std::move(on_reply), std::move(on_error));
}

/// The same, with a time limit.
template <class Self, class Handle, class Message, class OnReply, class OnError>
void ask(Self* self, std::chrono::milliseconds limit, const Handle& receiver, Message&& message,
         OnReply on_reply, OnError on_error) {
  self->request(receiver, limit, std::forward<Message>(message))
      .then(std::move(on_reply), std::move(on_error));
}

[[nodiscard]] inline std::string describe(caf::actor_system& system, const caf::error& error) {
  return system.render(error);
}

} // namespace regent::compat
