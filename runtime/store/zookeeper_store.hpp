#pragma once

#include "messages/protocols.hpp"
#include "messages/pulse.hpp"
#include "runtime/security/security.hpp"
#include "runtime/store/zookeeper_address.hpp"

#include <spdlog/logger.h>

#include <chrono>
#include <functional>
#include <memory>
#include <string>

namespace regent {

struct ZooKeeperStoreOptions {
  /// HOSTS[/CHROOT], as in Kafka's zookeeper.connect.
  std::string address;
  /// What to ask for. The server's bounds apply.
  std::chrono::milliseconds session_timeout{18'000};
  /// Null for no log.
  std::shared_ptr<spdlog::logger> logger;
  /// Optional. A session ends once this has been silent for the session's timeout, and 10 s at
  /// least: a client that is stuck must not keep its ephemerals.
  std::shared_ptr<Pulse> owner{};
  /// Optional. Called on a session's thread, every few seconds at least while the server answers.
  std::function<void()> on_heard{};
  security::ZooKeeperAccess access{};
  /// Where it sets ACLs, no session opens while others than the brokers may write below /regent.
  bool trusts_own_znodes = false;
};

/// One client of a ZooKeeper ensemble. It has no session until it is sent OpenSession, and requests
/// sent behind that wait for the session. OpenSession gets a CAF error only if the address does not
/// pass parse_zookeeper_address, or if the session is closed before it has opened.
///
/// Each session runs on a thread of its own, for which the actor system waits when it ends.
[[nodiscard]] StoreActor spawn_zookeeper_store(caf::actor_system& system,
                                               ZooKeeperStoreOptions options);

} // namespace regent
