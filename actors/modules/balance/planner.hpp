#pragma once

#include <regent/upkeep.hpp>

namespace regent::upkeep {

/// Makes the replicas of `gone` anew. Unlike a drain it is never refused: it does what it can.
[[nodiscard]] MovePlan plan_rebuild(const ClusterState& cluster, const BrokerList& gone,
                                    const BrokerList& closed);

} // namespace regent::upkeep
