// Partitions that are new, or that something has put up for review.
#include "actors/controller/rules/partition_rules.hpp"
#include "actors/controller/term/enact.hpp"
#include "actors/controller/term/topics.hpp"
#include "actors/modules/topics/placement.hpp"
#include "actors/modules/topics/topics.hpp"
#include "messages/counted.hpp"
#include "messages/format.hpp"

#include <algorithm>

namespace regent {

namespace {

bool names_a_regent(const ControllerContext& context, const Assignment& assignment) {
  return std::ranges::any_of(assignment.replicas, [&](BrokerId id) {
    return context.regent_ids.contains(id) && !contains(assignment.removing, id);
  });
}

/// What to do about replicas that brokers have placed on a Regent while auto-creating topics.
struct Repairs {
  std::map<PartitionKey, BrokerList> targets;
  /// Topics with no state yet, for which there are too few brokers. Their creator would have
  /// refused them, had it not counted the Regent.
  std::vector<TopicKey> hopeless;

  void add(const ControllerContext& context, const Topic& topic) {
    std::map<PartitionId, BrokerList> current;
    std::size_t misplaced = 0;
    bool has_state = false;
    for (const auto& [id, partition] : topic.partitions) {
      current.emplace(id, partition.state->assignment.target());
      misplaced += names_a_regent(context, partition.state->assignment) ? 1 : 0;
      has_state = has_state || partition.has_node;
    }
    std::vector<BrokerInfo> staying = context.members->brokers;
    std::erase_if(staying, [&](const auto& each) {
      return context.shutting_down.contains(each.id) || context.closed.contains(each.id);
    });
    auto mended = replace_replicas(staying, current, context.regent_ids);
    if (mended.size() < misplaced) {
      mended = replace_replicas(context.members->brokers, current, context.regent_ids);
    }
    if (mended.size() < misplaced && !has_state && !context.members->brokers.empty()) {
      hopeless.push_back(topic.key);
      return;
    }
    for (auto& [id, replicas] : mended) {
      targets.emplace(PartitionKey{topic.key, id}, std::move(replicas));
    }
  }
};

Repairs plan_repairs(const ControllerContext& context, const PartitionKeys& keys) {
  Repairs repairs;
  std::optional<TopicKey> planned;
  for (const PartitionKey key : keys) {
    const Topic& topic = context.at(key.topic);
    if (planned != key.topic && !topic.being_deleted() && !topic.set_aside &&
        names_a_regent(context, context.at(key).state->assignment)) {
      planned = key.topic;
      repairs.add(context, topic);
    }
  }
  return repairs;
}

/// It ends with a topic, or clients would see that one with only some of its partitions.
PartitionKeys next_slice(const PartitionSet& backlog) {
  PartitionKeys keys;
  for (const PartitionKey key : backlog) {
    if (keys.size() >= partitions_per_step && key.topic != keys.back().topic) {
      break;
    }
    keys.push_back(key);
  }
  return keys;
}

} // namespace

Task<> work_off_backlog(Term& term) {
  ControllerContext& context = term.context;
  if (context.backlog.empty()) {
    co_return;
  }
  const bool creating = std::ranges::any_of(next_slice(context.backlog), [&](PartitionKey key) {
    return !context.at(key).state->leadership.stored();
  });
  if (creating) {
    co_await term.catch_up_with_brokers();
  }
  co_await review_partitions(term, next_slice(context.backlog));
}

Task<> review_partitions(Term& term, PartitionKeys keys) {
  ControllerContext& context = term.context;
  for (const PartitionKey key : keys) {
    context.backlog.erase(key);
  }
  Repairs repairs = plan_repairs(context, keys);
  for (const TopicKey topic : repairs.hopeless) {
    term.log.warn("removing the new topic {}: it needs more brokers than the {} there are",
                  context.at(topic).name, context.members->brokers.size());
  }
  co_await erase_topics(term, std::move(repairs.hopeless));

  const Rule rule = [&repairs](const ControllerContext& now, PartitionChange& change) {
    const auto repair = repairs.targets.find(change.key);
    if (repair != repairs.targets.end() && !now.at(change.key.topic).set_aside) {
      rules::move_to(now, change, repair->second);
    } else if (change.before->leadership.stored()) {
      rules::settle(now, change);
    } else {
      rules::create_state(now, change);
    }
  };
  const std::size_t written =
      co_await enact(term, keys, rule, "it was reviewed after a change to its topic or its state");
  watch_states(term, keys);
  // A snapshot has those that got no state too, so subscribers must hear of them.
  for (const PartitionKey key : keys) {
    const Partition* partition = context.find(key);
    if (partition != nullptr && !partition->state->leadership.stored() &&
        !context.at(key.topic).being_deleted()) {
      term.history.record(PartitionChanged{partition->state});
    }
  }
  if (written > 0) {
    term.log.info("{} brought online, moved or mended", counted(written, "partition"));
  }
}

} // namespace regent
