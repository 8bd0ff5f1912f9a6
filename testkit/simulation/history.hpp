// The simulator's own record of the store, kept from the multis that land and from nothing else.
#pragma once

#include "messages/znodes/codecs.hpp"
#include "runtime/store/memory_ensemble.hpp"

#include <regent/testkit/simulation.hpp>

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace regent::testkit {

/// Counts the multis that have landed.
using Moment = std::int64_t;

struct PartitionRecord {
  /// As they stand. Without replicas there is no such partition.
  Assignment assignment;
  Leadership leadership;
  /// All that were ever stored under this name.
  std::vector<Assignment> assignments;
  std::vector<Leadership> leaderships;
};

struct TopicRecord {
  bool exists = false;
  bool marked = false;
  TopicId id;
  std::optional<bool> unclean_election;
  std::map<PartitionId, PartitionRecord> partitions;
  znodes::OddPartitions odd;
  /// Its partitions are not numbered from 0 without a gap.
  bool has_gap = false;
  std::optional<Moment> first_marked;
};

/// What one multi did.
struct StoreChange {
  struct Partition {
    TopicPartition id;
    Assignment assignment_before;
    Leadership leadership_before;
    const TopicRecord* topic;
    const PartitionRecord* after;
  };

  ControllerEpoch epoch_before;
  bool began_term = false;
  std::map<TopicPartition, Partition> partitions;
  /// Those whose odd lists a rewrite has changed or dropped, other than by ending their move.
  std::vector<TopicPartition> odd_lists_replaced;
  /// Znodes that do not decode, with the cause.
  std::vector<std::string> malformed;
};

class History {
public:
  explicit History(Coverage& coverage) : coverage_(&coverage) {}

  StoreChange record(const MemoryEnsemble& ensemble, const store::Multi& multi);

  [[nodiscard]] const std::map<std::string, TopicRecord>& topics() const { return topics_; }
  /// Null for what there has never been.
  [[nodiscard]] const TopicRecord* find(const std::string& topic) const;
  [[nodiscard]] const PartitionRecord* find(const TopicPartition& id) const;
  /// Those that exist.
  [[nodiscard]] std::vector<TopicPartition> partitions() const;

  [[nodiscard]] ControllerEpoch controller_epoch() const { return controller_epoch_; }
  /// By the topic's config, or else the cluster's dynamic default.
  [[nodiscard]] std::optional<bool> unclean_election(const TopicRecord& topic) const;
  /// Whether the controller has changed or the broker has registered since `moment`. Either drops
  /// the broker's queue, and with it orders that cannot be derived from the store again.
  [[nodiscard]] bool interrupted_since(std::optional<Moment> moment, BrokerId broker) const;

private:
  void record(const MemoryEnsemble& ensemble, const store::Op& op, StoreChange& change);
  void record_topic(const std::string& name, const store::Op& op, StoreChange& change);
  void record_state(const TopicPartition& id, const store::Op& op, store::Version version,
                    StoreChange& change);
  PartitionRecord& touch(const TopicPartition& id, StoreChange& change);

  Coverage* coverage_;
  Moment now_ = 0;
  ControllerEpoch controller_epoch_;
  Moment term_began_ = 0;
  std::map<std::string, Moment, std::less<>> registered_;
  std::optional<bool> default_unclean_election_;
  std::map<std::string, TopicRecord> topics_;
};

inline constexpr const char* unclean_election_key = "unclean.leader.election.enable";

} // namespace regent::testkit
