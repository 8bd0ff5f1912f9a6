// Reading topics' znodes with as few reads as will do: the C client cannot batch them.
#pragma once

#include "actors/controller/term/load.hpp"

namespace regent {

struct TopicNodes {
  store::Node topic;
  /// Of `partitions`. Absent where only reading a state shows whether there is one.
  std::optional<store::Node> listing;
};

/// One for each query. Those that the mirror has come from there, once their versions are checked.
/// `just_made` says that they are unlikely to have children yet.
Task<std::vector<TopicNodes>> read_topic_nodes(Term& term, const TopicQueries& queries,
                                               bool just_made);

} // namespace regent
