// Loading topics for an event that depends on them.
#include "actors/controller/term/load.hpp"
#include "actors/controller/term/strays.hpp"
#include "messages/names.hpp"

namespace regent {

Task<> load_and_follow(Term& term, TopicQueries queries) {
  if (!queries.empty()) {
    co_await load_topics(term, std::move(queries));
    co_await term.on.topics_loaded(term);
  }
  const auto is_mended = [&](const std::string& path) { return !term.set_aside.contains(path); };
  if (std::erase_if(term.context.strays_wait_for, is_mended) > 0) {
    co_await load_strays(term);
    co_await chase_all_strays(term);
  }
}

Task<> catch_up_with_topics(Term& term, const std::vector<TopicPartition>& partitions) {
  TopicQueries queries;
  for (const TopicPartition& partition : partitions) {
    if (!term.context.key_of(partition) && !check_topic_name(partition.topic)) {
      queries.try_emplace(partition.topic);
    }
  }
  return load_and_follow(term, std::move(queries));
}

Task<> reread_topics(Term& term, const std::set<std::string>& names) {
  TopicQueries queries;
  for (const std::string& name : names) {
    if (!check_topic_name(name)) {
      queries.try_emplace(name);
    }
  }
  return load_and_follow(term, std::move(queries));
}

} // namespace regent
