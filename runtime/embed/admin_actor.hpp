// The actors behind the admin interface. They use no threads, and run under any scheduler.
#pragma once

#include "runtime/embed/controller_client.hpp"

#include <regent/admin.hpp>

namespace regent {

using WholeAdmin = AdminActor::extend_with<ModuleCaller>;

/// It owns the client. Given an Error instead, it answers every request with that.
[[nodiscard]] WholeAdmin spawn_admin(caf::actor_system& system, Result<ControllerClient> client);

/// Feeds the subscriber until either of the two actors ends, or it is sent an exit message.
[[nodiscard]] caf::actor spawn_feed(caf::actor_system& system, AdminActor admin,
                                    Subscriber subscriber);

} // namespace regent
