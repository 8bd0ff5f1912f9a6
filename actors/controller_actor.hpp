#pragma once

#include "actors/controller/setup.hpp"
#include "messages/protocols.hpp"

namespace regent {

/// Starts a controller, which opens a session and stands for election by itself. It owns `store`.
/// Stop ends it in good order; an exit message ends it as a crash would, with all its actors.
[[nodiscard]] ControllerActor spawn_controller(caf::actor_system& system, ControllerSetup setup,
                                               StoreActor store, LinkFactory links);

} // namespace regent
