// Removing a topic's znodes. The topic's own goes last, in one group with its config and its
// marker, and fails while anything is left below it. So whatever lands, a later controller can
// finish.
#include "actors/controller/reads.hpp"
#include "actors/controller/term/enact.hpp"
#include "actors/controller/term/topics.hpp"
#include "messages/counted.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>
#include <iterator>

namespace regent {

namespace {

/// The znodes below the topic's, children first, as the context knows them.
std::vector<std::string> known_descendants(const Topic& topic) {
  std::vector<std::string> result;
  for (const auto& [id, partition] : topic.partitions) {
    if (partition.state->leadership.stored()) {
      result.push_back(paths::partition_state(partition.state->id));
    }
    if (partition.has_node) {
      result.push_back(paths::partition(partition.state->id));
    }
  }
  if (topic.has_partitions_node) {
    result.push_back(paths::partitions(topic.name));
  }
  return result;
}

/// The same, as the store has them. It costs a read for each.
Task<std::vector<std::string>> listed_descendants(Host& host, std::string root) {
  std::vector<std::string> found;
  found.push_back(std::move(root));
  for (std::size_t level = 0; level < found.size();) {
    Reads reads;
    for (std::size_t index = level; index < found.size(); ++index) {
      reads.children(found[index]);
    }
    const auto nodes = co_await reads.from(host);
    for (const store::Node& node : nodes) {
      for (const std::string& name : node.children) {
        found.push_back(paths::child(found[level], name));
      }
      ++level;
    }
  }
  std::ranges::reverse(found);
  found.pop_back();
  co_return found;
}

void cease_to_exist(const ControllerContext& /*context*/, PartitionChange& change) {
  change.step(PartitionStatus::NonExistentPartition);
  for (const BrokerId broker : change.before->assignment.replicas) {
    change.step(broker, ReplicaStatus::NonExistentReplica);
  }
}

Task<> forget_erased(Term& term, const std::vector<TopicKey>& topics) {
  PartitionKeys deleted;
  for (const TopicKey key : topics) {
    if (const Topic& topic = term.context.at(key); topic.being_deleted()) {
      std::ranges::copy(topic.keys(), std::back_inserter(deleted));
    }
  }
  co_await transition(term, std::move(deleted), cease_to_exist, Tell::No);
  if (!topics.empty()) {
    term.log.info("deleted {}, the first being {}", counted(topics.size(), "topic"),
                  term.context.at(topics.front()).name);
  }
  for (const TopicKey key : topics) {
    forget_topic(term, key);
  }
}

/// One try. Returns the topics to try again.
Task<std::vector<TopicKey>> erase_once(Term& term, const std::vector<TopicKey>& topics,
                                       Rounds rounds) {
  Reads reads;
  for (const TopicKey key : topics) {
    const std::string& name = term.context.at(key).name;
    reads.exists(paths::topic(name)).exists(paths::topic_config(name));
    reads.exists(paths::deletion_marker(name));
  }
  const auto nodes = co_await reads.from(term.host);

  std::vector<TopicKey> erased;
  std::vector<WriteGroup> groups;
  // Each topic, with the end of its groups.
  std::vector<std::pair<TopicKey, std::size_t>> tried;
  for (std::size_t index = 0; index < topics.size(); ++index) {
    const Topic& topic = term.context.at(topics[index]);
    const store::Node& own = nodes[3 * index];
    // Another topic may have the name by now.
    if (absent(own) || own.stat.created != topic.created) {
      erased.push_back(topic.key);
      term.post(event::TopicChange{});
      term.post(event::TopicDeletion{});
      continue;
    }
    std::vector<std::string> below = known_descendants(topic);
    if (!rounds.first()) {
      below = co_await listed_descendants(term.host, paths::topic(topic.name));
    }
    for (std::string& path : below) {
      groups.emplace_back().push_back(store::Op::remove(std::move(path)));
    }
    WriteGroup& last = groups.emplace_back();
    last.push_back(store::Op::remove(paths::topic(topic.name), own.stat.version));
    if (!absent(nodes[(3 * index) + 1])) {
      last.push_back(store::Op::remove(paths::topic_config(topic.name)));
    }
    if (!absent(nodes[(3 * index) + 2])) {
      last.push_back(store::Op::remove(paths::deletion_marker(topic.name)));
    }
    tried.emplace_back(topic.key, groups.size());
  }
  const auto outcomes = co_await term.commit(std::move(groups), rounds);

  std::vector<TopicKey> again;
  auto first = outcomes.begin();
  for (const auto& [key, end] : tried) {
    const auto last = outcomes.begin() + static_cast<std::ptrdiff_t>(end);
    if (last[-1] == WriteOutcome::Landed) {
      erased.push_back(key);
    } else if (std::find(first, last, WriteOutcome::Impossible) == last && !rounds.last()) {
      again.push_back(key);
    } else {
      term.set_aside.add(paths::topic(term.context.at(key).name),
                         "it, its config or its marker cannot be removed, for an ACL or a child");
    }
    first = last;
  }
  co_await forget_erased(term, erased);
  co_return again;
}

} // namespace

Task<> erase_topics(Term& term, std::vector<TopicKey> topics) {
  for (Rounds rounds; !topics.empty(); rounds.next()) {
    auto again = co_await erase_once(term, topics, rounds);
    topics = std::move(again);
  }
}

} // namespace regent
