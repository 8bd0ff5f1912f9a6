#pragma once

#include "actors/controller/setup.hpp"
#include "messages/protocols.hpp"
#include "messages/pulse.hpp"

namespace regent {

/// Both are optional.
struct Supervision {
  /// Beats each second, unless the controller or one of its state machines is stuck.
  std::shared_ptr<Pulse> pulse;
  /// Makes a store in place of one that has died. Without it, the controller stops.
  std::function<StoreActor()> replace_store;
};

/// Starts a controller, which opens a session and stands for election by itself. It owns `store`.
/// Stop ends it in good order; an exit message ends it as a crash would, with all its actors.
[[nodiscard]] ControllerActor spawn_controller(caf::actor_system& system, ControllerSetup setup,
                                               StoreActor store, LinkFactory links,
                                               Supervision supervision = {});

} // namespace regent
