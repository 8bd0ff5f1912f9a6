#pragma once

#include "actors/state_machines/partition_state_machine.hpp"
#include "actors/state_machines/replica_state_machine.hpp"
#include "tools/survey/view.hpp"

namespace regent::survey {

/// A controller's context and state machines, in which every decision lands and nobody is told.
class Rehearsal {
public:
  /// Loads all but the topics that are being deleted, and does what a controller has yet to do.
  explicit Rehearsal(const ClusterView& view);

  /// They die together. Returns the partitions that got an unclean leader.
  PartitionSet lose(const BrokerList& brokers);

  [[nodiscard]] const ControllerContext& context() const { return context_; }
  /// What the rules would not decide, with their reasons.
  [[nodiscard]] const std::vector<std::string>& refusals() const { return refusals_; }

private:
  using Rule = std::function<void(const ControllerContext&, PartitionChange&)>;

  void load(const std::string& name, const TopicView& topic);
  PartitionSet enact(const PartitionKeys& keys, const Rule& rule);
  [[nodiscard]] bool allows_unclean_election(const std::string& topic) const;

  const ClusterView* view_;
  ControllerContext context_;
  PartitionStateMachine partitions_;
  ReplicaStateMachine replicas_;
  std::vector<std::string> refusals_;
};

} // namespace regent::survey
