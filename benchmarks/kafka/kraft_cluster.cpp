#include "benchmarks/kafka/kraft_cluster.hpp"

#include "benchmarks/kafka/usage.hpp"
#include "tests/support/kafka_cluster.hpp"

#include <fmt/format.h>

namespace regent::versus {
namespace {

constexpr const char* kraft_cluster_id = "cmVnZW50LWJlbmNobWFyaw";
/// As in Kafka 3.9.
constexpr std::int16_t newest_metadata_version = 21;

/// An idle log stays still, so that its growth can be checked. Sessions outlast any run, so that
/// brokers send a heartbeat only to change their state.
constexpr const char* kraft_config = R"(process.roles=controller
node.id=1000
controller.quorum.voters=1000@{address}
controller.quorum.append.linger.ms={linger}
controller.listener.names=CONTROLLER
listeners=CONTROLLER://{address}
log.dirs={data}
auto.leader.rebalance.enable=false
metadata.max.idle.interval.ms=0
broker.session.timeout.ms=86400000
)";

/// Formats its log, and returns the command that runs it.
test::CommandLine prepare_kraft(const test::TempDir& folder, std::uint16_t port,
                                std::chrono::milliseconds linger) {
  const auto config = folder / "controller.properties";
  test::write_file(config,
                   fmt::format(kraft_config, fmt::arg("address", test::loopback_address(port)),
                               fmt::arg("linger", linger.count()),
                               fmt::arg("data", (folder / "data").native())));
  const auto java = test::kafka_jvm(folder, "WARN");
  test::output_of(test::joined(java, {"kafka.tools.StorageTool", "format", "--config", config,
                                      "--cluster-id", kraft_cluster_id}));
  return test::joined(java, test::joined(production_jvm(), {"kafka.Kafka", config}));
}

} // namespace

KraftCluster::KraftCluster(const BrokerList& brokers, std::chrono::milliseconds linger)
    : process_(prepare_kraft(folder_, port_, linger), folder_ / "controller.log") {
  await("its listener", [this] { return test::connect_to(port_).has_value(); });
  connection_.emplace(port_);
  for (const BrokerId id : brokers) {
    join(id);
  }
}

void KraftCluster::kill(BrokerId id) {
  brokers_.at(id).follower.reset();
  beat({.broker = id, .wants_fence = true});
}

void KraftCluster::begin_shutdown(BrokerId id) {
  beat({.broker = id, .wants_shutdown = true});
}

void KraftCluster::restart(BrokerId id) {
  // A shutdown ends once the others have reported that they know of it.
  await("the end of a shutdown", [&] {
    catch_up();
    for (const auto& [other, broker] : brokers_) {
      if (other != id) {
        beat({.broker = other});
      }
    }
    return beat({.broker = id, .wants_shutdown = true}).may_shut_down;
  });
  join(id);
}

double KraftCluster::time(std::int64_t records, const std::function<void()>& trigger,
                          const std::function<void()>& vet) {
  const auto await_idle = [&] {
    while (!stays_idle(process_.pid(), records > 2 ? usual_quiet : brief_quiet)) {
    }
  };
  catch_up();
  const LogOffset before = end_;
  await_idle();
  const auto start = Clock::now();
  trigger();
  const auto triggered = Clock::now();
  await_idle();
  vet();
  const auto end = std::max(triggered, catch_up());
  if (const std::int64_t grown = end_.value() - before.value(); grown != records) {
    throw std::runtime_error(
        fmt::format("KRaft's log has grown by {} records, and not by {}", grown, records));
  }
  return seconds_between(start, end);
}

void KraftCluster::join(BrokerId id) {
  Broker& broker = brokers_[id];
  const BrokerRegistration registration{
      .broker = id,
      .cluster = kraft_cluster_id,
      .incarnation = random_id(),
      .listeners = {{"PLAINTEXT", test::loopback, test::free_port()}},
      .features = {{"metadata.version", 1, newest_metadata_version}},
      .log_folders = {broker.log_folder}};
  // It is refused until the controller has elected itself.
  await("a registration", [&] {
    const auto response = connection_->ask(registration);
    broker.epoch = response.epoch;
    return response.error == ErrorCode::None;
  });
  broker.follower.emplace(port_, id, end_);
  await("a broker's unfencing", [&] {
    catch_up();
    return !beat({.broker = id}).is_fenced;
  });
}

BrokerHeartbeat::Response KraftCluster::beat(BrokerHeartbeat heartbeat) {
  heartbeat.epoch = epoch(heartbeat.broker);
  heartbeat.reached = end_;
  const auto response = connection_->ask(heartbeat);
  if (response.error != ErrorCode::None) {
    throw std::runtime_error(fmt::format("KRaft refuses a heartbeat: {}\n{}",
                                         to_string(Error{.code = response.error}), process_.log()));
  }
  return response;
}

Clock::time_point KraftCluster::catch_up() {
  end_ = committed_end(*connection_, end_);
  Clock::time_point last;
  for (const auto& entry : brokers_) {
    if (const auto& follower = entry.second.follower) {
      await("a broker to catch up", [&] { return follower->progress().end >= end_; });
      last = std::max(last, follower->progress().since);
    }
  }
  return last;
}

void KraftCluster::await(const std::string& what, const std::function<bool()>& condition) {
  if (!test::eventually([&] { return !process_.running() || condition(); }) ||
      !process_.running()) {
    throw std::runtime_error(
        fmt::format("KRaft: waited in vain for {}. Its log:\n{}", what, process_.log()));
  }
}

} // namespace regent::versus
