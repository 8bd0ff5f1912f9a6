#include "actors/state_machines/state_machine_actor.hpp"

#include "actors/state_machines/partition_state_machine.hpp"
#include "actors/state_machines/replica_state_machine.hpp"

namespace regent {

namespace {

template <class Machine>
StateMachineActor::behavior_type state_machine(const std::shared_ptr<Machine>& machine) {
  return {
      [machine](PlanTransitions& request) {
        machine->plan(*request.context, request.decision);
        return std::move(request.decision);
      },
      [machine](const ConfirmTransitions& message) { machine->confirm(message.landed); },
      [machine](const ForgetPartitions& message) { machine->forget(message.keys); },
  };
}

} // namespace

StateMachineActor spawn_partition_state_machine(caf::actor_system& system) {
  return system.spawn(state_machine<PartitionStateMachine>,
                      std::make_shared<PartitionStateMachine>());
}

StateMachineActor spawn_replica_state_machine(caf::actor_system& system) {
  return system.spawn(state_machine<ReplicaStateMachine>, std::make_shared<ReplicaStateMachine>());
}

} // namespace regent
