#pragma once

#include "actors/controller/context.hpp"
#include "actors/state_machines/status_table.hpp"
#include "messages/decision.hpp"

#include <deque>
#include <vector>

namespace regent {

[[nodiscard]] bool is_valid_transition(PartitionStatus from, PartitionStatus to);

/// Owns each partition's status, and elects a leader for each that goes online.
class PartitionStateMachine {
public:
  /// Takes each change through its partition steps, or refuses it. A partition for which no leader
  /// can be found stays as it is. Nothing counts until `confirm`.
  void plan(const ControllerContext& context, Decision& decision);
  /// `landed` has an entry for each change of the oldest plan that is not confirmed yet.
  void confirm(const std::vector<bool>& landed);
  /// For partitions that have gone from the store, whatever their status.
  void forget(const PartitionKeys& keys);

  [[nodiscard]] PartitionStatus status(PartitionKey key) const;

private:
  struct Planned {
    std::size_t change;
    PartitionKey key;
    PartitionStatus status;
  };

  StatusTable<PartitionStatus> statuses_;
  std::deque<std::vector<Planned>> plans_;
};

} // namespace regent
