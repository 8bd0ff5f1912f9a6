// A scenario's text, and the arguments of its commands. No command is run.
#include "testkit/scenario/arguments.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/locations.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace regent::fuzz {
namespace {

using scenario::Arguments;
using scenario::Lines;
using scenario::Mistake;
using scenario::Step;

/// The ways in which commands take their arguments.
constexpr auto takers = std::to_array<void (*)(Arguments&)>({
    [](Arguments& it) { require(!it.word("a word").empty(), "a word has letters"); },
    [](Arguments& it) {
      const int number = it.number("a number", 1, 99);
      require(number >= 1 && number <= 99, "a number is within its range");
    },
    [](Arguments& it) { require(std::ranges::min(it.brokers()).value() >= 0, "ids are ids"); },
    [](Arguments& it) {
      for (const TopicPartition& id : it.partitions()) {
        require(!id.topic.empty() && id.partition.value() >= 0, "a partition is named in full");
      }
    },
    [](Arguments& it) {
      const auto time = it.duration();
      require(time.count() >= 0 && time <= std::chrono::hours(24), "a time is a day at most");
    },
    [](Arguments& it) {
      require(it.path().starts_with('/'), "a path is absolute");
      require(!it.rest().starts_with(' ') && !it.more(), "the rest is all that is left");
    },
    [](Arguments& it) {
      require(it.number_option("count").value_or(0) >= 0, "an option is within its range");
      it.flag("silently");
      it.settings();
      require(!it.option("count") && !it.flag("silently") && it.settings().empty(),
              "a word is taken once");
    },
});

void take_arguments(const Step& step) {
  for (const auto take : takers) {
    try {
      Arguments arguments(step);
      take(arguments);
      if (arguments.more()) {
        take(arguments);
      }
    } catch (const Mistake& mistake) {
      require(mistake.line() == step.line, "a mistake names its command's line");
    }
  }
}

void require_faithful_diff(const Lines& expected, const Lines& output) {
  std::size_t from_expected = 0;
  std::size_t from_output = 0;
  std::istringstream lines(scenario::diff(expected, output));
  for (std::string line; std::getline(lines, line);) {
    from_expected += line.starts_with('+') ? 0 : 1;
    from_output += line.starts_with('-') ? 0 : 1;
  }
  require(from_expected == expected.size() && from_output == output.size(),
          "a diff shows each line of both sides once");
}

/// Gives each step the next one's expectation for its output.
void require_faithful_rewrite(std::string_view text, const std::vector<Step>& steps) {
  std::vector<Lines> outputs;
  outputs.reserve(steps.size());
  for (const Step& step : steps) {
    outputs.push_back(step.expected.value_or(Lines{"ok"}));
  }
  require(scenario::rewritten(text, outputs) == text, "a scenario that holds is left as it is");

  require_faithful_diff(outputs.front(), outputs.back());
  std::ranges::rotate(outputs, outputs.begin() + 1);
  std::string rewritten;
  try {
    rewritten = scenario::rewritten(text, outputs);
  } catch (const Mistake&) {
    // Taking lines out can join a CR and an LF, and with that lose an empty line.
    require(text.find('\r') != std::string_view::npos, "any expectation can be written");
    return;
  }
  require(std::ranges::equal(scenario::parse(rewritten), steps, {}, &Step::command, &Step::command),
          "a rewrite keeps the commands");
  require(scenario::rewritten(rewritten, outputs) == rewritten, "a rewritten scenario holds");
}

bool feed_scenario(std::string_view text) {
  std::vector<Step> steps;
  try {
    steps = scenario::parse(text);
  } catch (const Mistake& mistake) {
    require(mistake.line() >= 1 && mistake.line() <= text.size() + 1, "a mistake names a line");
    return false;
  }
  require(!steps.empty(), "a scenario has a command");
  // Each refusal is an exception, which takes longer than all the parsing.
  take_arguments(steps.front());
  require_faithful_rewrite(text, steps);
  return true;
}

/// Each of the project's scenarios, and each of their commands alone.
Inputs scenario_seeds() {
  Inputs seeds;
  for (const auto& entry :
       std::filesystem::directory_iterator(test::source_dir() / "tests" / "scenarios")) {
    if (entry.path().extension() == ".txt") {
      std::ostringstream text;
      text << std::ifstream(entry.path()).rdbuf();
      seeds.push_back(text.str());
      for (const Step& step : scenario::parse(text.str())) {
        seeds.push_back(step.command);
      }
    }
  }
  std::ranges::sort(seeds);
  seeds.erase(std::ranges::unique(seeds).begin(), seeds.end());
  return seeds;
}

} // namespace

Target scenario_target() {
  return {"scenario", feed_scenario, scenario_seeds};
}

} // namespace regent::fuzz
