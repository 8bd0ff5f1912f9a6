// A controller that is stuck, and one whose store dies.
#include "actors/controller_actor.hpp"
#include "runtime/node.hpp"
#include "runtime/scheduler_config.hpp"
#include "runtime/store/zookeeper_store.hpp"
#include "runtime/surroundings.hpp"
#include "tests/daemon/fixture.hpp"

#include <catch2/catch.hpp>

#include <atomic>
#include <tuple>

namespace regent::test {

TEST_CASE_METHOD(DaemonFixture,
                 "a stuck controller loses the role, and stands again once it is free") {
  std::atomic<bool> stuck = true;
  caf::actor_system_config config;
  configure_scheduler(config);
  caf::actor_system system(config);
  const Endpoint endpoint{"PLAINTEXT", loopback, free_port()};
  NodeSetup setup{.zookeeper = server.address(),
                  .id = BrokerId(100),
                  .settings = {{"zookeeper.session.timeout.ms", "6000"}},
                  .log = std::make_shared<spdlog::logger>("silent")};
  setup.listeners.bound = setup.listeners.advertised = {endpoint};
  setup.on_role_change = [&](const RoleChange&) {
    std::ignore = eventually([&] { return !stuck; }, 2 * patience);
  };
  const auto node = Node::start(system, std::move(setup));
  REQUIRE(node);
  require_controller(100);

  auto& standby = start({.id = 101});
  CHECK(eventually([&] { return znodes.controller() == 101; }));
  stuck = false;
  CHECK(standby.terminate() == 0);
  require_controller(100);
}

TEST_CASE_METHOD(DaemonFixture, "a controller whose store dies gets another, and stands again") {
  caf::actor_system_config config;
  configure_scheduler(config);
  caf::actor_system system(config);
  const auto make_store = [&] { return spawn_zookeeper_store(system, {server.address()}); };
  const bool while_opening = GENERATE(true, false);
  const StoreActor first =
      while_opening ? spawn_zookeeper_store(system, {loopback_address(free_port())}) : make_store();
  const Owned controller(spawn_controller(
      system,
      {.id = BrokerId(100), .log = std::make_shared<spdlog::logger>("silent"), .now = time_of_day},
      first, {}, {.replace_store = make_store}));
  if (!while_opening) {
    REQUIRE(eventually([&] { return znodes.exists("/regent/ids/100"); }));
  }
  caf::anon_send_exit(first, caf::exit_reason::kill);
  CHECK(eventually([&] { return znodes.controller_epoch() == (while_opening ? 1 : 2); }));
}

} // namespace regent::test
