// What the znodes of the election allow a candidate.
#pragma once

#include "actors/controller/election.hpp"

namespace regent {

/// Refuses a cluster that is on its way to KRaft.
[[nodiscard]] Error check_controller_znodes(const ControllerZnodes& role);

/// The epoch of whoever wins next.
[[nodiscard]] Result<ControllerEpoch> next_epoch(const ControllerZnodes& role);

} // namespace regent
