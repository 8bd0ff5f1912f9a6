#pragma once

#include "actors/controller/term/term.hpp"

#include <map>

namespace regent {

/// The topics whose config allows unclean election, each with checks that the config still does.
using UncleanPermits = std::map<TopicKey, WriteGroup>;

/// Reads the configs for those of the partitions that only an unclean election could give a leader.
/// Nothing is cached: this is rare, and a stale "true" would lose data.
Task<UncleanPermits> read_unclean_permits(Term& term, const PartitionKeys& keys);

} // namespace regent
