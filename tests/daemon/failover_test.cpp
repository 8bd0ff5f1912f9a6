// Two daemons on one ZooKeeper: the standby takes over, and the deposed one writes nothing.
#include "tests/daemon/fixture.hpp"
#include "tests/support/zookeeper_proxy.hpp"

#include <catch2/catch.hpp>

#include <csignal>

namespace regent::test {

TEST_CASE_METHOD(DaemonFixture, "the standby takes over from a killed controller") {
  register_broker(1);
  auto& first = start_active({.id = 100, .session_timeout = short_session});
  start_standby({.id = 101});
  const int epoch = znodes.controller_epoch();

  first.kill();
  create_topic("meanwhile");
  require_controller(101);
  CHECK(znodes.controller_epoch() == epoch + 1);
  CHECK(epoch_of_state("meanwhile") == epoch + 1);
}

TEST_CASE_METHOD(DaemonFixture, "a controller frozen past its session writes nothing on waking") {
  register_broker(1);
  auto& first = start_active({.id = 100, .take_over = true, .session_timeout = short_session});
  auto& second = start_standby({.id = 101});
  const int epoch = znodes.controller_epoch();
  const auto times = times_standing_by(first);

  first.freeze();
  create_topic("early"); // The news of it waits in the frozen one's socket.
  require_controller(101);
  CHECK(epoch_of_state("early") == epoch + 1);

  // Work that only the deposed one is awake to do.
  second.freeze();
  create_topic("late");
  const auto before = znodes.snapshot();
  first.resume();
  require_standing_by(first, times);
  CHECK(first.terminate() == 0);
  CHECK(znodes.snapshot() == before);

  second.resume();
  CHECK(epoch_of_state("late") == epoch + 1);
}

TEST_CASE_METHOD(DaemonFixture, "a deposed controller whose session lives on writes nothing") {
  register_broker(1);
  auto& first = start_active({.id = 100, .take_over = true});
  auto& second = start_standby({.id = 101});
  const int epoch = znodes.controller_epoch();
  const auto times = times_standing_by(first);

  // It will hear of new topics before it hears of its fall, and only the epoch can stop it.
  first.freeze();
  create_topic("early");
  znodes.remove("/controller");
  require_controller(101);
  CHECK(epoch_of_state("early") == epoch + 1);

  second.freeze();
  create_topic("late");
  const auto before = znodes.snapshot();
  first.resume();
  require_standing_by(first, times);
  CHECK(first.terminate() == 0);
  CHECK(znodes.snapshot() == before);

  second.resume();
  CHECK(epoch_of_state("late") == epoch + 1);
}

TEST_CASE_METHOD(DaemonFixture, "a controller whose session expires resigns, and stands again") {
  register_broker(1);
  ZooKeeperProxy link(server.port());
  auto& first =
      start_active({.id = 100, .session_timeout = short_session, .zookeeper = link.address()});
  auto& second = start_standby({.id = 101});
  const int epoch = znodes.controller_epoch();
  const auto times = times_standing_by(first);

  link.block();
  create_topic("meanwhile");
  require_controller(101);
  CHECK(eventually([&] { return first.logged("resigned"); })); // Though nobody can tell it to.
  CHECK(epoch_of_state("meanwhile") == epoch + 1);

  second.freeze();
  create_topic("late");
  const auto before = znodes.snapshot();
  link.unblock();
  require_standing_by(first, times);
  CHECK(znodes.snapshot() == before);

  second.resume();
  CHECK(epoch_of_state("late") == epoch + 1);
  CHECK(second.terminate() == 0);
  require_controller(100);
  create_topic("again");
  CHECK(epoch_of_state("again") == epoch + 2);
}

TEST_CASE_METHOD(DaemonFixture, "a signal gives the role up without waiting for the session") {
  const int signal = GENERATE(SIGTERM, SIGINT);
  CAPTURE(signal);
  register_broker(1);
  auto& first = start_active({.id = 100});
  auto& second = start_standby({.id = 101});

  first.signal(signal);
  CHECK(first.wait() == 0);
  require_controller(101);

  second.signal(signal);
  CHECK(second.wait() == 0);
  CHECK_FALSE(znodes.exists("/controller"));
}

} // namespace regent::test
