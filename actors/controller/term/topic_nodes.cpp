#include "actors/controller/term/topic_nodes.hpp"

#include "actors/controller/reads.hpp"
#include "messages/znodes/paths.hpp"

namespace regent {

namespace {

/// Fills in those that the mirror can vouch for.
Task<> recall_topics(Term& term, const TopicQueries& queries, std::vector<TopicNodes>& found) {
  std::vector<std::pair<std::size_t, Mirror::Topic*>> copies;
  std::vector<store::Op> checks;
  for (std::size_t index = 0; const auto& [name, partitions] : queries) {
    const auto copy = term.mirror.topics.find(name);
    if (copy != term.mirror.topics.end() && !copy->second.znode.empty() &&
        term.mirror.topic_removals == term.context.topic_removals) {
      copies.emplace_back(index, &copy->second);
      checks.push_back(store::Op::check(paths::topic(name), copy->second.version));
    }
    ++index;
  }
  if (copies.empty()) {
    co_return;
  }
  const auto holds = co_await check_versions(term.host, term.context.epoch_version, checks);
  const store::Node parent = co_await read_stat(term.host, paths::topics);
  for (std::size_t index = 0; index < copies.size(); ++index) {
    const auto [place, copy] = copies[index];
    if (holds[index] && RemovalStamp::of(parent) == term.mirror.topic_removals) {
      found[place].topic = {store::Status::Ok,
                            {.created = copy->created, .version = copy->version},
                            std::exchange(copy->znode, {})};
    }
  }
}

} // namespace

Task<std::vector<TopicNodes>> read_topic_nodes(Term& term, const TopicQueries& queries,
                                               bool just_made) {
  std::vector<TopicNodes> found(queries.size());
  co_await recall_topics(term, queries, found);

  std::vector<std::pair<const std::string*, TopicNodes*>> unread;
  Reads reads;
  for (auto nodes = found.begin(); const auto& [name, partitions] : queries) {
    if (!nodes->topic.exists()) {
      unread.emplace_back(&name, &*nodes);
      reads.data(paths::topic(name));
      if (!just_made) {
        reads.children(paths::partitions(name));
      }
    }
    ++nodes;
  }
  auto read = co_await reads.from(term.host);
  auto node = read.begin();
  std::vector<TopicNodes*> unlisted;
  for (const auto& [name, nodes] : unread) {
    nodes->topic = std::move(*node++);
    nodes->listing = just_made ? store::Node() : std::move(*node++);
    const store::Node& topic = nodes->topic;
    if (just_made && !absent(topic) && (!topic.exists() || topic.stat.children.created > 0)) {
      reads.children(paths::partitions(*name));
      unlisted.push_back(nodes);
    }
  }
  auto listings = co_await reads.from(term.host);
  for (std::size_t index = 0; index < unlisted.size(); ++index) {
    unlisted[index]->listing = std::move(listings[index]);
  }
  for (TopicNodes& nodes : found) {
    if (nodes.listing && nodes.listing->status == store::Status::Rejected) {
      nodes.listing.reset();
    }
  }
  co_return found;
}

} // namespace regent
