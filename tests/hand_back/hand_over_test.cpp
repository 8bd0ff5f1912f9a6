// The controller's side of an upgrade and of going back, message by message.
#include <catch2/catch.hpp>

#include "testkit/world.hpp"

#include <regent/testkit/catch2.hpp>

#include <algorithm>

using namespace regent;
using namespace regent::testkit;
using namespace std::chrono_literals;

namespace {

constexpr Duration patience = 2s;

/// Controller 100 is active. Controllers stop as the daemon does.
struct Daemons {
  Cluster cluster{{.controllers = 0}};
  BrokerList stood_down;

  Daemons() {
    world_of(cluster).adjust_controller = [this](ControllerSetup& setup) {
      setup.hand_over_patience = patience;
      setup.on_stood_down = [this, id = setup.id] { stood_down.push_back(id); };
    };
    cluster.add_controller(100);
    cluster.create_topic("t", {{1, 2, 3}});
  }

  /// Steps to the end, and says whether a broker could have won at any point.
  bool role_falls_free() {
    bool was_free = false;
    while (cluster.step()) {
      was_free = was_free || !cluster.read("/controller");
    }
    cluster.resume();
    return was_free;
  }
};

} // namespace

TEST_CASE_METHOD(Daemons, "a stopping controller passes the role on without freeing it") {
  cluster.add_controller(101, {.take_over = GENERATE(false, true)});
  cluster.add_controller(102);
  const ControllerEpoch epoch = cluster.describe().cursor.epoch;

  cluster.pause();
  cluster.stop(100);
  CHECK_FALSE(role_falls_free());
  CHECK_FALSE(cluster.running(100));
  CHECK(cluster.describe().cursor.epoch == epoch.next());
  cluster.advance(1min);
  CHECK(cluster.describe().cursor.epoch == epoch.next());
}

TEST_CASE_METHOD(Daemons, "the role is passed on although the reply to the offer is lost") {
  cluster.add_controller(101);
  cluster.drop(Match<CommitResult>().to(100));
  cluster.pause();
  cluster.stop(100);
  CHECK_FALSE(role_falls_free());
  CHECK(cluster.active_controller() == Node(101));
}

TEST_CASE_METHOD(Daemons, "with no standby to take it, the role is served, and then freed") {
  if (GENERATE(false, true)) {
    cluster.add_controller(101);
    cluster.freeze(101);
  }
  cluster.stop(100);
  cluster.crash(1);
  CHECK(cluster.leader("t", 0) == 2);
  CHECK(cluster.active_controller() == Node(100));

  cluster.advance(patience);
  CHECK_FALSE(cluster.running(100));
  CHECK_FALSE(cluster.read("/controller"));
}

TEST_CASE_METHOD(Daemons, "a controller that is deposed during its offer does not stand again") {
  cluster.stop(100);
  if (GENERATE(false, true)) {
    cluster.remove("/controller");
  } else {
    cluster.expire_session(100);
  }
  cluster.advance(10s);
  CHECK_FALSE(cluster.running(100));
  CHECK(cluster.read("/controller_epoch") == "1");
}

TEST_CASE_METHOD(Daemons, "a hand-back stands down all that were running, and no later one") {
  cluster.add_controller(101, {.take_over = true});
  cluster.add_controller(102, {.take_over = true});
  cluster.cut_off(102);

  cluster.write("/regent/hand_back");
  cluster.advance(1min);
  cluster.reconnect(102);
  cluster.advance(1min);
  std::ranges::sort(stood_down);
  CHECK(stood_down == BrokerList{BrokerId(100), BrokerId(101), BrokerId(102)});
  CHECK_FALSE(cluster.read("/controller"));
  CHECK(cluster.read("/controller_epoch") == "1");

  cluster.restart(100);
  CHECK(cluster.active_controller() == Node(100));
  cluster.write("/regent/hand_back");
  CHECK_FALSE(cluster.running(100));
}
