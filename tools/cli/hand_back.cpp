// regent hand-back: the way back to Kafka's own controller.
#include "tools/hand_back/hand_back.hpp"

#include "messages/format.hpp"
#include "messages/printable.hpp"
#include "runtime/scheduler_config.hpp"
#include "tools/cli/access_flags.hpp"
#include "tools/cli/logging.hpp"
#include "tools/hand_back/listed_nodes.hpp"
#include "tools/plans/stored_cluster.hpp"
#include "tools/visitor.hpp"

#include <cstdio>
#include <thread>

namespace regent::cli {
namespace {

struct HandBackFlags {
  std::string zookeeper;
  std::int32_t timeout = 120;
  AccessFlags access;
  std::string log_level = "warn";
};

int fail_hand_back(int status, const std::string& cause) {
  fmt::print(stderr, "regent hand-back: {}\n", printable(cause));
  return status;
}

void announce(const std::string& text) {
  fmt::print("{}\n", printable(text));
  std::fflush(stdout);
}

tools::HandBack::Cluster cluster_behind(const tools::Visitor& visitor,
                                        const security::SecurityPtr& security) {
  const auto read = [&visitor](std::vector<store::Read> reads) {
    auto results = visitor.read({std::move(reads), true});
    if (results.status != store::Status::Ok) {
      throw std::runtime_error("ZooKeeper has gone out of reach; run this again when it is back");
    }
    return std::move(results.nodes);
  };
  return {read, [&visitor](store::Multi multi) { return visitor.write(std::move(multi)).status; },
          [security](const auto& brokers) {
            return tools::ask_listed_nodes(brokers, std::chrono::seconds(2), security);
          }};
}

int hand_back(const HandBackFlags& given) {
  using namespace std::chrono_literals;
  if (const auto address = parse_zookeeper_address(given.zookeeper); !address) {
    return fail_hand_back(exit_bad_usage, address.error().message);
  }
  if (given.timeout <= 0) {
    return fail_hand_back(exit_bad_usage, "--timeout must be at least 1");
  }
  const auto log = stderr_logger(given.log_level);
  const auto security = given.access.load(log);
  if (!security) {
    return fail_hand_back(exit_bad_usage, security.error().message);
  }
  const std::chrono::seconds timeout(given.timeout);
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  caf::actor_system_config config;
  configure_scheduler(config);
  caf::actor_system system(config);
  const auto visitor =
      tools::Visitor::connect(system, given.zookeeper, std::min(timeout, 30s), log, *security);
  if (!visitor) {
    return fail_hand_back(exit_failed, visitor.error().message);
  }

  tools::HandBack procedure(cluster_behind(*visitor, *security), announce);
  for (std::string waited_for;; std::this_thread::sleep_for(1s)) {
    const auto progress = procedure.step();
    if (!progress) {
      return fail_hand_back(exit_failed, progress.error().message);
    }
    if (progress->controller) {
      announce(fmt::format("Broker {} is the controller, and no assignment names a Regent",
                           *progress->controller));
      const auto cleared = tools::clear_throttle(*visitor);
      if (cleared && !cleared->empty()) {
        announce(*cleared);
      }
      return cleared ? exit_ok : fail_hand_back(exit_failed, cleared.error().message);
    }
    if (std::chrono::steady_clock::now() > deadline) {
      return fail_hand_back(
          exit_failed, fmt::format("still waiting for {} after {} s; it is safe to run this again",
                                   progress->waits_for, given.timeout));
    }
    if (std::exchange(waited_for, progress->waits_for) != progress->waits_for) {
      announce("Waiting for " + waited_for);
    }
  }
}

Action declare_hand_back(Flags& flags) {
  auto given = std::make_shared<HandBackFlags>();
  flags.required("--zookeeper", given->zookeeper, "The brokers' zookeeper.connect",
                 "HOSTS[/CHROOT]");
  flags.option("--timeout", given->timeout,
               "How long to wait for a broker to take the role, and for moves to end", "SECONDS");
  given->access.add_to(flags);
  add_log_level(flags, given->log_level);
  return [given] { return hand_back(*given); };
}

const Command hand_back_command({
    .name = "hand-back",
    .summary = "Stand all Regents down, and give the cluster back to Kafka's own controller",
    .example = "regent hand-back --zookeeper zk1:2181,zk2:2181/kafka",
    .declare = declare_hand_back,
});

} // namespace
} // namespace regent::cli
