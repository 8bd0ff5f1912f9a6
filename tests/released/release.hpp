// Release 0.1.0: its files from git's history, and what its code wrote.
#pragma once

#include "tests/support/locations.hpp"
#include "tests/support/process.hpp"

#include <absl/strings/str_split.h>
#include <catch2/catch.hpp>

namespace regent::test {

/// Puts these files and folders of the release below `folder`, as they were.
inline void extract_release(const std::filesystem::path& folder, const CommandLine& paths) {
  const std::string commit = "2f3f12f10df1a25915fb0b565bd7ea1a7e278edf";
  if (run({"git", "-C", source_dir(), "cat-file", "-e", commit}).status != 0) {
    FAIL("This suite needs a git clone that has commit "
         << commit << ". In a shallow one, run `git fetch --unshallow`.");
  }
  std::filesystem::create_directories(folder);
  const auto archive = folder / "release.tar";
  output_of(joined({"git", "-C", source_dir(), "archive", "--output", archive, commit}, paths));
  output_of({"tar", "-xf", archive, "-C", folder});
}

[[nodiscard]] inline std::filesystem::path fixture(const std::string& name) {
  return source_dir() / "tests/released/fixtures/0.1.0" / name;
}

[[nodiscard]] inline std::vector<std::string> fixture_lines(const std::string& name) {
  std::vector<std::string> lines =
      absl::StrSplit(read_file(fixture(name)), '\n', absl::SkipEmpty());
  REQUIRE_FALSE(lines.empty());
  return lines;
}

} // namespace regent::test
