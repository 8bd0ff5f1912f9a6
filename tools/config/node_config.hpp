// What a node is told: by its flags, else by --set, else by its file.
#pragma once

#include "runtime/listeners.hpp"

#include <optional>
#include <string>
#include <vector>

namespace regent::tools {

struct ConfigFile {
  /// For messages.
  std::string name;
  std::string text;
};

[[nodiscard]] Result<ConfigFile> read_config_file(const std::string& path);

struct ConfigSources {
  BrokerId id;
  /// These two are empty where the flag is not given.
  std::string zookeeper;
  std::string listeners;
  /// Each as KEY=VALUE.
  std::vector<std::string> assignments;
  std::optional<ConfigFile> file;
};

struct NodeConfig {
  std::string zookeeper;
  Listeners listeners;
  /// Each has passed check_setting.
  ConfigMap settings;
  /// The keys whose values are the file's.
  std::vector<std::string> from_file;
};

/// The error has a printable line for each fault, which begins with where the value was given.
[[nodiscard]] Result<NodeConfig> resolve_node_config(const ConfigSources& sources);

/// For a command that only calls on a cluster: the security settings and the brokers' own listener,
/// from the file and the assignments. Errors are as above.
[[nodiscard]] Result<ConfigMap> resolve_security(const ConfigSources& sources);

} // namespace regent::tools
