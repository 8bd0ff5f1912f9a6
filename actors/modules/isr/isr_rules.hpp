#pragma once

#include "actors/controller/context.hpp"
#include "messages/decision.hpp"

#include <regent/requests.hpp>

namespace regent::rules {

/// Puts the proposed ISR in the draft, or says why not. A proposal that repeats the current state
/// succeeds and changes nothing. A refusal may raise the leader epoch, to free an old leader.
[[nodiscard]] Error accept_proposal(const ControllerContext& context, PartitionChange& change,
                                    BrokerId sender, const AlterPartition::Proposal& proposal);

} // namespace regent::rules
