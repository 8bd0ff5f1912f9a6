#pragma once

#include "messages/protocols.hpp"
#include "runtime/network/options.hpp"

namespace regent::network {

/// Puts a server's limits on calls that come by no listener. It ends when its last handle goes.
[[nodiscard]] CallHandler spawn_gate(caf::actor_system& system, CallHandler controller,
                                     CallLimits limits = {});

} // namespace regent::network
