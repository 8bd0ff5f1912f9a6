#pragma once

#include <filesystem>

namespace regent::test {

/// The root of the checkout.
[[nodiscard]] std::filesystem::path source_dir();
/// The root of this build.
[[nodiscard]] std::filesystem::path binary_dir();
/// The `regent` program of this build.
[[nodiscard]] std::filesystem::path regent_program();

} // namespace regent::test
