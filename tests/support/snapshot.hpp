// What a cluster has come to, in terms that do not depend on whose controller brought it there.
#pragma once

#include "messages/znodes/codecs.hpp"
#include "tests/support/recorded_cluster.hpp"

#include <map>
#include <set>
#include <string>
#include <vector>

namespace regent::test {

/// As ZooKeeper has it, without the barrier.
struct Snapshot {
  std::map<std::string, TopicId> topics;
  std::map<TopicPartition, PartitionState> partitions;
  std::set<std::string> deleting;
  /// The topics that allow unclean elections.
  std::set<std::string> unclean;
  std::optional<znodes::ReassignmentPlan> plan;

  /// Null if there is none.
  [[nodiscard]] const PartitionState* find(const TopicPartition& id) const;
};

[[nodiscard]] Snapshot take_snapshot(RecordedCluster& cluster);

/// A line for each log that its broker should not have, and that is not on record to be deleted.
/// Only Regent is held to this.
[[nodiscard]] std::vector<std::string> stray_logs(RecordedCluster& cluster,
                                                  const Snapshot& snapshot);

/// A line for each epoch that has fallen, or has stood still while what it guards changed.
[[nodiscard]] std::vector<std::string> epoch_faults(const Snapshot& before, const Snapshot& after);

[[nodiscard]] std::string describe_assignment(const Assignment& assignment);
[[nodiscard]] std::string describe_leadership(const Leadership& leadership);
[[nodiscard]] std::string describe(const PartitionState& state);

} // namespace regent::test
