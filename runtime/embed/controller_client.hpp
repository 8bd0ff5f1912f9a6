// The way to whichever controller is active.
#pragma once

#include "messages/protocols.hpp"
#include "messages/znodes/codecs.hpp"

#include <chrono>
#include <functional>

namespace regent {

/// Gives a way to the controller that /controller names, or says why there is none. Called from any
/// actor. The caller has one call outstanding on each handle, and when done only lets go of it: so
/// the controller's own handle will do.
using ControllerDialer =
    std::function<Result<CallHandler>(caf::actor_system&, const znodes::Controller&)>;

/// A call that is tried until `limit` has passed, and then answered with RequestTimedOut.
///
/// Creation, growth, deletion and the cancelling of a move do not bear repeating. They wait for a
/// controller that answers and are sent once; if it is lost meanwhile, the answer is
/// NetworkException, and they may or may not have taken effect.
struct RoutedCall {
  Calls::Request request;
  std::chrono::milliseconds limit{0};
};

} // namespace regent

REGENT_MESSAGE(regent::RoutedCall)

namespace regent {

using ControllerClient = compat::Actor<Reply(RoutedCall)>;

struct ClientSetup {
  StoreActor store;
  /// The client opens the store's sessions and ends the store. Otherwise it only reads.
  bool owns_store = false;
  ControllerDialer dial;
};

/// While it has no call in hand it reads nothing and sets no timer.
[[nodiscard]] ControllerClient spawn_controller_client(caf::actor_system& system,
                                                       ClientSetup setup);

} // namespace regent
