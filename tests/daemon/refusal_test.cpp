// Clusters that the daemon will not serve. It says why, and changes nothing.
#include "tests/daemon/config_broker.hpp"
#include "tests/daemon/fixture.hpp"

#include <catch2/catch.hpp>

namespace regent::test {
namespace {

void check_refused(DaemonFixture& fixture, DaemonOptions options, const std::string& cause) {
  const auto before = fixture.znodes.snapshot();
  options.take_over = true;
  auto& daemon = fixture.start(options);
  CHECK(daemon.wait() == 1);
  const auto log = daemon.log();
  REQUIRE_THAT(log, Catch::Contains("regent run: "));
  CHECK_THAT(log.substr(log.find("regent run: ")), Catch::Contains(cause));
  CHECK(fixture.znodes.snapshot() == before);
}

} // namespace

TEST_CASE_METHOD(DaemonFixture, "it refuses a cluster that it does not fit") {
  const auto brokers_address = fresh_listener();
  register_broker(1, brokers_address);
  elect_broker(1);

  check_refused(*this, {.id = 1}, "id 1 is in use by a broker");
  check_refused(*this, {.listeners = "OTHER://" + loopback_address(free_port())},
                "listener names of broker 1");
  check_refused(*this, {.listeners = brokers_address}, "the address of broker 1");

  for (const std::string protocol : {"SSL", "SASL_PLAINTEXT", "SASL_SSL"}) {
    register_broker(2, fresh_listener(), protocol);
    check_refused(*this, {}, "of broker 2 uses " + protocol);
    znodes.remove("/brokers/ids/2");
  }
}

TEST_CASE_METHOD(DaemonFixture, "it refuses what a broker's config shows to be unsafe") {
  elect_broker(1);
  const ConfigMap obstacles{{"authorizer.class.name", "example.Authorizer"},
                            {"create.topic.policy.class.name", "example.Policy"},
                            {"zookeeper.metadata.migration.enable", "true"},
                            {"inter.broker.protocol.version", "2.5"}};
  for (const auto& obstacle : obstacles) {
    ConfigMap config{obstacle};
    config.emplace("inter.broker.protocol.version", "3.9");
    const ConfigBroker broker(config);
    register_broker(1, broker.endpoint());
    check_refused(*this, {.protocol_given = false}, obstacle.first + "=" + obstacle.second);
    znodes.remove("/brokers/ids/1");
  }
}

TEST_CASE_METHOD(DaemonFixture, "it never displaces a KRaft controller") {
  register_broker(1);
  znodes.create("/controller_epoch", "7");
  znodes.create("/controller",
                R"({"version":2,"brokerid":3000,"timestamp":"1","kraftControllerEpoch":4})");
  check_refused(*this, {}, "KRaft");
}

TEST_CASE_METHOD(DaemonFixture, "it refuses a port that is taken") {
  const auto port = free_port();
  const auto other_program = listen_on(port);
  check_refused(*this, {.listeners = "PLAINTEXT://" + loopback_address(port)},
                std::to_string(port));
}

TEST_CASE_METHOD(DaemonFixture, "it resigns when a broker that it cannot serve appears") {
  register_broker(1);
  auto& daemon = start_active({.take_over = true});
  register_broker(2, fresh_listener(), "SSL");
  REQUIRE(eventually([&] { return !znodes.exists("/controller"); }));
  CHECK(eventually([&] { return daemon.logged("of broker 2 uses SSL"); }));

  znodes.remove("/brokers/ids/2");
  require_controller(100);
}

} // namespace regent::test
