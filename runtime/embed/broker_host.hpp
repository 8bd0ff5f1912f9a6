// Runs a user's actor as a broker. There are no threads here and no clock but the actor system's,
// so it runs under the deterministic scheduler as it does in production.
#pragma once

#include "messages/protocols.hpp"
#include "runtime/embed/controller_client.hpp"

#include <regent/broker.hpp>

#include <spdlog/logger.h>

#include <chrono>
#include <functional>
#include <memory>

namespace regent {

struct HostSetup {
  /// As it is registered. The epoch is not used.
  BrokerInfo broker;
  /// The store's. The registration is confirmed three times in each.
  std::chrono::milliseconds session_timeout{18'000};
  ControllerDialer dial;
  /// Never null.
  std::shared_ptr<spdlog::logger> log;
  /// The time of day, for the registration's znode.
  std::function<znodes::Timestamp()> now;
  /// Optional. Called on the host's actor as it ends, before the registration does.
  std::function<void()> on_end;
  /// As in EmbeddedBrokerOptions.
  std::optional<std::chrono::milliseconds> unresponsive_limit;
};

/// An exit message to either actor ends both, and the store with its session.
struct HostedBroker {
  /// The host, as a controller sees it.
  BrokerLink host;
  BrokerActor actor;
};

/// Spawns a host, which owns `store`, and then calls `factory` on this thread.
[[nodiscard]] HostedBroker spawn_broker(caf::actor_system& system, HostSetup setup,
                                        StoreActor store, const BrokerFactory& factory);

/// What a LinkFactory returns for a host in this process: a link that its caller may end. With a
/// null `host`, or one that has ended, it answers with errors.
[[nodiscard]] BrokerLink spawn_local_link(caf::actor_system& system, BrokerLink host);

} // namespace regent
