// Keeps one broker registered, and knows how its registration stands.
#pragma once

#include "messages/protocols.hpp"
#include "runtime/embed/broker_host.hpp"

namespace regent::embed {

/// With a cause, ends the registration. Without, lets it be made again.
struct Withdraw {
  std::string cause;
};

} // namespace regent::embed

REGENT_MESSAGE(regent::embed::Withdraw)

namespace regent::embed {

using RegistrationObserver = compat::Actor<void(RegistrationChange)>;
using RegistrarActor = compat::Actor<void(Withdraw)>;

/// It opens the store's sessions, and ends if the store does.
[[nodiscard]] RegistrarActor spawn_registrar(caf::actor_system& system, HostSetup setup,
                                             StoreActor store, RegistrationObserver observer);

} // namespace regent::embed
