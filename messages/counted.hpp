#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace regent {

/// "1 topic", "2 topics".
[[nodiscard]] std::string counted(std::integral auto count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

} // namespace regent
