#include "tools/cli/node_flags.hpp"

#include "messages/printable.hpp"
#include "tools/cli/logging.hpp"
#include "tools/config/node_config.hpp"

#include <fmt/format.h>

namespace regent::cli {

void add_node_flags(Flags& flags, NodeFlags& given) {
  flags.option("--config", given.config,
               "Java properties, such as a broker's server.properties. The other flags\n"
               "come before it",
               "FILE");
  flags.option("--zookeeper", given.zookeeper,
               "The brokers' zookeeper.connect. Required, unless the file has it",
               "HOSTS[/CHROOT]");
  flags.required("--id", given.id, "A node id that no broker has or will have");
  flags.option("--listeners", given.listeners,
               "An address for each listener name that the brokers have. To bind a\n"
               "wildcard, also --set advertised.listeners. Required, unless the file\n"
               "is Regent's own and has listeners. It replaces all the file's addresses",
               "NAME://HOST:PORT[,...]");
  flags.option("--take-over", given.take_over,
               "Displace a broker's controller, now and whenever one wins again.\n"
               "Without this, wait until the role is free");
  flags.option("--set", given.settings,
               "A setting under Kafka's name; may be repeated. Those given neither\n"
               "here nor in the file are taken from the brokers",
               "KEY=VALUE");
  add_log_level(flags, given.log_level);
}

Result<NodeSetup> node_setup(const NodeFlags& given) {
  tools::ConfigSources sources{.id = BrokerId(given.id),
                               .zookeeper = given.zookeeper,
                               .listeners = given.listeners,
                               .assignments = given.settings};
  if (!given.config.empty()) {
    auto file = tools::read_config_file(given.config);
    if (!file) {
      return file.error();
    }
    sources.file = *std::move(file);
  }
  auto resolved = tools::resolve_node_config(sources);
  if (!resolved) {
    return resolved.error();
  }
  NodeSetup setup{.zookeeper = std::move(resolved->zookeeper),
                  .id = sources.id,
                  .listeners = std::move(resolved->listeners),
                  .take_over = given.take_over,
                  .settings = std::move(resolved->settings),
                  .log = stderr_logger(given.log_level)};
  if (auto error = check_node_setup(setup)) {
    return error;
  }
  if (sources.file) {
    setup.log->info("Taken from {}: [{}]", printable(given.config),
                    fmt::join(resolved->from_file, ", "));
  }
  return setup;
}

} // namespace regent::cli
