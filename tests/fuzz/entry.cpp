// libFuzzer's way in. It passes over flags with two dashes, so these are ours:
//
//   regent_fuzzer --target=NAME [--seed-into=FOLDER] [libFuzzer's flags, folders and files]
#include "tests/fuzz/targets.hpp"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <span>

namespace regent::fuzz {
namespace {

Target chosen_target;

std::optional<std::string_view> flag_value(std::span<char*> arguments, std::string_view prefix) {
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(prefix)) {
      return argument.substr(prefix.size());
    }
  }
  return std::nullopt;
}

void write_seeds(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  int number = 0;
  for (const std::string& seed : chosen_target.seeds()) {
    std::ofstream file(folder / ("seed-" + std::to_string(++number)), std::ios::binary);
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file << seed;
  }
}

void choose_target(std::span<char*> arguments) {
  const auto targets = all_targets();
  const auto* found =
      std::ranges::find(targets, flag_value(arguments, "--target=").value_or(""), &Target::name);
  if (found == targets.end()) {
    throw std::invalid_argument("give --target=NAME, with a name that tests/fuzz/run --help lists");
  }
  chosen_target = *found;
  if (const auto folder = flag_value(arguments, "--seed-into=")) {
    write_seeds(*folder);
  }
}

} // namespace
} // namespace regent::fuzz

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer's choice.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  regent::fuzz::choose_target({*arguments, static_cast<std::size_t>(*count)});
  return 0;
}

/// An exception ends the process, which libFuzzer reports with the input.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  regent::fuzz::chosen_target.feed({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
