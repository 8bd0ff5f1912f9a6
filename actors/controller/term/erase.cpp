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

/// For each topic its own znode, its config and its marker. If nobody else has removed a topic or
/// touched a marker, a first try takes the first and the last to be as they are known.
Task<std::vector<store::Node>> read_what_goes(Term& term, const std::vector<TopicKey>& topics,
                                              Rounds rounds) {
  const ControllerContext& context = term.context;
  Reads reads;
  bool as_known = rounds.first() && topics.size() > 1;
  if (as_known) {
    const auto parents =
        co_await reads.exists(paths::topics).exists(paths::deletion_markers).from(term.host);
    as_known = RemovalStamp::of(parents[0]) == context.topic_removals &&
               context.marker_list.explains(parents[1]);
  }
  for (const TopicKey key : topics) {
    const std::string& name = context.at(key).name;
    if (as_known) {
      reads.exists(paths::topic_config(name));
    } else {
      reads.exists(paths::topic(name)).exists(paths::topic_config(name));
      reads.exists(paths::deletion_marker(name));
    }
  }
  auto read = co_await reads.from(term.host);
  if (!as_known) {
    co_return read;
  }
  std::vector<store::Node> nodes;
  nodes.reserve(3 * topics.size());
  for (std::size_t index = 0; index < topics.size(); ++index) {
    const Topic& topic = context.at(topics[index]);
    nodes.push_back({store::Status::Ok, {.created = topic.created, .version = topic.version}});
    nodes.push_back(std::move(read[index]));
    nodes.push_back({topic.deletion ? store::Status::Ok : store::Status::NoNode});
  }
  co_return nodes;
}

/// One try. Returns the topics to try again.
Task<std::vector<TopicKey>> erase_once(Term& term, const std::vector<TopicKey>& topics,
                                       Rounds rounds) {
  const auto nodes = co_await read_what_goes(term, topics, rounds);

  std::vector<TopicKey> erased;
  std::vector<WriteGroup> groups;
  // Each topic, with the end of its groups and whether it has a marker.
  std::vector<std::tuple<TopicKey, std::size_t, bool>> tried;
  for (std::size_t index = 0; index < topics.size(); ++index) {
    const Topic& topic = term.context.at(topics[index]);
    const store::Node& own = nodes[3 * index];
    // Another topic may have the name by now.
    if (absent(own) || own.stat.created != topic.created) {
      erased.push_back(topic.key);
      term.context.topic_list.forget();
      term.context.marker_list.forget();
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
    const bool marked = !absent(nodes[(3 * index) + 2]);
    if (marked) {
      last.push_back(store::Op::remove(paths::deletion_marker(topic.name)));
    }
    tried.emplace_back(topic.key, groups.size(), marked);
  }
  const auto outcomes = co_await term.commit(std::move(groups), rounds);

  std::vector<TopicKey> again;
  std::uint32_t removed = 0;
  auto first = outcomes.begin();
  for (const auto& [key, end, marked] : tried) {
    const auto last = outcomes.begin() + static_cast<std::ptrdiff_t>(end);
    if (last[-1] == WriteOutcome::Landed) {
      erased.push_back(key);
      ++removed;
      term.context.topic_list.note_removed(1);
      term.context.marker_list.note_removed(marked ? 1 : 0);
    } else if (std::find(first, last, WriteOutcome::Impossible) == last && !rounds.last()) {
      again.push_back(key);
    } else {
      term.set_aside.add(paths::topic(term.context.at(key).name),
                         "it, its config or its marker cannot be removed, for an ACL or a child");
    }
    first = last;
  }
  co_await forget_erased(term, erased);
  // Not sooner: a standby counts each of the context's topics that it finds gone.
  term.context.topic_removals.removals += removed;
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
