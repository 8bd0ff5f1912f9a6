// The daemon's log is never in the controller's way.
#include "tests/daemon/fixture.hpp"

#include <catch2/catch.hpp>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace regent::test {
namespace {

CommandLine daemon_on(const ZooKeeperServer& server) {
  return {regent_program(), "run",
          "--zookeeper",    server.address(),
          "--id",           "100",
          "--listeners",    DaemonFixture::fresh_listener(),
          "--set",          "inter.broker.protocol.version=3.9"};
}

} // namespace

TEST_CASE_METHOD(DaemonFixture, "a log pipe that nobody reads stops neither work nor the end") {
  const TempDir folder("pipe");
  const auto path = folder.path() / "log";
  REQUIRE(::mkfifo(path.c_str(), 0600) == 0);
  const Descriptor pipe(::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC), "open the pipe");
  register_broker(1);
  Process daemon(daemon_on(server), folder.path() / "output", path);
  require_controller(100);
  while (::write(pipe.get(), "x", 1) == 1) {
  }

  for (const char* topic : {"first", "second"}) {
    create_topic(topic);
    CHECK(epoch_of_state(topic) == 1);
  }
  CHECK(daemon.terminate() == 0);
  CHECK_FALSE(znodes.exists("/controller"));
}

TEST_CASE_METHOD(DaemonFixture, "a log at its size limit does not end the daemon") {
  const TempDir folder("limit");
  register_broker(1);
  Process daemon(joined({"prlimit", "--fsize=100"}, daemon_on(server)), folder.path() / "log");
  REQUIRE(eventually([&] { return !daemon.running() || znodes.controller() == 100; }));
  CHECK(daemon.terminate() == 0);
  CHECK(daemon.log().size() == 100);
}

TEST_CASE_METHOD(DaemonFixture,
                 "a mistyped chroot is warned of, at the level that the log prints") {
  RegentProcess daemon(server.address() + "/kafak", 100, fresh_listener(),
                       {"--log-level", "warning"});
  REQUIRE(eventually([&] { return !daemon.running() || daemon.logged("no broker and no topic"); }));
  CHECK_THAT(daemon.log(),
             Catch::Contains("warning Created the chroot /kafak") && !Catch::Contains(" info "));
}

} // namespace regent::test
