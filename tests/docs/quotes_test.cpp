// Each C++ block in the docs is a quotation from a file that the build compiles:
//
//   <!-- from tests/docs/embedding_test.cpp -->
//   ```cpp
//
// Its lines must stand in that file one after another, at any indentation.
#include "tests/support/locations.hpp"
#include "tests/support/temp_dir.hpp"

#include <catch2/catch.hpp>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>

namespace regent::test {
namespace {

using Lines = std::vector<std::string>;

Lines trimmed_lines(const std::string& text) {
  Lines lines = absl::StrSplit(text, '\n');
  for (std::string& line : lines) {
    absl::StripAsciiWhitespace(&line);
  }
  return lines;
}

/// A text that names, in quotes, each source that is compiled alone or as part of a unity file.
std::string compiled_files() {
  std::string text = read_file(binary_dir() / "compile_commands.json");
  for (const std::string& line : trimmed_lines(text)) {
    const Lines words = absl::StrSplit(line, '"');
    if (words.size() > 3 && words[1] == "file" && words[3].ends_with("_cxx.cxx")) {
      text += read_file(words[3]);
    }
  }
  return text;
}

/// What is wrong with the page's C++ blocks, each with its line.
Lines misquotations(const std::string& page) {
  constexpr std::string_view opening = "<!-- from ";
  constexpr std::string_view closing = " -->";
  const std::string compiled = compiled_files();
  const Lines lines = trimmed_lines(page);
  Lines faults;
  for (auto fence = lines.begin(); fence != lines.end(); ++fence) {
    if (*fence != "```cpp" && *fence != "```c++") {
      continue;
    }
    const std::string place = "line " + std::to_string(fence - lines.begin() + 1) + ": ";
    const std::string marker = fence == lines.begin() ? "" : *(fence - 1);
    if (!marker.starts_with(opening) || !marker.ends_with(closing)) {
      faults.push_back(place + "no <!-- from FILE --> comes before the block");
      continue;
    }
    const auto file =
        source_dir() / marker.substr(opening.size(), marker.rfind(closing) - opening.size());
    const Lines source = trimmed_lines(read_file(file));
    const auto end = std::find(fence, lines.end(), "```");
    if (file.extension() != ".hpp" && compiled.find(file.string() + '"') == std::string::npos) {
      faults.push_back(place + "the build does not compile that file");
    } else if (std::search(source.begin(), source.end(), fence + 1, end) == source.end()) {
      faults.push_back(place + "the file does not hold these lines");
    }
  }
  return faults;
}

} // namespace

TEST_CASE("The docs' code is that of compiled files") {
  std::vector<std::filesystem::path> pages{source_dir() / "README.md"};
  std::error_code no_docs;
  for (const auto& entry : std::filesystem::directory_iterator(source_dir() / "docs", no_docs)) {
    if (entry.path().extension() == ".md") {
      pages.push_back(entry.path());
    }
  }
  for (const auto& page : pages) {
    CAPTURE(page);
    CHECK_THAT(misquotations(read_file(page)), Catch::Equals(Lines{}));
  }
}

TEST_CASE("A block that is no quotation is found out") {
  const std::string here = "<!-- from tests/docs/quotes_test.cpp -->\n";
  CHECK(misquotations(here + "```cpp\nLines faults;\n```\n").empty());
  CHECK(misquotations(here + "```cpp\nLines faults;\nreturn faults;\n```\n") ==
        Lines{"line 2: the file does not hold these lines"});
  CHECK(misquotations("```cpp\nLines faults;\n```\n") ==
        Lines{"line 1: no <!-- from FILE --> comes before the block"});
  CHECK(misquotations("<!-- from CMakeLists.txt -->\n```cpp\nendif()\n```\n") ==
        Lines{"line 2: the build does not compile that file"});
}

} // namespace regent::test
