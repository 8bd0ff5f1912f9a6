#include "testkit/scenario/script.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace regent::scenario {

namespace {

constexpr std::string_view spacing = " \t";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
/// A diff takes memory by the product of its two sides. Past this it only lists them.
constexpr std::size_t most_diff_cells = 4'000'000;

struct SourceLine {
  /// As it is in the file, without its ending.
  std::string_view raw;
  std::string_view ending;
  /// Without a byte-order mark or the space around it.
  std::string_view content;

  [[nodiscard]] bool comment() const { return content.starts_with('#'); }
  [[nodiscard]] bool divider() const {
    return content.size() >= 3 && content.find_first_not_of('-') == std::string_view::npos;
  }
};

std::string_view trimmed(std::string_view text) {
  if (text.starts_with(byte_order_mark)) {
    text.remove_prefix(byte_order_mark.size());
  }
  text.remove_prefix(std::min(text.find_first_not_of(spacing), text.size()));
  return text.substr(0, text.find_last_not_of(spacing) + 1);
}

std::vector<SourceLine> lines_of(std::string_view text) {
  std::vector<SourceLine> lines;
  while (!text.empty()) {
    const std::string_view raw = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(raw.size());
    const std::string_view ending = text.substr(0, text.starts_with("\r\n") ? 2 : 1);
    text.remove_prefix(ending.size());
    lines.push_back({raw, ending, trimmed(raw)});
    const auto* const control = std::ranges::find_if(
        raw, [](unsigned char letter) { return letter < ' ' && letter != '\t'; });
    if (control != raw.end()) {
      throw Mistake(lines.size(),
                    fmt::format("this line holds the control character {:#04x}. Save the file as "
                                "plain UTF-8, not as UTF-16 or with colour codes",
                                static_cast<int>(*control)));
    }
  }
  return lines;
}

bool same_words(std::string_view left, std::string_view right) {
  return words_of(left) == words_of(right);
}

void check_version(const SourceLine& line, std::size_t number, bool first) {
  const auto words = words_of(line.content.substr(0, line.content.find('#')));
  if (!first) {
    throw Mistake(number, "the version must come before every command");
  }
  if (words.size() != 2 || words[1] != "1") {
    throw Mistake(number,
                  fmt::format(R"(this Regent reads only "version 1", not "{}")", line.content));
  }
}

} // namespace

std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words;
  for (auto start = line.find_first_not_of(spacing); start != std::string_view::npos;) {
    const auto end = line.find_first_of(spacing, start);
    words.push_back(line.substr(start, end - start));
    start = line.find_first_not_of(spacing, end);
  }
  return words;
}

bool Step::accepts(const Lines& output) const {
  return !expected || std::ranges::equal(*expected, output, same_words);
}

std::vector<Step> parse(std::string_view text) {
  std::vector<Step> steps;
  Lines* expectation = nullptr;
  std::size_t number = 0;
  for (const SourceLine& line : lines_of(text)) {
    ++number;
    if (line.comment()) {
      continue;
    }
    if (line.content.empty()) {
      expectation = nullptr;
    } else if (line.divider()) {
      // Were this let through, a rewrite would take the command above it for old output.
      if (steps.empty() || steps.back().expected) {
        throw Mistake(number, "this divider follows no command. An empty line must end the "
                              "expected output before the next command");
      }
      expectation = &steps.back().expected.emplace();
      steps.back().divider = steps.back().last = number;
    } else if (expectation != nullptr) {
      expectation->emplace_back(line.raw.substr(0, line.raw.find_last_not_of(spacing) + 1));
      steps.back().last = number;
    } else if (words_of(line.content).at(0) == "version") {
      check_version(line, number, steps.empty());
    } else {
      steps.push_back({.line = number, .command = std::string(line.content)});
    }
  }
  if (steps.empty()) {
    throw Mistake(1, "there is no command in this file");
  }
  return steps;
}

std::string rewritten(std::string_view text, const std::vector<Lines>& outputs) {
  const std::vector<Step> steps = parse(text);
  const std::vector<SourceLine> lines = lines_of(text);
  const std::string_view newline = lines.front().ending;
  std::string result;
  std::size_t done = 0;
  const auto copy = [&](const SourceLine& line) { result.append(line.raw).append(line.ending); };

  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    if (step.accepts(outputs.at(index))) {
      continue;
    }
    for (; done < step.last; ++done) {
      if (done < step.divider || lines[done].comment()) {
        copy(lines[done]);
      }
    }
    if (!result.ends_with('\n') && !result.ends_with('\r')) {
      result += newline;
    }
    for (const std::string& line : outputs[index]) {
      result.append(line).append(newline);
    }
  }
  std::for_each(lines.begin() + static_cast<std::ptrdiff_t>(done), lines.end(), copy);

  const std::vector<Step> again = parse(result);
  for (std::size_t index = 0; index < steps.size(); ++index) {
    if (again.size() != steps.size() || !again[index].accepts(outputs[index])) {
      throw Mistake(steps[index].line, "the output cannot be written as an expectation");
    }
  }
  return result;
}

std::string diff(const Lines& expected, const Lines& output) {
  // common[i][j] is the length of the longest run that expected[i..] and output[j..] share.
  const bool aligned = expected.size() * output.size() <= most_diff_cells;
  std::vector<std::vector<std::size_t>> common;
  if (aligned) {
    common.assign(expected.size() + 1, std::vector<std::size_t>(output.size() + 1));
    for (std::size_t i = expected.size(); i-- > 0;) {
      for (std::size_t j = output.size(); j-- > 0;) {
        common[i][j] = same_words(expected[i], output[j])
                           ? common[i + 1][j + 1] + 1
                           : std::max(common[i + 1][j], common[i][j + 1]);
      }
    }
  }
  std::string text;
  for (std::size_t i = 0, j = 0; i < expected.size() || j < output.size();) {
    const bool both = i < expected.size() && j < output.size();
    if (both && same_words(expected[i], output[j])) {
      text += fmt::format("  {}\n", output[j++]);
      ++i;
    } else if (both ? !aligned || common[i + 1][j] >= common[i][j + 1] : i < expected.size()) {
      text += fmt::format("- {}\n", expected[i++]);
    } else {
      text += fmt::format("+ {}\n", output[j++]);
    }
  }
  return text;
}

} // namespace regent::scenario
