// Partitions whose state has a controller epoch above this term's, as after a restore. As under
// Kafka's controller, brokers are told what is stored, and no election overwrites it.
#pragma once

#include "actors/controller/term/enact.hpp"

namespace regent {

[[nodiscard]] inline bool has_later_epoch(const ControllerContext& context,
                                          const PartitionState& state) {
  return state.leadership.controller_epoch > context.epoch;
}

/// Enacts what a leader or an operator has asked for, on such partitions too. One that is written
/// is an ordinary one from then on.
Task<std::size_t> enact_on_request(Term& term, PartitionKeys keys, Rule rule, std::string cause,
                                   const Proposer* proposer = nullptr);

/// No rule does this, as they are set aside.
Task<> tell_of_later_epochs(Term& term, const BrokerList& started);

} // namespace regent
