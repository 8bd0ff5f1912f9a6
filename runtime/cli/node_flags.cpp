#include "runtime/cli/node_flags.hpp"

#include "runtime/cli/logging.hpp"

#include <fmt/format.h>

#include <optional>

namespace regent::cli {
namespace {

Result<ConfigMap> parse_assignments(const std::vector<std::string>& assignments) {
  ConfigMap settings;
  for (const auto& text : assignments) {
    const auto equals = text.find('=');
    if (equals == std::string::npos || equals == 0) {
      return Error{ErrorCode::InvalidConfig,
                   fmt::format("--set takes KEY=VALUE, and was given \"{}\"", text)};
    }
    settings[text.substr(0, equals)] = text.substr(equals + 1);
  }
  return settings;
}

} // namespace

void add_node_flags(Flags& flags, NodeFlags& given) {
  flags.add({.name = "--zookeeper",
             .target = &given.zookeeper,
             .help = "The brokers' zookeeper.connect",
             .placeholder = "HOSTS[/CHROOT]",
             .required = true});
  flags.add({.name = "--id",
             .target = &given.id,
             .help = "A node id that no broker has or will have",
             .required = true});
  flags.add({.name = "--listeners",
             .target = &given.listeners,
             .help = "An address for each listener name that the brokers have. To bind a\n"
                     "wildcard, also --set advertised.listeners",
             .placeholder = "NAME://HOST:PORT[,...]",
             .required = true});
  flags.option("--take-over", given.take_over,
               "Displace a broker's controller, now and whenever one wins again.\n"
               "Without this, wait until the role is free");
  flags.add({.name = "--set",
             .target = &given.settings,
             .help = "A setting under Kafka's name; may be repeated. Those not given are\n"
                     "taken from the brokers",
             .placeholder = "KEY=VALUE"});
  add_log_level(flags, given.log_level);
}

Result<NodeSetup> node_setup(const NodeFlags& given) {
  auto settings = parse_assignments(given.settings);
  if (!settings) {
    return settings.error();
  }
  std::optional<std::string_view> advertised;
  if (const auto found = settings->find("advertised.listeners"); found != settings->end()) {
    advertised = found->second;
  }
  auto listeners = resolve_listeners(given.listeners, advertised);
  if (!listeners) {
    return listeners.error();
  }
  NodeSetup setup{.zookeeper = given.zookeeper,
                  .id = BrokerId(given.id),
                  .listeners = *std::move(listeners),
                  .take_over = given.take_over,
                  .settings = *std::move(settings),
                  .log = stderr_logger(given.log_level)};
  if (auto error = check_node_setup(setup)) {
    return error;
  }
  return setup;
}

} // namespace regent::cli
