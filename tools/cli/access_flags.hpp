// How a command that only calls on a cluster gets into a secured one.
#pragma once

#include "runtime/security/security.hpp"
#include "tools/cli/command.hpp"
#include "tools/config/node_config.hpp"

namespace regent::cli {

struct AccessFlags {
  std::string config;
  std::vector<std::string> settings;

  void add_to(Flags& flags) {
    flags.option("--config", config,
                 "For a secured cluster: Regent's properties, or a broker's. Only the\n"
                 "security settings are read",
                 "FILE");
    flags.option("--set", settings, "A security setting; may be repeated", "KEY=VALUE");
  }

  [[nodiscard]] Result<security::SecurityPtr> load(std::shared_ptr<spdlog::logger> log) const {
    tools::ConfigSources sources{.assignments = settings};
    if (!config.empty()) {
      auto file = tools::read_config_file(config);
      if (!file) {
        return file.error();
      }
      sources.file = *std::move(file);
    }
    const auto resolved = tools::resolve_security(sources);
    const auto loaded =
        resolved ? security::Security::load(*resolved, std::move(log)) : resolved.error();
    return loaded ? Result(security::SecurityPtr(*loaded)) : loaded.error();
  }
};

} // namespace regent::cli
