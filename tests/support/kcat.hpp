#pragma once

#include "tests/support/process.hpp"

#include <string>
#include <vector>

namespace regent::test {

using Lines = std::vector<std::string>;

/// Both leave out the empty ones.
[[nodiscard]] Lines lines_of(const std::string& text);
[[nodiscard]] Lines sorted_lines(const std::string& text);

/// A kcat that keeps going while brokers are down.
[[nodiscard]] CommandLine kcat(const std::string& bootstrap, const CommandLine& arguments);

/// Every committed message, sorted.
[[nodiscard]] Lines consume(const std::string& bootstrap, const std::string& topic);

} // namespace regent::test
