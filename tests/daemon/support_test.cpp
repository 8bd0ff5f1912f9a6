// The other tests' verdicts rest on these helpers.
#include "tests/support/zookeeper_server.hpp"

#include <catch2/catch.hpp>

#include <csignal>

namespace regent::test {

TEST_CASE("a command's status, output and errors are kept apart") {
  const auto outcome = run({"sh", "-c", "cat; echo trouble >&2; exit 3"}, "fed in");
  CHECK(outcome.status == 3);
  CHECK(outcome.output == "fed in");
  CHECK(outcome.errors == "trouble\n");
  CHECK_THROWS_WITH(output_of({"false"}), Catch::Contains("exited with 1"));
}

TEST_CASE("a process that a signal ends is not taken for a success") {
  const TempDir folder;
  Process process({"cat"}, folder / "log");
  process.freeze();
  CHECK(process.running());
  process.resume();
  CHECK(process.terminate() == 128 + SIGTERM);
}

TEST_CASE("the ZooKeeper server comes back on its port") {
  ZooKeeperServer server;
  server.stop();
  CHECK(server.ask("ruok").empty());
  server.start();
  CHECK(server.ask("ruok") == "imok");
}

} // namespace regent::test
