#pragma once

#include "actors/controller/term/term.hpp"

namespace regent {

void trace_creation(const Term& term, const CreateTopics& request, Footprint& footprint);
Task<> create_topics(Term& term, std::vector<Asked> run);
void trace_growth(const Term& term, const CreatePartitions& request, Footprint& footprint);
Task<> create_partitions(Term& term, std::vector<Asked> run);

/// Takes these out of the backlog, and brings them online or mends them. They are sorted.
Task<> review_partitions(Term& term, PartitionKeys keys);
/// The same for the next slice of the backlog.
Task<> work_off_backlog(Term& term);

} // namespace regent
