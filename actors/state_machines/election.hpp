// Who leads a partition. Every leader that Regent names is chosen here.
#pragma once

#include "actors/controller/context.hpp"
#include "messages/decision.hpp"

namespace regent {

/// Gives the draft a leader, and the ISR that goes with it. False, with the draft untouched, if no
/// replica qualifies. `decision` hears of a fault of the leader policy.
[[nodiscard]] bool elect(const ControllerContext& context, Election election,
                         PartitionChange& change, Decision& decision);

} // namespace regent
