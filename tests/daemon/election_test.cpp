// When one daemon takes the role, and when it leaves it to others.
#include "tests/daemon/fixture.hpp"

#include <catch2/catch.hpp>

namespace regent::test {

TEST_CASE_METHOD(DaemonFixture, "it starts on an empty ZooKeeper, and makes Kafka's paths") {
  const std::string chroot = GENERATE("", "/teams/kafka");
  CAPTURE(chroot);
  start({.zookeeper = server.address() + chroot});
  ZnodeClient below(server.address() + chroot);
  REQUIRE(eventually([&] { return below.controller() == 100; }));
  CHECK(below.controller_epoch() == 1);
  for (const auto* path :
       {"/consumers", "/brokers/ids", "/brokers/topics", "/brokers/seqid", "/admin/delete_topics",
        "/config/changes", "/config/topics", "/config/clients", "/config/users", "/config/brokers",
        "/config/ips", "/isr_change_notification", "/log_dir_event_notification",
        "/latest_producer_id_block"}) {
    CAPTURE(path);
    CHECK(below.exists(path));
  }
  CHECK_FALSE(below.exists("/cluster/id"));
  if (!chroot.empty()) {
    CHECK(znodes.children("/") == std::vector<std::string>{"teams", "zookeeper"});
  }
}

TEST_CASE_METHOD(DaemonFixture, "it waits for a ZooKeeper that is not up yet") {
  ZooKeeperServer late;
  late.stop();
  auto& daemon = start({.zookeeper = late.address()});
  REQUIRE(eventually([&] { return daemon.logged("starts as node 100"); }));

  SECTION("and can be stopped meanwhile") {
    CHECK(daemon.terminate() == 0);
  }
  SECTION("and then stands") {
    late.start();
    const ZnodeClient observer(late.address());
    CHECK(eventually([&] { return observer.controller() == 100; }));
  }
}

TEST_CASE_METHOD(DaemonFixture, "without --take-over it waits its turn") {
  register_broker(1);
  elect_broker(1);
  create_topic("waiting");
  start_standby({.id = 100});
  CHECK(znodes.controller() == 1);
  CHECK(znodes.children("/brokers/topics/waiting").empty());

  znodes.remove("/controller");
  require_controller(100);
  CHECK(epoch_of_state("waiting") == 2);
}

TEST_CASE_METHOD(DaemonFixture, "with --take-over it displaces a broker each time that one wins") {
  register_broker(1);
  elect_broker(1);
  start_active({.id = 100, .take_over = true});
  CHECK(znodes.controller_epoch() == 2);

  elect_broker(1);
  require_controller(100);
  create_topic("after");
  CHECK(epoch_of_state("after") == 4);
}

TEST_CASE_METHOD(DaemonFixture, "it never displaces another Regent") {
  start_active({.id = 100});
  const auto holder = znodes.get("/controller");
  auto& rival = start_standby({.id = 101, .take_over = true});
  CHECK(rival.terminate() == 0);
  CHECK(znodes.get("/controller") == holder);
  CHECK(znodes.controller_epoch() == 1);
}

TEST_CASE_METHOD(DaemonFixture, "a malformed topic is reported, and the others are served") {
  register_broker(1);
  auto& daemon = start_active();
  znodes.create("/brokers/topics/broken", R"({"version":1,"partitions":)");
  create_topic("sound");
  CHECK(epoch_of_state("sound") == 1);
  CHECK(eventually([&] { return daemon.logged("/brokers/topics/broken"); }));

  znodes.set("/brokers/topics/broken", R"({"version":1,"partitions":{"0":[1]}})");
  CHECK(epoch_of_state("broken") == 1);
}

} // namespace regent::test
