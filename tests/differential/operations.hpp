// What can be done to a cluster, in a form that can be played to each of two.
#pragma once

#include "tests/support/snapshot.hpp"

#include <regent/requests.hpp>

#include <functional>

namespace regent::test {

/// The controller's answer, row by row: error codes, and what else the two must agree on.
/// Differs: Kafka repeats the row of a topic that a request names twice.
using Answer = std::set<std::string>;

struct Operation {
  std::string text;
  /// Gets the cluster's own snapshot, since epochs and topic ids differ between clusters.
  std::function<Answer(RecordedCluster&, const Snapshot&)> play;
};

/// How a leader's proposal departs from the truth.
struct Skew {
  int broker_epoch = 0;
  int leader_epoch = 0;
  int partition_epoch = 0;
  bool unknown_topic = false;
};

namespace operations {

[[nodiscard]] Operation create(const CreateTopics& request);
[[nodiscard]] Operation create_by_znode(const std::string& name,
                                        const std::vector<BrokerList>& replicas);
/// Stores a topic with its states, and has the controller elected again.
[[nodiscard]] Operation plant(const std::string& name, const znodes::Topic& topic,
                              const std::map<PartitionId, Leadership>& states);
[[nodiscard]] Operation grow(const CreatePartitions& request);
[[nodiscard]] Operation remove(const std::string& name, bool by_id,
                               std::chrono::milliseconds timeout);
[[nodiscard]] Operation remove_by_znode(const std::string& name);
[[nodiscard]] Operation allow_unclean(const std::string& topic, bool allowed);

/// Bounces a broker that is running.
[[nodiscard]] Operation start(BrokerId broker);
[[nodiscard]] Operation kill(BrokerId broker);
[[nodiscard]] Operation shut_down(BrokerId broker, int epoch_skew);
[[nodiscard]] Operation fail_disk(BrokerId broker, const std::set<TopicPartition>& partitions);
[[nodiscard]] Operation propose(const TopicPartition& id, const BrokerList& isr,
                                LeaderRecovery recovery, Skew skew);
[[nodiscard]] Operation allocate_producer_ids(BrokerId broker, int epoch_skew);

[[nodiscard]] Operation reassign(const AlterPartitionReassignments& request);
[[nodiscard]] Operation reassign_by_znode(const znodes::ReassignmentPlan& plan, bool twice);
[[nodiscard]] Operation list_moves(const ListPartitionReassignments& request);
[[nodiscard]] Operation elect(const ElectLeaders& request);
[[nodiscard]] Operation elect_by_znode(const std::vector<TopicPartition>& partitions);
[[nodiscard]] Operation reelect_controller();

} // namespace operations
} // namespace regent::test
