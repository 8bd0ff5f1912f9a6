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

/// More wait for another turn, so that a mass creation holds up no broker failure for long.
constexpr std::size_t topics_per_event = 250;

Task<> on_topic_change(Term& term) {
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
    term.log.info("{} appeared or went, the first being {}", counted(queries.size(), "topic"),
                  queries.begin()->first);
  }
  co_await load_and_follow(term, std::move(queries));
}

Task<> on_partition_modifications(Term& term, const event::PartitionModifications& event) {
  TopicQueries queries;
  for (const std::string& path : event.paths) {
    if (const auto topic = paths::topic_of(path)) {
      queries.try_emplace(*topic);
    } else if (const auto partition = paths::partition_of_state(path)) {
      queries[partition->topic].insert(partition->partition);
    } else {
      term.set_aside.remove(path);
      term.on.reconsider(path);
    }
  }
  co_await load_and_follow(term, std::move(queries));
}

/// A version check vouches too for a state that was removed and made again. So those that came from
/// the mirror are read after all, a slice at a time, now that the brokers have been told.
Task<> reread_mirrored_states(Term& term) {
  constexpr std::size_t states_per_slice = 1000;
  constexpr std::chrono::milliseconds between_slices{200};
  std::vector<std::string> unread = std::exchange(term.context.unread_states, {});
  for (int slice = 0; !unread.empty(); ++slice) {
    const auto first =
        unread.end() - static_cast<std::ptrdiff_t>(std::min(states_per_slice, unread.size()));
    event::PartitionModifications look;
    std::move(first, unread.end(), std::back_inserter(look.paths));
    unread.erase(first, unread.end());
    term.post_after(slice * between_slices, std::move(look));
  }
  co_return;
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
  term.on.term_started.add(reread_mirrored_states);
  term.on.step.add(work_off_backlog);
  term.on.request<CreateTopics>(ControllerState::TopicChange, create_topics);
  term.on.request<CreatePartitions>(ControllerState::TopicChange, create_partitions);
}

} // namespace regent
