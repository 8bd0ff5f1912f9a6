// The one way in which partitions change: decide, persist, apply, and note what to tell.
#pragma once

#include "actors/controller/term/term.hpp"

#include <functional>

namespace regent {

/// Drafts the change to one partition. It may be run again for the same one, on a fresher state.
using Rule = std::function<void(const ControllerContext&, PartitionChange&)>;

/// Applies the rule to each partition, and commits the outcome. What does not land is read and
/// decided again. Partitions that are gone, set aside or being deleted are passed over. Returns how
/// many were written. `cause` is for the history, unless there is a proposer with its own.
Task<std::size_t> enact(Term& term, PartitionKeys keys, Rule rule, std::string cause,
                        const Proposer* proposer = nullptr);

/// Takes partitions through steps that write nothing: the state machines record them, and their
/// orders go to the outbox if `tell` is set.
enum class Tell : bool { No, Yes };
Task<> transition(Term& term, PartitionKeys keys, Rule rule, Tell tell);

} // namespace regent
