#pragma once

#include "tools/survey/fitness.hpp"

namespace regent::survey {

/// Listens on each for a moment, as `run` would. One that is in use gets only a note, since it may
/// be this very Regent that has it.
void try_ports(Fitness& fitness, const std::vector<Endpoint>& ports);

} // namespace regent::survey
