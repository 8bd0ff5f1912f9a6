// `regent hand-back` where it must not say that all is well.
#include "tests/support/regent_process.hpp"
#include "tests/support/znode_client.hpp"
#include "tests/support/zookeeper_server.hpp"

#include <catch2/catch.hpp>

namespace regent::test {

TEST_CASE("hand-back fails unless a broker comes to be the controller") {
  const ZooKeeperServer server;
  const ZnodeClient znodes(server.address());
  const auto hand_back = [&](const std::string& chroot) {
    return run({regent_program(), "hand-back", "--zookeeper", server.address() + chroot,
                "--timeout", "8"});
  };

  const auto before = znodes.snapshot();
  const Outcome mistyped = hand_back("/kafak");
  CHECK(mistyped.status == 1);
  CHECK_THAT(mistyped.errors, Catch::Contains("there is no Kafka cluster here"));
  CHECK(znodes.snapshot() == before);

  RegentProcess regent(server.address() + "/kafka", 100,
                       "PLAINTEXT://" + loopback_address(free_port()));
  REQUIRE(eventually([&] { return regent.logged("elected controller"); }));
  const Outcome brokerless = hand_back("/kafka");
  CHECK(brokerless.status == 1);
  CHECK_THAT(brokerless.errors, Catch::Contains("still waiting for a broker to start"));
  CHECK(regent.wait() == 0);
  CHECK_FALSE(znodes.exists("/kafka/controller"));
}

} // namespace regent::test
