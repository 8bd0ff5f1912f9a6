#pragma once

#include "actors/controller/term/enact.hpp"
#include "actors/modules/what_if/view.hpp"

namespace regent::survey {

/// A term of the controller's on a copy of the cluster: every commit lands without being written,
/// and nobody is told.
class Rehearsal {
public:
  /// Loads all but the topics that are being deleted, and does what a controller has yet to do.
  explicit Rehearsal(const ClusterView& view);

  /// They die together. Returns the partitions that got an unclean leader.
  PartitionSet lose(const BrokerList& brokers);

  [[nodiscard]] const ControllerContext& context() const { return term_.context; }
  /// What the state machines would not decide, with their reasons.
  [[nodiscard]] const std::vector<std::string>& refusals() const { return refusals_; }

private:
  void load(const std::string& name, const TopicView& topic);

  Sources sources_;
  std::unique_ptr<Host> host_;
  ControllerSetup setup_;
  LiveBrokers live_brokers_{setup_, *host_};
  Term term_{any_term, ControllerEpoch(), store::Version(), setup_, *host_, live_brokers_};
  std::vector<std::string> refusals_;
};

} // namespace regent::survey
