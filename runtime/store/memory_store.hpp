#pragma once

#include "messages/protocols.hpp"
#include "runtime/store/memory_ensemble.hpp"

namespace regent {

/// One client of the ensemble. It has no session until it is sent OpenSession. It uses no thread
/// and no clock, and so runs under a deterministic scheduler too.
[[nodiscard]] StoreActor spawn_memory_store(caf::actor_system& system, MemoryEnsemblePtr ensemble);

} // namespace regent
