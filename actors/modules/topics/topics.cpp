#include "actors/controller/reads.hpp"
#include "actors/controller/term/load.hpp"
#include "actors/modules/modules.hpp"
#include "actors/modules/topics/topic_requests.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent {

namespace {

/// More wait for another turn, so that a mass creation holds up no broker failure for long.
constexpr std::size_t topics_per_event = 250;

/// A marker may have overtaken its topic, or outlived it.
Task<> load_with_markers(Term& term, TopicQueries queries) {
  if (queries.empty()) {
    co_return;
  }
  co_await load_topics(term, std::move(queries));
  const event::TopicDeletion markers;
  co_await handle(term, markers);
}

/// Has whoever set the znode aside look at it again.
void reconsider(Term& term, const std::string& path) {
  term.set_aside.remove(path);
  if (path.starts_with(paths::isr_notices)) {
    term.post(event::IsrChangeNotification{});
  } else if (path.starts_with(paths::log_dir_notices)) {
    term.post(event::LogDirEventNotification{});
  } else if (path.starts_with(paths::deletion_markers)) {
    term.post(event::TopicDeletion{});
  } else if (path.starts_with("/config/")) {
    term.post(event::ConfigChange{});
  }
}

} // namespace

Task<> handle(Term& term, event::TopicChange /*event*/) {
  const auto names = co_await read_children(term.host, paths::topics);
  const ControllerContext::Topics& topics = term.context.topics();

  // Both are sorted, so one walk finds the names that only one of them has.
  TopicQueries queries;
  auto name = names.begin();
  auto known = topics.begin();
  while ((name != names.end() || known != topics.end()) && queries.size() < topics_per_event) {
    if (name == names.end() || (known != topics.end() && known->first < *name)) {
      queries.try_emplace((known++)->first);
    } else if (known == topics.end() || *name < known->first) {
      if (!term.set_aside.contains(paths::topic(*name))) {
        queries.try_emplace(*name);
      }
      ++name;
    } else {
      ++name;
      ++known;
    }
  }
  if (queries.size() == topics_per_event) {
    term.post(event::TopicChange{});
  }
  if (!queries.empty()) {
    term.log.info("{} topics have appeared or gone, the first being {}", queries.size(),
                  queries.begin()->first);
  }
  co_await load_with_markers(term, std::move(queries));
}

Task<> handle(Term& term, event::PartitionModifications event) {
  TopicQueries queries;
  for (const std::string& path : event.paths) {
    if (const auto topic = paths::topic_of(path)) {
      queries.try_emplace(*topic);
    } else if (const auto partition = paths::partition_of_state(path)) {
      queries[partition->topic].insert(partition->partition);
    } else {
      reconsider(term, path);
    }
  }
  co_await load_with_markers(term, std::move(queries));
}

Task<> catch_up_with_topics(Term& term, const std::vector<TopicPartition>& partitions) {
  TopicQueries queries;
  for (const TopicPartition& partition : partitions) {
    if (!term.context.key_of(partition) && !check_topic_name(partition.topic)) {
      queries.try_emplace(partition.topic);
    }
  }
  return load_with_markers(term, std::move(queries));
}

Task<> reread_topics(Term& term, const std::set<std::string>& names) {
  TopicQueries queries;
  for (const std::string& name : names) {
    if (!check_topic_name(name)) {
      queries.try_emplace(name);
    }
  }
  return load_with_markers(term, std::move(queries));
}

} // namespace regent
