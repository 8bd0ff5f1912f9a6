#include "tools/config/node_config.hpp"

#include "actors/controller/rules/obstacles.hpp"
#include "actors/controller/rules/preflight.hpp"
#include "messages/config_values.hpp"
#include "messages/format.hpp"
#include "messages/printable.hpp"
#include "messages/security/keys.hpp"
#include "messages/security/obstacles.hpp"
#include "messages/setting_keys.hpp"
#include "runtime/security/stores.hpp"
#include "runtime/store/zookeeper_address.hpp"
#include "tools/properties/properties.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace regent::tools {
namespace {

constexpr const char* zookeeper_key = "zookeeper.connect";
constexpr const char* listeners_key = "listeners";
constexpr const char* advertised_key = "advertised.listeners";

struct Given {
  std::string value;
  /// A flag, or FILE:LINE.
  std::string origin;
  bool in_file = false;
};
using Givens = std::map<std::string, Given, std::less<>>;

const Given* find_given(const Givens& givens, std::string_view key) {
  const auto found = givens.find(key);
  return found == givens.end() ? nullptr : &found->second;
}

class ConfigResolver {
public:
  explicit ConfigResolver(const ConfigSources& sources) : sources_(sources) {}

  Result<NodeConfig> resolve() {
    if (sources_.file) {
      if (Error error = read_file(*sources_.file)) {
        return error;
      }
      check_cluster_kind();
      check_id();
      take_from_file();
    }
    take_flags();
    settle_zookeeper();
    settle_listeners();
    settle_security();
    settle_settings();
    if (!security::is_secured(config_.settings, config_.listeners.bound)) {
      config_.settings.erase(security::protocol_map_key);
    }
    for (const auto& [key, given] : chosen_) {
      if (given.in_file) {
        config_.from_file.push_back(key);
      }
    }
    return faults_.empty() ? Result(std::move(config_)) : all_faults();
  }

  Result<ConfigMap> resolve_security() {
    if (Error error = sources_.file ? read_file(*sources_.file) : Error{}) {
      return error;
    }
    take_security_from_file();
    take_flags();
    settle_settings();
    ConfigMap& settings = config_.settings;
    const std::string listener = security::inter_broker_listener(settings);
    std::erase_if(settings, [](const auto& entry) { return !security::is_key(entry.first); });
    if (!listener.empty()) {
      settings.emplace("inter.broker.listener.name", listener);
    }
    return faults_.empty() ? Result(std::move(settings)) : all_faults();
  }

private:
  [[nodiscard]] Error all_faults() const {
    return failure(ErrorCode::InvalidConfig, "{}", fmt::join(faults_, "\n"));
  }

  void fault(std::string_view message) { faults_.push_back(printable(message)); }
  void fault(const Given& given, std::string_view cause) {
    fault(fmt::format("{}: {}", given.origin, cause));
  }
  void fault(const Given& given, std::string_view key, std::string_view cause) {
    const bool flag_says_key = !given.in_file && given.origin != "--set";
    fault(given, flag_says_key ? std::string(cause) : fmt::format("{}: {}", key, cause));
  }

  Error read_file(const ConfigFile& file) {
    const auto properties = parse_properties(file.text);
    if (!properties) {
      const std::string_view message = properties.error().message;
      const auto from_number = message.substr(message.find(' ') + 1);
      return {ErrorCode::InvalidConfig, printable(fmt::format("{}:{}", file.name, from_number))};
    }
    for (const auto& [key, value, line] : *properties) {
      file_[key] = {std::string(config::trim(value)), fmt::format("{}:{}", file.name, line), true};
    }
    return {};
  }

  /// Keys that Regent has no use for, but that show a cluster which it cannot serve.
  void check_cluster_kind() {
    for (const auto& [key, given] : file_) {
      // That has a check of its own.
      if (key != "inter.broker.protocol.version") {
        for (const Error& obstacle : config_obstacles(given.origin, {{key, given.value}})) {
          fault(obstacle.message);
        }
      }
    }
    if (const Given* roles = find_given(file_, "process.roles"); roles && !roles->value.empty()) {
      fault(*roles, fmt::format("process.roles={} makes this the file of a KRaft node, and Regent "
                                "controls only clusters in ZooKeeper mode",
                                roles->value));
    }
    // For the check of its value; config_obstacles has refused it if it is on.
    file_switch("zookeeper.metadata.migration.enable");
  }

  std::optional<bool> file_switch(std::string_view key) {
    const Given* given = find_given(file_, key);
    const auto flag = given ? config::parse_bool(given->value) : std::nullopt;
    if (given && !flag) {
      fault(*given,
            fmt::format(R"({} cannot be "{}": it must be true or false)", key, given->value));
    }
    return flag;
  }

  /// The file's id is never Regent's. If that broker were down and empty, nothing else would tell.
  void check_id() {
    for (const char* key : {"broker.id", "node.id"}) {
      const Given* given = find_given(file_, key);
      if (given != nullptr && sources_.id >= BrokerId(0) &&
          config::parse_integer(given->value) == sources_.id.value()) {
        fault(*given, key,
              fmt::format("{} is a broker's id, and Regent needs an --id that no broker has. If "
                          "this file is Regent's alone, remove the line",
                          sources_.id));
      }
    }
  }

  void take_security_from_file() {
    for (const auto& [key, given] : file_) {
      if (security::is_key(key) || key == "inter.broker.listener.name" ||
          key == "security.inter.broker.protocol") {
        chosen_.emplace(key, given);
      }
    }
  }

  void take_from_file() {
    take_security_from_file();
    auto keys = controller_keys();
    keys.insert(keys.end(), {zookeeper_key, listeners_key});
    // Where no ids are generated, none is reserved.
    if (!file_switch("broker.id.generation.enable").value_or(true)) {
      std::erase(keys, "reserved.broker.max.id");
    }
    for (const std::string_view key : keys) {
      if (const Given* given = find_given(file_, key)) {
        chosen_.emplace(key, *given);
      }
    }
  }

  void take_flags() {
    for (const std::string_view text : sources_.assignments) {
      const auto equals = text.find('=');
      const auto key = config::trim(text.substr(0, equals));
      if (equals == std::string_view::npos || key.empty()) {
        // What follows a mistyped equals sign may be a password.
        fault(fmt::format(R"(--set takes KEY=VALUE, and was given "{}")",
                          text.substr(0, text.find_first_of("=: "))));
      } else {
        chosen_[std::string(key)] = {std::string(config::trim(text.substr(equals + 1))), "--set"};
      }
    }
    if (!sources_.zookeeper.empty()) {
      chosen_[zookeeper_key] = {sources_.zookeeper, "--zookeeper"};
    }
    if (!sources_.listeners.empty()) {
      chosen_[listeners_key] = {sources_.listeners, "--listeners"};
    }
    // The file's two lists describe one process. Half of them would advertise the broker.
    const Given* listeners = find_given(chosen_, listeners_key);
    const Given* advertised = find_given(chosen_, advertised_key);
    if (listeners && !listeners->in_file && advertised && advertised->in_file) {
      chosen_.erase(advertised_key);
    }
  }

  void settle_zookeeper() {
    const Given* given = find_given(chosen_, zookeeper_key);
    if (given == nullptr) {
      fault("--zookeeper is required, unless the file of --config has zookeeper.connect");
    } else if (const auto address = parse_zookeeper_address(given->value); !address) {
      fault(*given, zookeeper_key, address.error().message);
    } else {
      config_.zookeeper = given->value;
    }
  }

  [[nodiscard]] bool is_brokers_file() const {
    return std::ranges::any_of(std::array{"broker.id", "node.id", "log.dirs", "log.dir"},
                               [this](const char* key) { return file_.contains(key); });
  }

  void settle_listeners() {
    const Given* bound = find_given(chosen_, listeners_key);
    if (bound == nullptr) {
      fault("--listeners is required, unless the file of --config has listeners");
      return;
    }
    if (bound->in_file && is_brokers_file()) {
      fault(*bound, listeners_key,
            "these are a broker's addresses, as the file has its id or its log "
            "directories; give Regent its own with --listeners");
      return;
    }
    if (const auto parsed = parse_listeners(bound->value); !parsed) {
      fault(*bound, listeners_key, parsed.error().message);
      return;
    }
    const Given* shown = find_given(chosen_, advertised_key);
    const Given& source = shown ? *shown : *bound;
    auto listeners = resolve_listeners(bound->value, source.value);
    if (!listeners) {
      fault(source, listeners.error().message);
      return;
    }
    if (const Error error = check_self({.endpoints = listeners->advertised})) {
      fault(source, shown ? advertised_key : listeners_key, error.message);
    }
    config_.listeners = *std::move(listeners);
  }

  void settle_settings() {
    for (const auto& [key, given] : chosen_) {
      if (key == zookeeper_key || key == listeners_key) {
        continue;
      }
      if (const Error error = check_setting(key, given.value)) {
        fault(given, error.message);
      } else if (key.ends_with(".listener.name") && lacks_listener(given.value)) {
        fault(given, fmt::format("{} names {}, which is not among Regent's listeners; give it one "
                                 "for each of the brokers' names",
                                 key, given.value));
      } else {
        config_.settings[key] = given.value;
      }
    }
  }

  [[nodiscard]] bool lacks_listener(std::string_view name) const {
    const auto& bound = config_.listeners.bound;
    return !bound.empty() &&
           std::ranges::count(bound, config::listener_name(name), &Endpoint::listener) == 0;
  }

  /// A plain cluster's file may have settings left over that Regent could not take.
  void settle_security() {
    ConfigMap values;
    for (const auto& [key, given] : chosen_) {
      values.emplace(key, given.value);
    }
    for (auto* list : {&config_.listeners.bound, &config_.listeners.advertised}) {
      for (Endpoint& each : *list) {
        each.security_protocol = security::protocol_of(values, each.listener).value_or("PLAINTEXT");
      }
    }
    if (!security::is_secured(values, config_.listeners.bound)) {
      std::erase_if(chosen_, [](const auto& entry) {
        const std::string& key = entry.first;
        return entry.second.in_file && security::is_key(key) && key != security::protocol_map_key &&
               key != "zookeeper.set.acl" && key != "zookeeper.ssl.client.enable";
      });
      return;
    }
    for (const auto& [key, given] : file_) {
      // check_cluster_kind has seen to the authorizer.
      if (const Error error = security::unserved_setting(given.origin, key, given.value);
          error && key != security::authorizer_key) {
        fault(error.message);
      }
    }
  }

  const ConfigSources& sources_;
  Givens file_;
  Givens chosen_;
  NodeConfig config_;
  std::vector<std::string> faults_;
};

} // namespace

Result<ConfigFile> read_config_file(const std::string& path) {
  auto text = security::read_small_file(path);
  if (!text) {
    return failure(ErrorCode::InvalidConfig, "cannot read {}: {}", printable(path),
                   text.error().message);
  }
  return ConfigFile{path, *std::move(text)};
}

Result<ConfigMap> resolve_security(const ConfigSources& sources) {
  return ConfigResolver(sources).resolve_security();
}

Result<NodeConfig> resolve_node_config(const ConfigSources& sources) {
  return ConfigResolver(sources).resolve();
}

} // namespace regent::tools
