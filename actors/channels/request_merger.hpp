#pragma once

#include <regent/control.hpp>

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace regent {

/// A broker passes over an entry whose leader is not among the members that it knows.
[[nodiscard]] inline bool can_follow(const PartitionState& partition, const Membership& members) {
  return members.find(partition.leadership.leader) != nullptr;
}

/// Folds later requests into one unsent request, at a cost that follows the entries added. It keeps
/// an index of that request, so it serves no other.
class RequestMerger {
public:
  /// False, with `target` as it was, where a broker could tell one request from the two.
  [[nodiscard]] bool merge(ControlRequest& target, const ControlRequest& later);

private:
  struct Topic {
    TopicId id;
    /// Where each partition's entry is.
    absl::flat_hash_map<PartitionId::Value, std::size_t> places;
  };

  bool absorb(LeaderAndIsr& target, const LeaderAndIsr& later);
  bool absorb(UpdateMetadata& target, const UpdateMetadata& later);

  /// The place of the partition's entry. One that has none yet is given `next`.
  std::size_t claim(const PartitionState& partition, std::size_t next);
  [[nodiscard]] const std::size_t* find(const PartitionState& partition) const;
  [[nodiscard]] bool changes_topic_id(const PartitionState& partition) const;

  absl::flat_hash_map<std::string, Topic> topics_;
  /// The target's own copy of its partitions, made at the first merge. Until then it shares them.
  std::shared_ptr<UpdateMetadata::Partitions> own_;
};

} // namespace regent
