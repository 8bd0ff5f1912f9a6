#include "actors/modules/topics/topics.hpp"

#include "actors/controller/reads.hpp"
#include "actors/controller/term/later_epoch.hpp"
#include "actors/controller/term/load.hpp"
#include "actors/modules/modules.hpp"
#include "messages/counted.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>
#include <iterator>

namespace regent {

namespace {

Task<> on_topic_change(Term& term) {
  const store::Node before = co_await read_stat(term.host, paths::topics);
  if (term.context.topic_list.explains(before)) {
    co_return;
  }
  const store::Node parent = co_await read_listing(term.host, paths::topics);
  const std::vector<std::string>& names = parent.children;
  // More wait for another turn, so that a mass creation holds up no broker failure for long. Each
  // turn lists all the topics, so there must not be too many turns.
  const std::size_t topics_per_event = std::max<std::size_t>(250, names.size() / 100);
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
    term.context.topic_list.forget();
    term.post(event::TopicChange{});
  } else {
    term.context.topic_list.listed(parent);
  }
  if (!queries.empty()) {
    term.log.info("{} appeared or went, the first being {}", counted(queries.size(), "topic"),
                  queries.begin()->first);
    co_await load_new_topics(term, std::move(queries));
    co_await follow_loaded_topics(term);
  }
}

Task<> on_partition_modifications(Term& term, const event::PartitionModifications& event) {
  TopicQueries queries;
  std::vector<const Topic*> known;
  Reads reads;
  for (const std::string& path : event.paths) {
    if (const auto name = paths::topic_of(path)) {
      // Any other that is not known has been deleted, and TopicChange finds it if it is back.
      if (term.set_aside.contains(path)) {
        queries.try_emplace(*name);
      } else if (const Topic* topic = term.context.find(*name)) {
        known.push_back(topic);
        reads.exists(path);
      }
    } else if (const auto partition = paths::partition_of_state(path)) {
      queries[partition->topic].insert(partition->partition);
    } else {
      term.set_aside.remove(path);
      term.on.reconsider(path);
    }
  }
  // Most changes are this controller's own, but one firing can hide another writer's.
  const auto nodes = co_await reads.from(term.host);
  for (std::size_t index = 0; index < known.size(); ++index) {
    const store::Stat& stat = nodes[index].stat;
    if (stat.created != known[index]->created || stat.version != known[index]->version) {
      queries.try_emplace(known[index]->name);
    }
  }
  co_await load_and_follow(term, std::move(queries));
}

/// A version check vouches too for a state that was removed and made again. So those that came from
/// the mirror are read after all, a slice at a time, now that the brokers have been told.
struct RereadMirrored {};

Task<> reread_mirrored_states(Term& term) {
  constexpr std::size_t states_per_slice = 1000;
  constexpr std::chrono::milliseconds between_slices{200};
  const ControllerContext& context = term.context;
  PartitionKeys& unread = term.context.unread_states;
  PartitionKeys slice;
  Reads reads;
  for (; !unread.empty() && slice.size() < states_per_slice; unread.pop_back()) {
    if (const Partition* partition = context.find(unread.back())) {
      slice.push_back(unread.back());
      reads.data(paths::partition_state(partition->state->id));
    }
  }
  const auto nodes = co_await reads.from(term.host);
  TopicQueries differing;
  for (std::size_t index = 0; index < slice.size(); ++index) {
    const PartitionState& known = *context.at(slice[index]).state;
    if (const auto stored = decode_state(nodes[index]); !stored || *stored != known.leadership) {
      differing[known.id.topic].insert(known.id.partition);
    }
  }
  co_await load_and_follow(term, std::move(differing));
  if (unread.empty()) {
    unread.shrink_to_fit();
  } else {
    term.post_after(between_slices, RereadMirrored{});
  }
}

} // namespace

void declare_topics(Term& term) {
  term.on.listener({"TopicChangeListener", paths::topics, PathListenerSpec::Scope::NodeAndChildren,
                    event::TopicChange{}});
  term.on.event<event::TopicChange>(on_topic_change);
  const auto modified = [](std::vector<std::string> paths) {
    return event::PartitionModifications{std::move(paths)};
  };
  term.modifications = term.host.start(
      NodeListenerSpec{"PartitionModificationsListener", store::Watch::IfRoom, modified}, term.id);
  term.on.event<event::PartitionModifications>(on_partition_modifications);
  term.on.brokers_started.add(tell_of_later_epochs);
  term.on.term_started.add([](Term& now) {
    if (!now.context.unread_states.empty()) {
      now.post(RereadMirrored{});
    }
  });
  term.on.event<RereadMirrored>(reread_mirrored_states);
  term.on.step.add(work_off_backlog);
  term.on.requests<CreateTopics>(ControllerState::TopicChange, trace_creation, create_topics);
  term.on.requests<CreatePartitions>(ControllerState::TopicChange, trace_growth, create_partitions);
}

} // namespace regent
