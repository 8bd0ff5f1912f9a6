#include "tools/hand_back/mending.hpp"

#include "actors/modules/topics/placement.hpp"
#include "messages/broker_list.hpp"

#include <algorithm>

namespace regent::tools {

namespace {

BrokerList real_brokers(const MendingFacts& facts, const BrokerList& replicas) {
  return only(replicas, [&](BrokerId id) { return !facts.regent_ids.contains(id); });
}

bool has_registered(const MendingFacts& facts, const BrokerList& replicas) {
  return std::ranges::any_of(
      facts.brokers, [&](const BrokerInfo& broker) { return contains(replicas, broker.id); });
}

} // namespace

void note_down_brokers(const znodes::Topic& topic, MendingFacts& facts) {
  for (const auto& [number, assignment] : topic.partitions) {
    for (const BrokerId id : real_brokers(facts, assignment.replicas)) {
      if (!has_registered(facts, {id})) {
        facts.down.insert(id);
      }
    }
  }
}

bool names_a_regent(const MendingFacts& facts, const znodes::Topic& topic) {
  return std::ranges::any_of(topic.partitions, [&](const auto& partition) {
    return real_brokers(facts, partition.second.replicas) != partition.second.replicas;
  });
}

TopicMending plan_mending(const MendingFacts& facts, const std::string& name,
                          const znodes::Topic& topic, const std::set<PartitionId>& with_state,
                          bool is_deleted) {
  std::map<PartitionId, BrokerList> targets;
  for (const auto& [id, assignment] : topic.partitions) {
    targets.emplace(id, assignment.target());
  }
  const auto replaced = replace_replicas(facts.brokers, targets, facts.regent_ids);

  TopicMending mending;
  for (const auto& [id, assignment] : topic.partitions) {
    const BrokerList holders = real_brokers(facts, assignment.replicas);
    if (holders == assignment.replicas) {
      continue;
    }
    mending.misplaced.push_back(id);
    const BrokerList& old_target = targets.at(id);
    const BrokerList target =
        replaced.contains(id) ? replaced.at(id) : real_brokers(facts, old_target);
    if (is_deleted && !holders.empty()) {
      // All that may hold data must be asked to delete it.
      mending.edits.emplace(id, holders);
    } else if (target.empty() || (target.size() < old_target.size() && !facts.down.empty())) {
      mending.postponed.push_back(id);
      continue;
    } else if (is_deleted || (!with_state.contains(id) && !has_registered(facts, holders))) {
      mending.edits.emplace(id, target);
    } else if (with_state.contains(id) && target != old_target) {
      mending.moves.emplace(TopicPartition{name, id}, target);
    }
    if (!is_deleted && target.size() < old_target.size()) {
      mending.shrunk.push_back(id);
    }
  }
  return mending;
}

} // namespace regent::tools
