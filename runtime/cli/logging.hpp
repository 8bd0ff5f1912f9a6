// Logging as every command does it: to standard error, at the level of --log-level.
#pragma once

#include "runtime/cli/command.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <memory>
#include <string>

namespace regent::cli {

inline void add_log_level(Flags& flags, std::string& level) {
  flags.add({.name = "--log-level",
             .target = &level,
             .help = "The least that is logged to standard error",
             .placeholder = "LEVEL",
             .choices = {"trace", "debug", "info", "warn", "error", "off"}});
}

[[nodiscard]] inline std::shared_ptr<spdlog::logger> stderr_logger(const std::string& level) {
  auto log = std::make_shared<spdlog::logger>(
      "regent", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
  log->set_pattern("%Y-%m-%d %H:%M:%S.%e %^%-7l%$ %v");
  log->set_level(spdlog::level::from_str(level));
  return log;
}

} // namespace regent::cli
