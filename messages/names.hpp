#pragma once

#include <regent/error.hpp>

#include <string_view>

namespace regent {

/// Modules and their records are named by the same rule, which keeps a name one step of a path.
[[nodiscard]] Error check_topic_name(std::string_view name, std::string_view kind = "topic");

} // namespace regent
