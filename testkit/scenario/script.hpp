// A scenario's text: commands, and what some of them are expected to print.
#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace regent::scenario {

using Lines = std::vector<std::string>;

/// Something in a scenario that cannot be understood or done.
class Mistake : public std::runtime_error {
public:
  Mistake(std::size_t line, const std::string& cause) : std::runtime_error(cause), line_(line) {}

  /// From 1.
  [[nodiscard]] std::size_t line() const { return line_; }

private:
  std::size_t line_;
};

struct Step {
  /// Of the command, from 1.
  std::size_t line = 0;
  /// Without the space around it.
  std::string command;
  /// Absent without a divider: the output is then not looked at.
  std::optional<Lines> expected;
  /// The lines after `divider`, up to and including `last`, hold the expectation.
  std::size_t divider = 0;
  std::size_t last = 0;

  /// Spacing does not count.
  [[nodiscard]] bool accepts(const Lines& output) const;
};

/// Throws Mistake.
[[nodiscard]] std::vector<Step> parse(std::string_view text);

/// `text` with each expectation that does not hold replaced by its step's output. All else stays
/// byte for byte. Throws Mistake if the result would not read back.
[[nodiscard]] std::string rewritten(std::string_view text, const std::vector<Lines>& outputs);

/// One line each, after "- " if only expected, "+ " if only printed, and two spaces if both.
[[nodiscard]] std::string diff(const Lines& expected, const Lines& output);

/// The runs of anything but spaces and tabs.
[[nodiscard]] std::vector<std::string_view> words_of(std::string_view line);

} // namespace regent::scenario
