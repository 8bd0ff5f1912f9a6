// The broker's actor that runs a user's shards. It has no threads, and no clock but its system's.
#pragma once

#include "messages/protocols.hpp"
#include "runtime/shards/directory.hpp"
#include "runtime/shards/letter.hpp"

#include <spdlog/logger.h>

namespace regent::shard {

struct NodeSetup {
  std::vector<Shards> shards;
  std::chrono::milliseconds handover_timeout = default_handover_timeout;
  /// Its host's. The node only reads.
  StoreActor store;
  std::shared_ptr<Directory> directory;
  Dialer dial;
  std::shared_ptr<spdlog::logger> log;
};

/// Has the leaderships moved, stops every shard and exits, all within two handover timeouts.
struct Leave {};

/// What is wrong with the shards and the timeout, if anything.
[[nodiscard]] Error check(const NodeSetup& setup);

/// Besides a broker's messages it takes Mail and Leave.
[[nodiscard]] BrokerActor spawn_node(caf::actor_system& system, NodeSetup setup,
                                     BrokerContext context);

} // namespace regent::shard

REGENT_MESSAGE(regent::shard::Leave)
