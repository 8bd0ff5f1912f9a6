#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string>

namespace regent {

/// An event logs one line however much it touches: the line names the first, and then this.
[[nodiscard]] inline std::string and_more(std::size_t others) {
  return others == 0 ? "" : fmt::format(" (and {} more)", others);
}

} // namespace regent
