#pragma once

#include "actors/controller/context.hpp"
#include "messages/decision.hpp"

#include <regent/caf_compat.hpp>

#include <memory>
#include <vector>

namespace regent {

/// Answered with the decision, worked out further. The context is lent until then: the controller
/// does not touch it meanwhile.
struct PlanTransitions {
  std::shared_ptr<const ControllerContext> context;
  Decision decision;
};

/// Which changes of the oldest unconfirmed plan have been committed.
struct ConfirmTransitions {
  std::vector<bool> landed;
};

struct ForgetPartitions {
  PartitionKeys keys;
};

} // namespace regent

REGENT_MESSAGE(regent::PlanTransitions)
REGENT_MESSAGE(regent::Decision)
REGENT_MESSAGE(regent::ConfirmTransitions)
REGENT_MESSAGE(regent::ForgetPartitions)

namespace regent {

using StateMachineActor =
    compat::Actor<Decision(PlanTransitions), void(ConfirmTransitions), void(ForgetPartitions)>;

[[nodiscard]] StateMachineActor spawn_partition_state_machine(caf::actor_system& system);
[[nodiscard]] StateMachineActor spawn_replica_state_machine(caf::actor_system& system);

} // namespace regent
