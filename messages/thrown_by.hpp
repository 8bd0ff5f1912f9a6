#pragma once

#include "messages/printable.hpp"

#include <exception>
#include <optional>
#include <string>
#include <utility>

namespace regent {

/// Runs code of a user's, and says what it threw, if anything.
template <class Function>
[[nodiscard]] std::optional<std::string> thrown_by(Function&& function) {
  try {
    std::forward<Function>(function)();
    return std::nullopt;
  } catch (const std::exception& exception) {
    return printable(exception.what());
  } catch (...) {
    return "something that is no std::exception";
  }
}

} // namespace regent
