// A decision on its way from a rule, through the two state machines, to the store and the brokers.
#pragma once

#include <regent/cluster.hpp>

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace regent {

/// Stands for a topic within one term. A topic that is made again gets another.
using TopicKey = Strong<struct TopicKeyTag, std::uint32_t>;

struct PartitionKey {
  TopicKey topic;
  PartitionId partition;

  friend auto operator<=>(PartitionKey, PartitionKey) = default;

  template <class Hash>
  friend Hash AbslHashValue(Hash hash, PartitionKey key) { // NOLINT(*-identifier-naming)
    return Hash::combine(std::move(hash), key.topic.value(), key.partition.value());
  }
};

using PartitionKeys = std::vector<PartitionKey>;

enum class PartitionStatus : std::uint8_t {
  NonExistentPartition,
  NewPartition,
  OnlinePartition,
  OfflinePartition,
};

enum class ReplicaStatus : std::uint8_t {
  NonExistentReplica,
  NewReplica,
  OnlineReplica,
  OfflineReplica,
  ReplicaDeletionStarted,
  ReplicaDeletionSuccessful,
  ReplicaDeletionIneligible,
};

/// How a partition that goes online gets its leader.
enum class Election : std::uint8_t {
  /// It has one already.
  None,
  /// It has never had one: the first live replica.
  Initial,
  Offline,
  /// As Offline, but any live replica will do if none in the ISR is.
  OfflineOrUnclean,
  Reassign,
  Preferred,
  ControlledShutdown,
};

struct PartitionStep {
  PartitionStatus to = PartitionStatus::OnlinePartition;
  Election election = Election::None;
};

struct ReplicaStep {
  BrokerId broker;
  ReplicaStatus to = ReplicaStatus::OnlineReplica;
};

/// What one broker is to be told about its replica.
struct Order {
  enum class Kind : std::uint8_t { Serve, ServeNew, Stop, DeleteReplica, DeleteTopic };

  BrokerId broker;
  Kind kind = Kind::Serve;
};

/// At most one order for each broker.
class Orders {
public:
  /// Replaces the broker's earlier order, except that a new replica stays new.
  void give(BrokerId broker, Order::Kind kind);

  [[nodiscard]] bool has(BrokerId broker) const;
  [[nodiscard]] bool empty() const { return orders_.empty(); }
  [[nodiscard]] auto begin() const { return orders_.begin(); }
  [[nodiscard]] auto end() const { return orders_.end(); }

private:
  absl::InlinedVector<Order, 4> orders_;
};

/// All that one event does to one partition, so that the partition is written once.
struct PartitionChange {
  PartitionChange(PartitionKey partition, PartitionPtr state)
      : key(partition), before(std::move(state)), after(*before) {}

  PartitionKey key;
  PartitionPtr before;
  /// The draft: a rule edits the assignment, and the state machines the leader and the ISR.
  PartitionState after;
  /// Whether the topic's config lets a replica outside the ISR lead.
  bool unclean_allowed = false;

  // Set by the rule.
  absl::InlinedVector<PartitionStep, 2> partition_steps;
  absl::InlinedVector<ReplicaStep, 4> replica_steps;
  /// Make the replicas take notice although neither leader nor ISR changes.
  bool raise_epoch = false;
  /// The leader asked for this ISR, so its epoch stays.
  bool proposed_by_leader = false;

  // Set by the state machines.
  Orders orders;
  bool elected_unclean = false;
  /// Why none of this change may happen. Empty if it may.
  std::string refusal;

  void step(PartitionStatus to, Election election = Election::None) {
    partition_steps.push_back({to, election});
  }
  void step(BrokerId broker, ReplicaStatus to) { replica_steps.push_back({broker, to}); }

  [[nodiscard]] bool has_steps() const {
    return !partition_steps.empty() || !replica_steps.empty();
  }
};

/// At most one change for each partition.
struct Decision {
  std::vector<PartitionChange> changes;
};

} // namespace regent
