// Mistakes that would otherwise leave a cluster more open than its owner thinks.
#include "messages/security/requests.hpp"
#include "tests/support/zookeeper_server.hpp"

#include <regent/regent.hpp>
#include <regent/testkit/cluster.hpp>

#include <catch2/catch.hpp>

namespace regent::test {

TEST_CASE("the request that stores credentials writes no other key of a user's config") {
  testkit::Cluster cluster;
  const security::StoreCredentials quota{.users = {{"alice", {{"producer_byte_rate", "1"}}}}};
  CHECK(cluster.call(quota).error().code == ErrorCode::InvalidRequest);
  CHECK_FALSE(cluster.read("/config/users/alice"));
}

TEST_CASE("an embedded cluster with SASL settings opens no listener without a login") {
  const ZooKeeperServer zookeeper;
  caf::actor_system_config config;
  caf::actor_system system(config);
  const EmbeddedCluster cluster(system, {.zookeeper = zookeeper.address(),
                                         .security = {{"sasl.enabled.mechanisms", "PLAIN"}}});
  CHECK_THAT(cluster.start_controller({BrokerId(100)}).error().message,
             Catch::Contains("no listener asks for a login"));
}

} // namespace regent::test
