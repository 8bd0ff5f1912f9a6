// What `check` and `what-if` share on the command line.
#pragma once

#include "actors/modules/what_if/verdict.hpp"
#include "tools/cli/command.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>

namespace regent::cli {

struct SurveyFlags {
  static constexpr const char* timeout_rule = "--timeout takes from 1 to 3600 seconds";

  bool json = false;
  std::int32_t timeout = 15;

  void add_to(Flags& flags) {
    flags.option("--json", json, "Print JSON, in which no list is cut short");
    flags.option("--timeout", timeout, "How long to wait for ZooKeeper, and for a broker",
                 "SECONDS");
  }

  /// Absent if the flag breaks `timeout_rule`.
  [[nodiscard]] std::optional<std::chrono::seconds> patience() const {
    return timeout >= 1 && timeout <= 3600 ? std::optional(std::chrono::seconds(timeout))
                                           : std::nullopt;
  }

  /// Prints the findings, and gives the exit status, which holds even if their reader has gone.
  template <class Findings>
  [[nodiscard]] int conclude(const Findings& findings) const {
    std::signal(SIGPIPE, SIG_IGN);
    const std::string text = json ? as_json(findings) : as_text(findings);
    const bool lost = std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0;
    if (lost && errno == EPIPE) {
      std::clearerr(stdout);
    } else if (lost && findings.verdict() == survey::Verdict::Yes) {
      // The status of other commands' failures would read as a no.
      return static_cast<int>(survey::Verdict::CannotTell);
    }
    return static_cast<int>(findings.verdict());
  }
};

[[nodiscard]] inline int refuse_survey(std::string_view command, std::string_view cause) {
  fmt::print(stderr, "regent {}: {}\n", command, cause);
  return exit_bad_usage;
}

} // namespace regent::cli
