#pragma once

#include "actors/modules/extension/records.hpp"

namespace regent {

/// Commits the action with the records that are staged, and those that it gives. Throws
/// ProposalRefused.
Task<> edit_throttles(Term& term, RecordStore& records, const EditThrottles& action);

} // namespace regent
