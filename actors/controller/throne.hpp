// What the znodes of the election allow a candidate.
#pragma once

#include "actors/controller/election.hpp"

namespace regent {

/// Refuses a cluster that is on its way to KRaft.
[[nodiscard]] Error check_throne(const Throne& throne);

/// The epoch of whoever wins next.
[[nodiscard]] Result<ControllerEpoch> next_epoch(const Throne& throne);

} // namespace regent
