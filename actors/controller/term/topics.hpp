// What a term does for a topic besides loading it and changing its partitions.
#pragma once

#include "actors/controller/term/load.hpp"

namespace regent {

/// Takes a topic out of the context and both state machines, and tells no broker.
void forget_topic(Term& term, TopicKey key);

/// Removes the topics' znodes, configs and markers, and then forgets the topics. One that cannot
/// be removed is set aside instead.
Task<> erase_topics(Term& term, std::vector<TopicKey> topics);

[[nodiscard]] TopicId make_topic_id(Term& term);

/// Tells the brokers of a state that this controller has not written.
void announce_state(Term& term, PartitionKey key, bool to_replicas, Provenance provenance);
void adopt_topic_id(Term& term, Topic& topic, const TopicId& id);

/// Writes what the context holds over znodes that lack their id, or that grew during a deletion,
/// or below which a state has been removed: the new version voids every standby's mirror of it.
/// Returns those to read again.
Task<TopicQueries> rewrite_topics(Term& term, const std::set<TopicKey>& topics, Rounds rounds);

/// Starts watching those of the partitions' state znodes that call for it. The others are only
/// checked at each write.
void watch_states(Term& term, const PartitionKeys& keys);

} // namespace regent
