// The program of README.md.
#include <regent/regent.hpp>
#include <regent/testkit/cluster.hpp>

#include <catch2/catch.hpp>

TEST_CASE("The README's program") {
  // Your own policy, in a whole cluster on one thread: brokers 1 to 3, and controllers 100 and 101.
  const auto last = [](const regent::LeaderQuestion& asked) { return asked.candidates.back(); };
  regent::testkit::Cluster cluster(
      {.controllers = 2, .modules = {regent::leader_policy("last", last)}});
  cluster.create_topic("orders", {{1, 2, 3}});
  CHECK(cluster.leader("orders", 0) == 3);
  cluster.crash(100);
  cluster.crash(3);
  CHECK(cluster.leader("orders", 0) == 2);

  // The same controller in your own actor system: in memory, or on ZooKeeper if you name one.
  caf::actor_system_config config;
  caf::actor_system system(config);
  const regent::EmbeddedCluster embedded(system);
  const auto controller = embedded.start_controller(
      {.id = regent::BrokerId{100}, .modules = {regent::leader_policy("last", last)}});
  CHECK(embedded.admin().describe()->controller_id == regent::BrokerId{100});
}
