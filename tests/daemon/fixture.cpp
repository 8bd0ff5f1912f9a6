#include "tests/daemon/fixture.hpp"

#include <catch2/catch.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <stdexcept>

namespace regent::test {

RegentProcess& DaemonFixture::start(const DaemonOptions& options) {
  CommandLine flags{
      "--set", fmt::format("zookeeper.session.timeout.ms={}", options.session_timeout.count())};
  if (options.protocol_given) {
    flags.insert(flags.end(), {"--set", "inter.broker.protocol.version=3.9"});
  }
  if (!options.setting.empty()) {
    flags.insert(flags.end(), {"--set", options.setting});
  }
  if (options.take_over) {
    flags.emplace_back("--take-over");
  }
  return daemons_.emplace_back(
      options.zookeeper.empty() ? server.address() : options.zookeeper, options.id,
      options.listeners.empty() ? fresh_listener() : options.listeners, flags);
}

RegentProcess& DaemonFixture::start_active(const DaemonOptions& options) {
  auto& daemon = start(options);
  const bool settled =
      eventually([&] { return daemon.logged("elected controller") || !daemon.running(); });
  INFO(daemon.log());
  REQUIRE(settled);
  REQUIRE(znodes.controller() == options.id);
  return daemon;
}

RegentProcess& DaemonFixture::start_standby(const DaemonOptions& options) {
  auto& daemon = start(options);
  require_standing_by(daemon);
  return daemon;
}

void DaemonFixture::register_broker(int id, const std::string& endpoint,
                                    const std::string& protocol) {
  znodes.create_ephemeral(
      fmt::format("/brokers/ids/{}", id),
      fmt::format(R"({{"version":5,"endpoints":["{}"],"listener_security_protocol_map":)"
                  R"({{"{}":"{}"}},"host":null,"port":-1,"jmx_port":-1,"timestamp":"1",)"
                  R"("features":{{}}}})",
                  endpoint, endpoint.substr(0, endpoint.find(':')), protocol));
}

void DaemonFixture::create_topic(const std::string& name) {
  znodes.create("/brokers/topics/" + name, R"({"version":1,"partitions":{"0":[1]}})");
}

void DaemonFixture::elect_broker(int id) {
  znodes.become_controller(fmt::format(
      R"({{"version":2,"brokerid":{},"timestamp":"1","kraftControllerEpoch":-1}})", id));
}

void DaemonFixture::require_controller(int id) {
  await(fmt::format("controller {}", id), [&] { return znodes.controller() == id; });
}

int DaemonFixture::epoch_of_state(const std::string& topic) {
  const auto path = fmt::format("/brokers/topics/{}/partitions/0/state", topic);
  await(path, [&] { return znodes.exists(path); });
  return znodes.number(path, "controller_epoch").value();
}

void DaemonFixture::await(const std::string& what, const std::function<bool()>& condition) {
  const auto crashed = [](Process& daemon) {
    return !daemon.running() && daemon.wait() > 128 && daemon.wait() != 128 + SIGKILL;
  };
  bool held = false;
  const auto settled = [&] {
    held = condition();
    return held || std::ranges::any_of(daemons_, crashed);
  };
  if (!eventually(settled) || !held) {
    auto report = "waited in vain for " + what;
    for (const auto& daemon : daemons_) {
      report += "\n" + daemon.log();
    }
    throw std::runtime_error(report);
  }
}

std::size_t DaemonFixture::times_standing_by(const Process& daemon) {
  constexpr std::string_view words = "standing by";
  const auto log = daemon.log();
  std::size_t times = 0;
  for (auto at = log.find(words); at != std::string::npos; at = log.find(words, at + 1)) {
    ++times;
  }
  return times;
}

void DaemonFixture::require_standing_by(Process& daemon, std::size_t times_before) {
  const bool settled =
      eventually([&] { return times_standing_by(daemon) > times_before || !daemon.running(); });
  INFO(daemon.log());
  REQUIRE(settled);
  REQUIRE(daemon.running());
}

std::string DaemonFixture::fresh_listener() {
  return "PLAINTEXT://" + loopback_address(free_port());
}

} // namespace regent::test
