#pragma once

#include "actors/controller/context.hpp"
#include "actors/state_machines/status_table.hpp"
#include "messages/decision.hpp"

#include <absl/container/inlined_vector.h>

#include <deque>
#include <vector>

namespace regent {

[[nodiscard]] bool is_valid_transition(ReplicaStatus from, ReplicaStatus to);

/// Owns each replica's status, takes offline replicas out of the ISR, and says what each replica's
/// broker is to be told.
class ReplicaStateMachine {
public:
  /// Takes each change through its replica steps, or refuses it. Nothing counts until `confirm`.
  void plan(const ControllerContext& context, Decision& decision);
  /// `landed` has an entry for each change of the oldest plan that is not confirmed yet.
  void confirm(const std::vector<bool>& landed);
  /// For partitions that have gone from the store, whatever their replicas' status.
  void forget(const PartitionKeys& keys);

  [[nodiscard]] ReplicaStatus status(PartitionKey key, BrokerId broker) const;

private:
  /// The last step that each existing replica of a partition took.
  using Replicas = absl::InlinedVector<ReplicaStep, 3>;

  struct Planned {
    std::size_t change;
    PartitionKey key;
    Replicas replicas;
  };

  StatusTable<Replicas> statuses_;
  std::deque<std::vector<Planned>> plans_;
};

} // namespace regent
