// Choosing brokers for replicas, so that replicas, leaders and racks all come out even.
#pragma once

#include <regent/cluster.hpp>
#include <regent/error.hpp>

#include <cstdint>
#include <map>
#include <set>
#include <vector>

namespace regent {

/// Replicas for `count` partitions, on distinct racks as far as there are racks. `rotation` picks
/// the broker that leads the first, and each next partition takes the next rotation. Refuses more
/// replicas than brokers, and brokers of which only some have a rack.
[[nodiscard]] Result<std::vector<BrokerList>> place_replicas(const std::vector<BrokerInfo>& brokers,
                                                             std::int32_t count,
                                                             std::int32_t replication_factor,
                                                             std::uint32_t rotation);

/// The rotation at which `leader` leads the first partition. Zero if it is not among the brokers.
[[nodiscard]] std::uint32_t rotation_of(const std::vector<BrokerInfo>& brokers, BrokerId leader);

/// New replica lists for those of a topic's `partitions` that name one of `unwanted`, each with a
/// broker in its place. The other replicas stay, though one may become the preferred leader. A
/// partition for which there are too few brokers is left out.
[[nodiscard]] std::map<PartitionId, BrokerList>
replace_replicas(const std::vector<BrokerInfo>& brokers,
                 const std::map<PartitionId, BrokerList>& partitions,
                 const std::set<BrokerId>& unwanted);

} // namespace regent
