// The events that the controller keeps to itself, and the envelope in which all events travel.
#pragma once

#include "messages/calls.hpp"
#include "messages/decision.hpp"
#include "messages/store.hpp"

#include <regent/events.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace regent {

/// Counts one controller's terms, from one.
using TermId = Strong<struct TermTag, std::int64_t>;
inline constexpr TermId any_term{0};
using TimerId = Strong<struct TimerTag, std::int64_t>;

namespace event {

/// A broker has told its config, or has failed to in good time.
struct BrokerProbed {
  BrokerId broker;
  BrokerEpoch epoch;
  std::optional<ConfigMap> config;
  /// It took no connection. A broker registers before it opens its port.
  bool unreachable = false;
};
/// One of the controller's own actors has died.
struct ActorFailed {
  static constexpr auto controller_state = ControllerState::ControllerChange;
  std::string cause;
};
/// The next slice of a standby's reading ahead. Only the latest series goes on.
struct Preload {
  std::uint64_t series = 0;
};
/// The next slice of long work.
struct Step {};
/// A caller has waited as long as it wanted to.
struct CallTimeout {
  std::uint64_t waiter = 0;
};
/// A Call, with the way back to its sender.
struct Request {
  Calls::Request request;
  std::function<void(Reply)> reply;
};

} // namespace event

struct Event {
  ControllerEvent body = event::ControllerChange{};
  /// An event of a term that has ended is dropped.
  TermId term = any_term;
  /// The one module that it is for. If empty, it is for all that handle its kind.
  std::string module;
  /// Set by a timer. The event is dropped if that has been started again since.
  TimerId timer;
};

/// How the test kit sees inside a controller. It is called on the controller's actor.
struct EventTap {
  /// An event has arrived. True keeps it out of the queue, for the kit to send again.
  std::function<bool(Event&)> intercept;
  /// Its turn has come, or it has joined the turn of the one before. Not for one that is dropped.
  std::function<void(const Event&)> taken;
  /// A transition has been committed.
  std::function<void(Transition)> transitioned;
  /// A module handles events of this kind in the term that is beginning.
  std::function<void(const ControllerEvent::Kind&)> declared;
};

} // namespace regent
