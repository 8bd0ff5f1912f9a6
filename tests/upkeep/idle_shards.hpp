#pragma once

#include <regent/shards.hpp>

namespace regent::test {

/// Its followers never catch up.
inline ShardActorWith<>::behavior_type idle(int /*unused*/) {
  return {[](const Lead&) {}, [](Follow) { return Done{}; }, [](CatchUp) {},
          [](StopShard) { return Done{}; }};
}

inline Shards idle_shards() {
  return shards(
      "jobs", [](caf::actor_system& system, const ShardContext&) { return system.spawn(idle, 0); });
}

} // namespace regent::test
