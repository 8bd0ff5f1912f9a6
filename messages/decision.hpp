// A decision on its way from a rule, through the two state machines, to the store and the brokers.
#pragma once

#include <regent/events.hpp>

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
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

struct PartitionStep {
  PartitionStatus to = PartitionStatus::OnlinePartition;
  Election election = Election::None;
};

struct ReplicaStep {
  BrokerId broker;
  ReplicaStatus to = ReplicaStatus::OnlineReplica;

  friend bool operator==(ReplicaStep, ReplicaStep) = default;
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
  /// Where a partition without data would go if it had to leave its broker.
  BrokerId refuge = no_leader;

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
  bool chosen_by_policy = false;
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

using Transition = std::variant<PartitionTransition, ReplicaTransition>;

/// At most one change for each partition.
struct Decision {
  std::vector<PartitionChange> changes;
  /// How often the leader policy failed, and how it did the last time.
  std::int64_t policy_faults = 0;
  std::string policy_fault;
  /// Asks the state machines for `transitions`, each with the index of its change.
  bool traced = false;
  std::vector<std::pair<std::size_t, Transition>> transitions;
};

} // namespace regent
