#pragma once

#include <regent/module.hpp>

namespace regent {

/// Automatic leader balancing. It has no more than a user's module has: the public headers.
[[nodiscard]] Module leader_balancing();

} // namespace regent
