// How much one request may ask for, and one znode may list. Each is far above any real cluster's
// need, and keeps the time and the memory of one event within bounds.
#pragma once

#include <cstddef>

namespace regent {

/// In one CreateTopics or CreatePartitions.
inline constexpr std::size_t max_topics_per_request = 50'000;
/// That one such request adds, over all its topics, or that a request of another kind names.
inline constexpr std::size_t max_partitions_per_request = 500'000;
/// Of a reply. Further rows have their codes and counts, and neither a sentence nor a config.
inline constexpr std::size_t max_explained_rows = 5000;
/// In one answer to a subscriber. So one with fewer ends where a turn did.
inline constexpr std::ptrdiff_t changes_per_fetch = 4096;

/// Of a new partition, and of a target in a reassignment plan.
inline constexpr std::size_t max_replication_factor = 1024;
/// In any list of a topic's or a state's znode. A move adds its target to the replicas.
inline constexpr std::size_t max_listed_brokers = 4 * max_replication_factor;

} // namespace regent
