// Replicas that a move has dropped, and whose data is yet to be deleted. Each is recorded in the
// commit that drops it, so neither a failover nor the broker's absence leaves its data behind.
// One that outlives its topic is an orphan, and goes before its broker serves that name again.
#pragma once

#include "actors/controller/term/term.hpp"

#include <string>
#include <vector>

namespace regent {

[[nodiscard]] std::string stray_path(const TopicPartition& partition, BrokerId broker);
[[nodiscard]] bool needs_stray_record(const ControllerContext& context,
                                      const TopicPartition& partition, BrokerId broker);
/// Enters in the context the strays of a change that has landed.
void note_strays(ControllerContext& context, const PartitionChange& change);

Task<> load_strays(Term& term);
/// Orders a broker that has come, or has a new controller, to delete its strays.
Task<> chase_strays(Term& term, BrokerId broker);
Task<> chase_all_strays(Term& term);
Task<> clear_strays(Term& term, BrokerId broker, std::vector<TopicPartition> partitions);

} // namespace regent
