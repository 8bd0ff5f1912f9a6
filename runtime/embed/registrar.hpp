// Keeps one broker registered, and knows how its registration stands.
#pragma once

#include "messages/protocols.hpp"
#include "runtime/embed/broker_host.hpp"

namespace regent::embed {

using RegistrationObserver = compat::Actor<void(RegistrationChange)>;
using RegistrarActor = store::Watcher;

/// It opens the store's sessions, and ends if the store does.
[[nodiscard]] RegistrarActor spawn_registrar(caf::actor_system& system, HostSetup setup,
                                             StoreActor store, RegistrationObserver observer);

} // namespace regent::embed
