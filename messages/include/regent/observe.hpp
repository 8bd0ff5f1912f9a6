// Looking at a cluster through its controller: the state now, and each change after it.
#pragma once

#include <regent/cluster.hpp>
#include <regent/error.hpp>

#include <chrono>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace regent {

enum class Role : std::uint8_t { Standby, Active, Stopped };

/// A controller's own account of what it has become.
struct RoleChange {
  Role role = Role::Standby;
  /// Of the term that begins or ends.
  ControllerEpoch epoch;
  /// Set when it will not serve this cluster: the cause, and the remedy.
  Error refusal;
};

/// Gauges as they stand, and counters since the term began.
struct Statistics {
  std::int64_t topics = 0;
  std::int64_t partitions = 0;
  std::int64_t offline_partitions = 0;
  std::int64_t under_replicated_partitions = 0;
  /// Partitions that their first replica does not lead.
  std::int64_t preferred_replica_imbalance = 0;
  std::int64_t moving_partitions = 0;
  std::int64_t topics_to_delete = 0;
  std::int64_t replicas_to_delete = 0;
  /// Of those, the ones held up by a move, by a broker that is down or by a failed disk.
  std::int64_t topics_ineligible_to_delete = 0;
  std::int64_t replicas_ineligible_to_delete = 0;

  std::int64_t events = 0;
  std::int64_t leader_elections = 0;
  std::int64_t unclean_leader_elections = 0;
  /// By the state machines. Anything but zero is a fault in Regent.
  std::int64_t refused_transitions = 0;
};

/// A znode that cannot be used until it changes.
struct SetAside {
  std::string path;
  std::string cause;
};

/// A place in one term's sequence of changes.
struct Cursor {
  ControllerEpoch epoch{-1};
  std::int64_t position = 0;

  friend bool operator==(const Cursor&, const Cursor&) = default;
};

struct ClusterState {
  BrokerId controller_id;
  /// The controller's epoch, and how many of its changes this state includes.
  Cursor cursor;
  MembershipPtr members;
  BrokerList shutting_down;
  /// By topic name and number. Partitions whose deletion has begun are left out.
  std::vector<PartitionPtr> partitions;
  std::vector<std::string> deleting;
  std::vector<SetAside> set_aside;
  Statistics statistics;
};

struct DescribeCluster {
  using Response = ClusterState;
};

struct PartitionChanged {
  PartitionPtr partition;
};

struct PartitionRemoved {
  TopicPartition partition;
};

struct MembershipChanged {
  MembershipPtr members;
};

using Change = std::variant<PartitionChanged, PartitionRemoved, MembershipChanged>;

} // namespace regent
