#pragma once

#include <regent/module.hpp>
#include <regent/upkeep.hpp>

// The modules of this folder have no more than a user's module has: the public headers.
namespace regent {

/// Kafka's automatic leader balancing.
[[nodiscard]] Module leader_balancing();

struct UpkeepSettings {
  bool balance = false;
  bool rebuild = false;
  std::chrono::milliseconds rebuild_delay{0};
  std::int32_t max_lost_percentage = 0;
  /// Both are given.
  MoveLimits limits;
  std::uint64_t seed = 0;
};

/// Runs plans of moves, and makes those that drains and the switches call for.
[[nodiscard]] Module upkeep_module(const UpkeepSettings& settings);

/// Gives a broker that has come back its leaderships as soon as it is in sync.
[[nodiscard]] Module leader_returning();

/// Holds a shutdown that would take a partition below its min.insync.replicas.
[[nodiscard]] Module shutdown_guard();

} // namespace regent
