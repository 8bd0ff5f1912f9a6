// Loading topics for an event that depends on them.
#include "actors/controller/term/load.hpp"
#include "actors/controller/term/strays.hpp"
#include "messages/names.hpp"

namespace regent {

namespace {

Task<> follow_mended_strays(Term& term) {
  const auto is_mended = [&](const std::string& path) { return !term.set_aside.contains(path); };
  if (std::erase_if(term.context.strays_wait_for, is_mended) > 0) {
    co_await load_strays(term);
    co_await chase_all_strays(term);
  }
}

} // namespace

Task<> follow_loaded_topics(Term& term) {
  co_await term.on.topics_loaded(term);
  co_await follow_mended_strays(term);
}

Task<> load_and_follow(Term& term, TopicQueries queries) {
  const bool loads = !queries.empty();
  co_await load_topics(term, std::move(queries));
  Task<> following = loads ? follow_loaded_topics(term) : follow_mended_strays(term);
  co_await following;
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
