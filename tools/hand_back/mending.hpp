// Taking Regents' ids out of assignments, in ways that Kafka's own controller carries through.
#pragma once

#include "messages/znodes/codecs.hpp"

#include <map>
#include <set>
#include <string>
#include <vector>

namespace regent::tools {

struct MendingFacts {
  std::vector<BrokerInfo> brokers;
  /// Without any that a broker has now.
  std::set<BrokerId> regent_ids;
  /// Those that hold replicas, and are not registered.
  std::set<BrokerId> down;
};

struct TopicMending {
  /// For Kafka's controller to carry out.
  znodes::ReassignmentPlan moves;
  /// Kafka's controller can move neither a partition that has never had a live replica, nor one of
  /// a topic that is being deleted. Their replicas are replaced in the topic's znode.
  std::map<PartitionId, BrokerList> edits;
  /// Those that name a Regent, the ones on their way to losing it included.
  std::vector<PartitionId> misplaced;
  /// Those that end with fewer replicas, for want of brokers.
  std::vector<PartitionId> shrunk;
  /// Those that would, but are left until the brokers that are down are back.
  std::vector<PartitionId> postponed;
};

void note_down_brokers(const znodes::Topic& topic, MendingFacts& facts);

[[nodiscard]] bool names_a_regent(const MendingFacts& facts, const znodes::Topic& topic);

/// `with_state` are the partitions that have a znode of their own.
[[nodiscard]] TopicMending plan_mending(const MendingFacts& facts, const std::string& name,
                                        const znodes::Topic& topic,
                                        const std::set<PartitionId>& with_state, bool is_deleted);

} // namespace regent::tools
