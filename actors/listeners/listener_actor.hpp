#pragma once

#include "actors/listeners/listeners.hpp"
#include "messages/protocols.hpp"

namespace regent {

/// Time to poll the znodes that have no watch.
struct PollNodes {};

} // namespace regent

REGENT_MESSAGE(regent::WatchNodes)
REGENT_MESSAGE(regent::PollNodes)

namespace regent {

using PathListenerActor = compat::Actor<void(store::WatchFired), void(PollNodes)>;
using NodeListenerActor = compat::Actor<void(store::WatchFired), void(WatchNodes), void(PollNodes)>;

struct ListenerWiring {
  StoreActor store;
  EventSink controller;
  TermId term;
};

/// A listener serves one session, and falls silent when that ends.
[[nodiscard]] PathListenerActor spawn_listener(caf::actor_system& system, PathListenerSpec spec,
                                               ListenerWiring wiring);
[[nodiscard]] NodeListenerActor spawn_listener(caf::actor_system& system, NodeListenerSpec spec,
                                               ListenerWiring wiring);

} // namespace regent
