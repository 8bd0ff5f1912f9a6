// The best that any plan can do, as a flow of the least cost. It shares nothing with the planner.
#pragma once

#include <regent/observe.hpp>

#include <cstdint>

namespace regent::test {

/// In the order of their weight. The first three are sums of squares, so less is more even.
struct Score {
  /// Of each partition's replicas in each rack.
  std::int64_t racks = 0;
  /// Of each topic's replicas on each broker.
  std::int64_t topics = 0;
  std::int64_t brokers = 0;
  std::int64_t copies = 0;
};

/// For a small cluster whose brokers are all up.
[[nodiscard]] Score best_score(const ClusterState& cluster);
[[nodiscard]] Score score_of(const ClusterState& before, const ClusterState& after);

} // namespace regent::test
