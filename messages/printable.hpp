#pragma once

#include <string>
#include <string_view>

namespace regent {

/// A name from outside, fit for a log line or a terminal: control and invisible characters, and
/// bytes that are not UTF-8, become escapes such as \x1b.
[[nodiscard]] std::string printable(std::string_view text);

} // namespace regent
