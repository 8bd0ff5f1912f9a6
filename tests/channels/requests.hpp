// Short ways to write control requests.
#pragma once

#include <regent/control.hpp>

#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace regent::test {

inline MembershipPtr members_of(const std::vector<int>& ids) {
  Membership members;
  for (const int id : ids) {
    members.brokers.push_back({.id = BrokerId(id)});
  }
  return std::make_shared<const Membership>(std::move(members));
}

inline PartitionPtr state_of(std::string topic, int partition, int epoch = 0, int leader = 1,
                             int topic_id = 1) {
  return std::make_shared<const PartitionState>(PartitionState{
      .id = {std::move(topic), PartitionId(partition)},
      .topic_id = {{static_cast<std::uint8_t>(topic_id),
                    static_cast<std::uint8_t>(topic_id / 256)}},
      .leadership = {.leader = BrokerId(leader), .leader_epoch = LeaderEpoch(epoch)}});
}

inline UpdateMetadata update(std::vector<PartitionPtr> changed,
                             MembershipPtr members = members_of({1, 2}),
                             std::vector<PartitionPtr> deleted = {}) {
  return {.partitions = std::make_shared<const UpdateMetadata::Partitions>(
              UpdateMetadata::Partitions{std::move(changed), std::move(deleted)}),
          .members = std::move(members)};
}

inline LeaderAndIsr role(PartitionPtr partition, bool is_new = false,
                         MembershipPtr members = members_of({1, 2})) {
  return {.partitions = {{std::move(partition), is_new}}, .members = std::move(members)};
}

inline StopReplica stop(PartitionPtr partition, StopReplica::Mode mode = StopReplica::Mode::Keep) {
  return {.partitions = {{std::move(partition), mode}}};
}

} // namespace regent::test
