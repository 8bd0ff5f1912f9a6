// What plans need of a cluster's znodes, whoever controls it.
#pragma once

#include "tools/visitor.hpp"

#include <regent/upkeep.hpp>

namespace regent::tools {

struct StoredCluster {
  /// Its members, partitions and deletions.
  ClusterState state;
  BrokerList draining;
};

/// It is refused if a topic or a broker cannot be read, as a plan would then be a guess.
[[nodiscard]] Result<StoredCluster> read_stored_cluster(const Visitor& visitor);

/// Says why, unless a Regent has the role.
[[nodiscard]] Error check_regent_is_active(const Visitor& visitor);

/// Once no Regent is left to do it. Gives what there is to tell, which may be nothing.
[[nodiscard]] Result<std::string> clear_throttle(const Visitor& visitor);

} // namespace regent::tools
