// What a term does for a topic besides loading it and changing its partitions.
#pragma once

#include "actors/controller/term/term.hpp"

namespace regent {

/// Takes a topic out of the context and both state machines, and tells no broker.
void forget_topic(Term& term, TopicKey key);

/// Removes the topics' znodes, configs and markers, and then forgets the topics. One that cannot
/// be removed is set aside instead.
Task<> erase_topics(Term& term, std::vector<TopicKey> topics);

[[nodiscard]] TopicId make_topic_id(Term& term);

/// Starts watching those of the partitions' state znodes that call for it. The others are only
/// checked at each write.
void watch_states(Term& term, const PartitionKeys& keys);

} // namespace regent
