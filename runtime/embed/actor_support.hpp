// What the embedding's actors share: a way to spawn one from a class, and answers that always come.
#pragma once

#include <regent/caf_compat.hpp>

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <utility>

namespace regent::embed {

template <class State>
struct Slot {
  std::optional<State> value;
};

/// Spawns an actor whose state is `State(self, args...)`, and whose behaviour is its `behavior()`.
template <class Handle, class State, class... Args>
[[nodiscard]] Handle spawn_state(caf::actor_system& system, Args... args) {
  using Self = typename Handle::template stateful_pointer<Slot<State>>;
  // They are not captured: spawning with no argument, CAF 0.17 dereferences a null pointer.
  const auto start = [](Self self, const Args&... given) -> typename Handle::behavior_type {
    return compat::state(self).value.emplace(self, given...).behavior();
  };
  return system.spawn(start, std::move(args)...);
}

/// The same for an actor that must be a plain caf::event_based_actor.
template <class State, class... Args>
[[nodiscard]] caf::actor spawn_untyped(caf::actor_system& system, Args... args) {
  const auto start = [](caf::stateful_actor<Slot<State>>* self, const Args&... given) {
    return compat::state(self).value.emplace(self, given...).behavior();
  };
  return system.spawn(start, std::move(args)...);
}

/// A caller's time limit, cut to what the wire and the clock's arithmetic can hold.
[[nodiscard]] inline std::chrono::milliseconds bounded(std::chrono::milliseconds limit) {
  return std::clamp<std::chrono::milliseconds>(limit, {}, std::chrono::days{20});
}

/// Ends `self` when `other` ends, for whatever reason.
template <class Self, class Handle>
void end_with(Self* self, const Handle& other) {
  compat::monitor(self, other, [self](const caf::down_msg& down) { self->quit(down.reason); });
}

/// The answer to the request in hand. If the last copy goes unanswered, as when the actor ends, the
/// caller gets a CAF error and is not left waiting.
template <class T>
class Answer {
public:
  template <class Self>
  explicit Answer(Self* self)
      : pending_(std::make_shared<Pending>(self->template make_response_promise<T>())) {}

  /// What the handler returns.
  [[nodiscard]] caf::typed_response_promise<T> later() const { return pending_->promise; }

  void operator()(T value) const {
    if (pending_->promise.pending()) {
      pending_->promise.deliver(std::move(value));
    }
  }

private:
  struct Pending {
    explicit Pending(caf::typed_response_promise<T> made) : promise(std::move(made)) {}
    Pending(const Pending&) = delete;
    Pending& operator=(const Pending&) = delete;
    ~Pending() {
      if (promise.pending()) {
        promise.deliver(caf::make_error(caf::sec::request_receiver_down));
      }
    }

    caf::typed_response_promise<T> promise;
  };

  std::shared_ptr<Pending> pending_;
};

/// Answers the request in hand with what `receiver` answers to `message`.
template <class T, class Self, class Handle, class Message>
void relay(Self* self, const Handle& receiver, Message&& message, const Answer<T>& answer) {
  compat::ask(
      self, receiver, std::forward<Message>(message),
      [answer](T& reply) { answer(std::move(reply)); }, [](const caf::error&) {});
}

} // namespace regent::embed
