// What `status` and `why` share: they ask a running Regent over HTTP, and print its answer.
#pragma once

#include "runtime/monitor/report.hpp"
#include "tools/cli/command.hpp"

#include <optional>
#include <string>

namespace regent::cli {

/// The node that was asked is not the active controller: ask another.
inline constexpr int exit_standby = 3;

struct Inquiry {
  const char* command;
  monitor::Subject subject;
  std::string http;
  bool json = false;

  void add_flags(Flags& flags);
  /// Both return the exit status. `otherwise` is asked if what `request` names is not found.
  [[nodiscard]] int make(const monitor::HttpRequest& request,
                         const std::optional<monitor::HttpRequest>& otherwise = {}) const;
  [[nodiscard]] int fail(int status, const Error& error) const;
};

} // namespace regent::cli
