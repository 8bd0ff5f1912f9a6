// regent run: the controller as a daemon beside a Kafka cluster.
#include "messages/printable.hpp"
#include "runtime/monitor/monitor.hpp"
#include "runtime/node.hpp"
#include "runtime/scheduler_config.hpp"
#include "tools/cli/background_log.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/node_flags.hpp"
#include "tools/cli/stop_signal.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <optional>
#include <ranges>
#include <thread>

namespace regent::cli {
namespace {

/// How long a stopping daemon waits for ZooKeeper and the brokers.
constexpr std::chrono::seconds stop_limit{10};
/// And after that, for its threads and for the reader of its log.
constexpr std::chrono::seconds exit_limit{5};

/// Straight to standard error, so that no log level hides why the program ended.
int give_up(int status, const std::string& cause) {
  fmt::print(stderr, "regent run: {}\n", printable(cause));
  return status;
}

/// The limit on connections follows from it, and the usual soft limit is only 1,024.
void raise_open_file_limit() {
  if (rlimit files{}; ::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
}

/// Neither a stuck actor nor a full pipe may keep the process from ending.
int exit_soon(int status) {
  std::thread([status] {
    std::this_thread::sleep_for(exit_limit);
    std::_Exit(status);
  }).detach();
  return status;
}

int give_up_soon(const std::string& cause) {
  return give_up(exit_soon(exit_failed), cause);
}

int serve(NodeSetup setup, const std::optional<monitor::HttpAddress>& http) {
  // A log that nobody reads any more, or that may grow no further, must not end the controller.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  raise_open_file_limit();
  const StopSignal stop;
  const BackgroundLog background(setup.log);
  setup.log = background.logger();
  // Written before the controller's actor ends, and read after.
  Error refusal;
  setup.on_role_change = [&refusal](const RoleChange& change) {
    if (change.role == Role::Stopped) {
      refusal = change.refusal;
    }
  };
  bool stood_down = false;
  setup.on_stood_down = [&stood_down] { stood_down = true; };
  setup.on_end = [&stop] { stop.call(); };
  const auto log = setup.log;

  caf::actor_system_config config;
  configure_scheduler(config);
  caf::actor_system system(config);

  log->info("Regent {} starts as node {}, on ZooKeeper {}", REGENT_VERSION, setup.id.value(),
            setup.zookeeper);
  std::optional<monitor::Monitor> monitoring;
  if (http) {
    auto server = monitor::HttpServer::bind(*http, log);
    if (!server) {
      return give_up_soon(server.error().message);
    }
    log->info("Serving HTTP on {}", monitor::to_string(server->address()));
    monitoring.emplace(*std::move(server), setup);
  }
  auto node = regent::Node::start(system, std::move(setup));
  if (!node) {
    return give_up_soon(node.error().message);
  }
  if (monitoring) {
    monitoring->serve(node->controller());
  }
  if (stop.wait() == StopSignal::Cause::Call) {
    if (stood_down) {
      return exit_soon(exit_ok);
    }
    return give_up_soon(refusal ? refusal.message : "the controller ended unexpectedly");
  }
  log->info("Stopping on a signal");
  if (!node->stop(stop_limit)) {
    return give_up_soon(
        "ZooKeeper did not answer, or the controller is stuck; the role, if this node has "
        "it, passes on when its session expires");
  }
  return exit_soon(exit_ok);
}

struct RunFlags {
  NodeFlags node;
  std::string http;
};

int run_node(const RunFlags& given) {
  auto setup = node_setup(given.node);
  if (!setup) {
    // It has a line for each fault.
    for (const auto line : std::views::split(setup.error().message, '\n')) {
      give_up(exit_bad_usage, {line.begin(), line.end()});
    }
    return exit_bad_usage;
  }
  if (given.http.empty()) {
    return serve(*std::move(setup), std::nullopt);
  }
  // What the pages show is open to all, so a secured cluster's leave this host only on request.
  const bool stays_local = given.http.starts_with(':') &&
                           security::is_guarded(setup->settings, setup->listeners.advertised);
  const auto http = monitor::parse_http_address((stays_local ? "127.0.0.1" : "") + given.http);
  return http ? serve(*std::move(setup), *http) : give_up(exit_bad_usage, http.error().message);
}

Action declare_run(Flags& flags) {
  auto given = std::make_shared<RunFlags>();
  add_node_flags(flags, given->node);
  flags.option("--http", given->http,
               "Serve /metrics, /healthz, /readyz, `regent status` and `regent why` here,\n"
               "read-only and to anyone. Port 0 takes a free one, and logs it",
               "HOST:PORT");
  return [given] { return run_node(*given); };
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
