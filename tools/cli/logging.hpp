// Logging as every command does it: to standard error, at the level of --log-level.
#pragma once

#include "messages/printable.hpp"
#include "tools/cli/command.hpp"

#include <spdlog/logger.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <memory>
#include <string>

namespace regent::cli {

inline void add_log_level(Flags& flags, std::string& level) {
  flags.add({.name = "--log-level",
             .target = &level,
             .help = "The least that is logged to standard error",
             .placeholder = "LEVEL",
             .choices = {"trace", "debug", "info", "warn", "warning", "error", "off"}});
}

/// A message may quote any name from outside. None may forge a line, or steer a terminal.
class PrintableMessage final : public spdlog::custom_flag_formatter {
public:
  void format(const spdlog::details::log_msg& message, const std::tm& /*time*/,
              spdlog::memory_buf_t& line) override {
    line.append(printable({message.payload.data(), message.payload.size()}));
  }
  [[nodiscard]] std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<PrintableMessage>();
  }
};

[[nodiscard]] inline std::shared_ptr<spdlog::logger> stderr_logger(const std::string& level) {
  auto log = std::make_shared<spdlog::logger>(
      "regent", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
  auto formatter = std::make_unique<spdlog::pattern_formatter>();
  formatter->add_flag<PrintableMessage>('v').set_pattern("%Y-%m-%d %H:%M:%S.%e %^%-7l%$ %v");
  log->set_formatter(std::move(formatter));
  log->set_level(spdlog::level::from_str(level));
  return log;
}

} // namespace regent::cli
