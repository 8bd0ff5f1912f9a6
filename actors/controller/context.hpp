// What the controller knows for the length of one term. All that it says of the store is committed.
#pragma once

#include "actors/controller/child_counts.hpp"
#include "actors/controller/partition_table.hpp"
#include "messages/decision.hpp"
#include "messages/settings.hpp"
#include "messages/store.hpp"
#include "messages/znodes/codecs.hpp"

#include <regent/observe.hpp>
#include <regent/policy.hpp>

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace regent {

using PartitionSet = absl::btree_set<PartitionKey>;

/// The members of `set` that belong to `topic`.
[[nodiscard]] PartitionKeys keys_of(const PartitionSet& set, TopicKey topic);

[[nodiscard]] inline store::Version state_version(const Leadership& leadership) {
  return store::Version{leadership.partition_epoch.value()};
}

struct Partition {
  PartitionPtr state;
  /// Whether partitions/P, the parent of the state znode, exists.
  bool has_node = false;
  /// Its state znode cannot be used, so nothing is decided for it.
  bool set_aside = false;
  /// The next leader epoch must exceed this: brokers would ignore an outside edit, or the leader
  /// has registered anew.
  std::optional<LeaderEpoch> epoch_floor;
};

struct Deletion {
  enum class Phase : std::uint8_t { WaitingForMoves, Queued, Started };
  /// The replicas that one broker has yet to delete, and whether it is being asked to.
  using Share = absl::btree_map<PartitionId, bool>;

  Phase phase = Phase::Queued;
  /// Of the announcement that told the brokers to forget the topic.
  std::uint64_t wave = 0;
  std::map<BrokerId, Share> shares;
  /// How many of those are not being asked for.
  std::int64_t ineligible = 0;
};

struct Topic {
  TopicKey key;
  std::string name;
  TopicId id;
  store::Zxid created;
  store::Version version;
  /// Whether `partitions`, the parent of the partitions' znodes, exists.
  bool has_partitions_node = false;
  /// Its znode cannot be used, so its assignment is frozen. Leaders are still elected.
  bool set_aside = false;
  /// False while it is being loaded, and after an outside edit, which counts only in a later term.
  bool matches_znode = false;
  PartitionTable<Partition> partitions;
  /// Those of them that are not usable are not among `partitions`, so no rule meets them.
  znodes::OddPartitions odd;
  std::optional<Deletion> deletion;

  /// Past the point from which it is no longer served.
  [[nodiscard]] bool being_deleted() const {
    return deletion && deletion->phase != Deletion::Phase::WaitingForMoves;
  }
  [[nodiscard]] PartitionKeys keys() const;
  /// A partition that is not usable has an empty assignment here, which keeps its number taken.
  [[nodiscard]] znodes::Topic znode() const;
  [[nodiscard]] znodes::AssignmentViews assignments() const;
};

/// A module's leader policy with a snapshot of all that it looks at. Empty if there is none.
struct LeaderChooser {
  std::string module;
  LeaderPolicy choose;
  std::shared_ptr<const Records> records;

  explicit operator bool() const { return records != nullptr; }
};

class ControllerContext {
public:
  BrokerId id;
  ControllerEpoch epoch;
  /// Of /controller_epoch: the fence on every write.
  store::Version epoch_version;
  Settings settings;
  LeaderChooser leader_policy;

  MembershipPtr members = std::make_shared<Membership>();
  std::set<BrokerId> shutting_down;
  /// Those that are to get no replica, each with a module that says so.
  std::multimap<BrokerId, std::string> closed;
  std::map<BrokerId, PartitionSet> on_failed_disk;
  /// Every id that a Regent has shown to the brokers. None of them can hold a replica.
  std::set<BrokerId> regent_ids;

  /// Partitions to look at in a later step.
  PartitionSet backlog;
  /// States that were taken from the mirror, and have yet to be read.
  PartitionKeys unread_states;
  ListedChildren topic_list;
  ListedChildren marker_list;
  /// As it would be, had nobody else removed a topic in this term.
  RemovalStamp topic_removals;
  /// Marked topics, while it is not known whether deletion is enabled. An earlier controller may
  /// have erased their states, and new ones would begin at epoch 0 under the same topic id.
  std::set<std::string> perhaps_deleted;
  /// Topics whose deletion may be able to go on.
  absl::btree_set<TopicKey> deletions_due;
  /// Moved replicas whose brokers have not yet confirmed that the data is gone.
  std::map<BrokerId, std::set<TopicPartition>> strays;
  /// Znodes that are set aside, and without which some of them cannot be judged.
  std::set<std::string> strays_wait_for;
  /// Those of them whose topic has gone since. The broker serves no new partition of that name.
  std::set<std::pair<BrokerId, TopicPartition>> orphans;

  /// The context keeps the gauges of topics and partitions itself.
  Statistics statistics;
  std::int64_t module_faults = 0;

  [[nodiscard]] ProtocolVersion protocol() const {
    return settings.protocol.value_or(oldest_protocol);
  }

  [[nodiscard]] bool is_registered(BrokerId broker) const {
    return members->find(broker) != nullptr;
  }
  [[nodiscard]] bool has_orphan(BrokerId broker, PartitionKey key) const {
    return !orphans.empty() && orphans.contains({broker, {at(key.topic).name, key.partition}});
  }
  /// Able to hold the replica, though perhaps shutting down.
  [[nodiscard]] bool is_serving(BrokerId broker, PartitionKey key) const;
  /// Able to take on the replica's leadership, or a place in its ISR.
  [[nodiscard]] bool is_live(BrokerId broker, PartitionKey key) const {
    return is_serving(broker, key) && !shutting_down.contains(broker);
  }
  [[nodiscard]] BrokerList offline_among(const BrokerList& replicas, PartitionKey key) const;

  using Topics = std::map<std::string, Topic, std::less<>>;
  [[nodiscard]] const Topics& topics() const { return topics_; }

  [[nodiscard]] const Topic* find(TopicKey key) const;
  [[nodiscard]] Topic* find(TopicKey key);
  [[nodiscard]] const Topic* find(std::string_view name) const;
  [[nodiscard]] Topic* find(std::string_view name);
  [[nodiscard]] const Topic* find(const TopicId& topic_id) const;
  [[nodiscard]] const Partition* find(PartitionKey key) const;
  [[nodiscard]] std::optional<PartitionKey> key_of(const TopicPartition& partition) const;
  /// Another topic whose name differs only in dots and underscores, and so has the same metrics.
  [[nodiscard]] const Topic* find_colliding(std::string_view name) const;

  /// These throw on a key that is not there.
  [[nodiscard]] const Topic& at(TopicKey key) const { return *by_key_.at(key.value()); }
  [[nodiscard]] Topic& at(TopicKey key) { return *by_key_.at(key.value()); }
  [[nodiscard]] const Partition& at(PartitionKey key) const {
    return at(key.topic).partitions.at(key.partition);
  }
  [[nodiscard]] Partition& at(PartitionKey key) {
    return at(key.topic).partitions.at(key.partition);
  }

  [[nodiscard]] PartitionKeys all_partitions() const;
  /// With those that it leads although it is no replica.
  [[nodiscard]] PartitionKeys hosted_by(BrokerId broker) const;
  /// A partition comes once for each of them that has a replica.
  [[nodiscard]] PartitionKeys hosted_by_any(const BrokerList& brokers) const;
  [[nodiscard]] std::int64_t replicas_on(BrokerId broker) const;
  /// Of each broker that has any.
  [[nodiscard]] std::map<BrokerId, std::int64_t> replica_counts() const;
  [[nodiscard]] const PartitionSet& leaderless() const { return leaderless_; }
  [[nodiscard]] const PartitionSet& moving() const { return moving_; }
  [[nodiscard]] const absl::btree_set<TopicKey>& deleting() const { return deleting_; }

  void remove_brokers(const BrokerList& dead);
  Topic& add_topic(const std::string& name, store::Zxid created);
  void set_topic_id(Topic& topic, const TopicId& topic_id);
  /// Adds a partition, or replaces its state.
  Partition& put(PartitionKey key, PartitionPtr state);
  /// No broker is told to serve the partition until its leader epoch has risen.
  void require_new_epoch(PartitionKey key);
  /// Absent withdraws the deletion.
  void set_deletion_phase(Topic& topic, std::optional<Deletion::Phase> phase);
  void add_ineligible_replicas(Topic& topic, std::int64_t replicas);
  /// Returns its strays, which are orphans now.
  std::vector<std::pair<BrokerId, TopicPartition>> remove_topic(TopicKey key);

private:
  /// Enters a partition in the gauges and sets (+1), or takes it out (-1).
  void count(const Topic& topic, const PartitionState& state, int sign);
  void count_deletion(const Topic& topic, int sign);
  void count_all(const Topic& topic, int sign);

  Topics topics_;
  TopicKey last_key_;
  absl::flat_hash_map<TopicKey::Value, Topic*> by_key_;
  /// Beside `topics_`, whose look-ups slow down as it grows. The keys are views of its own.
  absl::flat_hash_map<std::string_view, Topic*> by_name_;
  absl::flat_hash_map<decltype(TopicId::bytes), TopicKey> by_id_;
  absl::btree_set<std::pair<std::string, TopicKey>> by_metric_name_;
  std::map<BrokerId, PartitionSet> hosted_;
  PartitionSet leaderless_;
  PartitionSet moving_;
  absl::btree_set<TopicKey> deleting_;
};

/// The name as metrics have it: with underscores for dots.
[[nodiscard]] std::string metric_name(std::string_view topic);

} // namespace regent
