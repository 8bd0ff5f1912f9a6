// Bringing the context in line with the store: for new topics, after a conflict, and after a change
// that someone else has made. Whatever then needs deciding goes to the backlog.
#pragma once

#include "actors/controller/term/term.hpp"

#include <map>
#include <set>
#include <string>
#include <vector>

namespace regent {

/// Topics to read, each with the known partitions whose states are to be read again. The states of
/// partitions that the context does not have are always read.
using TopicQueries = std::map<std::string, std::set<PartitionId>>;

/// Who is taken to have written a state that differs from the context's.
enum class Writer : bool { Outsider, Leader };

Task<> load_topics(Term& term, TopicQueries queries, Writer writer = Writer::Outsider);
/// The same with fewer reads, for those that are unlikely to have a state yet.
Task<> load_new_topics(Term& term, TopicQueries queries);
Task<> reload_partitions(Term& term, const PartitionKeys& keys);

/// Lets the modules follow a load: a deletion's marker may have overtaken its topic.
Task<> follow_loaded_topics(Term& term);
/// Both, unless there is nothing to load.
Task<> load_and_follow(Term& term, TopicQueries queries);
/// For a request that may have overtaken the TopicChange that it depends on.
Task<> catch_up_with_topics(Term& term, const std::vector<TopicPartition>& partitions);
/// Reads these whether they are known or not. Names that no topic can have are passed over.
Task<> reread_topics(Term& term, const std::set<std::string>& names);

} // namespace regent
