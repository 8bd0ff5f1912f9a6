// regent run: the controller as a daemon beside a Kafka cluster.
#include "runtime/cli/command.hpp"
#include "runtime/cli/logging.hpp"
#include "runtime/cli/stop_signal.hpp"
#include "runtime/node.hpp"
#include "runtime/scheduler_config.hpp"

#include <fmt/format.h>

#include <csignal>
#include <optional>

namespace regent::cli {
namespace {

/// How long a stopping daemon waits for ZooKeeper and the brokers.
constexpr std::chrono::seconds stop_limit{10};

struct RunFlags {
  std::string zookeeper;
  std::int32_t id = 0;
  std::string listeners;
  bool take_over = false;
  std::vector<std::string> settings;
  std::string log_level = "info";
};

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

Result<NodeSetup> node_setup(const RunFlags& flags) {
  auto settings = parse_assignments(flags.settings);
  if (!settings) {
    return settings.error();
  }
  std::optional<std::string_view> advertised;
  if (const auto found = settings->find("advertised.listeners"); found != settings->end()) {
    advertised = found->second;
  }
  auto listeners = resolve_listeners(flags.listeners, advertised);
  if (!listeners) {
    return listeners.error();
  }
  NodeSetup setup{.zookeeper = flags.zookeeper,
                  .id = BrokerId(flags.id),
                  .listeners = *std::move(listeners),
                  .take_over = flags.take_over,
                  .settings = *std::move(settings),
                  .log = stderr_logger(flags.log_level)};
  if (auto error = check_node_setup(setup)) {
    return error;
  }
  return setup;
}

/// Straight to standard error, so that no log level hides why the program ended.
int give_up(int status, const std::string& cause) {
  fmt::print(stderr, "regent run: {}\n", cause);
  return status;
}

int serve(NodeSetup setup) {
  // A log that nobody reads any more must not end the controller.
  std::signal(SIGPIPE, SIG_IGN);
  const StopSignal stop;
  // Written before the controller's actor ends, and read after.
  Error refusal;
  setup.on_role_change = [&refusal](const RoleChange& change) {
    if (change.role == Role::Stopped) {
      refusal = change.refusal;
    }
  };
  setup.on_end = [&stop] { stop.call(); };
  const auto log = setup.log;

  caf::actor_system_config config;
  configure_scheduler(config);
  caf::actor_system system(config);

  log->info("Regent {} starts as node {}, on ZooKeeper {}", REGENT_VERSION, setup.id.value(),
            setup.zookeeper);
  auto node = regent::Node::start(system, std::move(setup));
  if (!node) {
    return give_up(exit_failed, node.error().message);
  }
  if (stop.wait() == StopSignal::Cause::Call) {
    return give_up(exit_failed, refusal ? refusal.message : "the controller ended unexpectedly");
  }
  log->info("Stopping on a signal");
  if (!node->stop(stop_limit)) {
    return give_up(exit_failed, "ZooKeeper did not answer; the role, if this node has it, "
                                "passes on when its session expires");
  }
  return exit_ok;
}

Action declare_run(Flags& flags) {
  auto given = std::make_shared<RunFlags>();
  flags.add({.name = "--zookeeper",
             .target = &given->zookeeper,
             .help = "The brokers' zookeeper.connect",
             .placeholder = "HOSTS[/CHROOT]",
             .required = true});
  flags.add({.name = "--id",
             .target = &given->id,
             .help = "A node id that no broker has or will have",
             .required = true});
  flags.add({.name = "--listeners",
             .target = &given->listeners,
             .help = "An address for each listener name that the brokers have. To bind a\n"
                     "wildcard, also --set advertised.listeners",
             .placeholder = "NAME://HOST:PORT[,...]",
             .required = true});
  flags.option("--take-over", given->take_over,
               "Displace a broker's controller, now and whenever one wins again.\n"
               "Without this, wait until the role is free");
  flags.add({.name = "--set",
             .target = &given->settings,
             .help = "A setting under Kafka's name; may be repeated. Those not given are\n"
                     "taken from the brokers",
             .placeholder = "KEY=VALUE"});
  add_log_level(flags, given->log_level);
  return [given] {
    auto setup = node_setup(*given);
    return setup ? serve(*std::move(setup)) : give_up(exit_bad_usage, setup.error().message);
  };
}

const Command run_command({
    .name = "run",
    .summary = "Be the controller of a Kafka cluster, or stand by for the role",
    .example = "regent run --zookeeper zk1:2181,zk2:2181/kafka --id 900 \\\n"
               "    --listeners PLAINTEXT://regent1:9092 --take-over",
    .declare = declare_run,
});

} // namespace
} // namespace regent::cli
