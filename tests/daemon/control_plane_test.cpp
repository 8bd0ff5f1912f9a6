#include "messages/znodes/codecs.hpp"
#include "tests/daemon/config_broker.hpp"
#include "tests/daemon/fixture.hpp"

#include <catch2/catch.hpp>
#include <fmt/format.h>

namespace regent::test {

TEST_CASE_METHOD(DaemonFixture,
                 "a file's control plane is used, and its advertised listeners shown") {
  const ConfigBroker broker(ConfigMap{{"inter.broker.protocol.version", "3.4"}});
  const std::string control = broker.endpoint();
  const auto port = static_cast<std::uint16_t>(std::stoi(control.substr(control.rfind(':') + 1)));
  // Only the control plane answers.
  const BrokerInfo registration{
      .id = BrokerId(1),
      .endpoints = {{"DATA", loopback, free_port()}, {"CONTROL", loopback, port}}};
  znodes.create_ephemeral("/brokers/ids/1", znodes::encode_broker(registration, {}));

  const TempDir folder;
  const std::string shown = fmt::format("DATA://localhost:{}", free_port());
  write_file(folder / "regent.properties",
             fmt::format("zookeeper.connect={}\nlisteners=DATA://{},CONTROL://{}\n"
                         "advertised.listeners={}\ncontrol.plane.listener.name=CONTROL\n",
                         server.address(), loopback_address(free_port()),
                         loopback_address(free_port()), shown));
  const Process daemon(
      {regent_program(), "run", "--config", folder / "regent.properties", "--id", "100"},
      folder / "regent.log");

  const bool served = eventually([&] { return daemon.logged("in charge of 1 broker,"); });
  INFO(daemon.log());
  REQUIRE(served);
  CHECK_THAT(znodes.get("/controller").value(), Catch::Contains(shown));
}

TEST_CASE_METHOD(DaemonFixture, "either timeout ends the wait for a broker's reply") {
  const std::string key = GENERATE("request.timeout.ms", "controller.socket.timeout.ms");
  const std::uint16_t port = free_port();
  const Descriptor silent = listen_on(port);
  auto& daemon = start_active({.setting = key + "=150"});
  register_broker(1, "PLAINTEXT://" + loopback_address(port));
  CHECK(eventually([&] { return daemon.logged("no reply within 150 ms"); }));
}

} // namespace regent::test
