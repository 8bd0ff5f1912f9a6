#pragma once

#include "actors/controller/term/term.hpp"

namespace regent {

Task<> create_topics(Term& term, CreateTopics request, Caller caller);
Task<> create_partitions(Term& term, CreatePartitions request, Caller caller);
/// Brings the next slice of the backlog online, or mends it.
Task<> work_off_backlog(Term& term);

} // namespace regent
