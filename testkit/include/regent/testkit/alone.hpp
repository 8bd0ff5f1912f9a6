// One of the controller's actors by itself: a listener, a channel or a state machine.
#pragma once

#include <regent/policy.hpp>
#include <regent/testkit/cluster.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace regent::testkit {

/// Stands where a controller would, and starts each of the real actors when it is first asked for.
/// They reach the store and the brokers through the cluster's network as the probe's node, so every
/// fault in nodes and messages applies. What they tell the probe is among Cluster::events(), and is
/// never held.
///
/// It must not outlive the cluster, and serves for one life of its node and one session.
class Probe {
public:
  /// Adds a node, whose id must be free. It settles the cluster.
  Probe(Cluster& cluster, Node node);
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  ~Probe();

  // Listeners.

  /// These send event::ZnodeChange at first, and after each change or several.
  void listen_to_data(const std::string& path);
  void listen_to_children(const std::string& path);
  /// This sends event::PartitionModifications with those of the znodes that have changed.
  void listen_to_modifications(const std::vector<std::string>& paths);

  // Channels.

  /// The broker's channel opens at the first request, for the registration that it then has, and
  /// sets the header's broker epoch. Throws Failure if the broker is not registered.
  void send(Node broker, ControlRequest request);

  // State machines. Each remembers the statuses, which begin as non-existent, and takes the brokers
  // that are registered for live. Nothing is stored or sent. These settle the cluster.

  template <class Transition>
  struct Outcome {
    /// Absent if it was refused, or if no leader was found.
    std::optional<Transition> transition;
    /// With the leader and the ISR that the machine has chosen. The epochs are as they were given.
    PartitionState state;
    /// Why the machine does not allow it. Empty if it does.
    std::string refusal;
  };

  /// The policy, if there is one, sees no records.
  Outcome<PartitionTransition> change_partition(const PartitionState& state, PartitionStatus to,
                                                Election election = Election::None,
                                                LeaderPolicy policy = {});
  Outcome<ReplicaTransition> change_replica(const PartitionState& state, Node broker,
                                            ReplicaStatus to);

private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

} // namespace regent::testkit
