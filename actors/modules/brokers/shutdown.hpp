#pragma once

#include "actors/controller/term/term.hpp"

namespace regent {

void declare_controlled_shutdown(Term& term);

} // namespace regent
