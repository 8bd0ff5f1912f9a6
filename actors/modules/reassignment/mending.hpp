#pragma once

#include "actors/controller/term/term.hpp"

namespace regent {

/// Before these moves begin, rewrites the odd lists of their partitions as sound ones. A partition
/// that has no usable replica gets the brokers that its state names, so that the move copies their
/// data; without any, it gets its target.
Task<> mend_odd_lists(Term& term, const znodes::ReassignmentPlan& targets);

} // namespace regent
