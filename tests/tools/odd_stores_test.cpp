// `check` and `forget-broker` on a real ZooKeeper that holds what no controller would write.
#include "messages/znodes/paths.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/recorded_cluster.hpp"
#include "tests/support/regent_process.hpp"
#include "tests/support/zookeeper_server.hpp"

#include <catch2/catch.hpp>

namespace regent::test {
namespace {

struct OddStoreFixture {
  OddStoreFixture() {
    znodes.create(paths::brokers);
    brokers.start(BrokerId(1));
  }

  ZooKeeperServer server;
  ZnodeClient znodes{server.address()};
  ZnodeBatches batches{server.address()};
  RecordingBrokers brokers{batches, "none"};
  std::string listener = "PLAINTEXT://" + loopback_address(free_port());
};

} // namespace

TEST_CASE_METHOD(OddStoreFixture, "check names each oddity with its remedy") {
  znodes.create(paths::topic("t"), R"({"partitions":{"0":[1,1],"1":[],"3":[71,72]}})");
  znodes.create(paths::partition_state({"t", PartitionId(0)}),
                R"({"leader":1,"leader_epoch":0,"isr":[1],"controller_epoch":40})");
  const Outcome outcome = run({regent_program(), "check", "--zookeeper", server.address(), "--id",
                               "900", "--listeners", listener, "--json"});
  for (const char* words : {"partitions.0 repeats a broker", "partitions.1 is empty",
                            "lacks partition 2", "set /controller_epoch to at least 40",
                            "t-3 has never had a leader", "reassign the partition"}) {
    CHECK_THAT(outcome.output, Catch::Contains(words));
  }
}

TEST_CASE_METHOD(OddStoreFixture, "forget-broker ends a deletion that waits for the broker") {
  znodes.create(paths::topic("t"), R"({"partitions":{"0":[7]}})");
  znodes.create(paths::partition_state({"t", PartitionId(0)}),
                R"({"leader":-1,"leader_epoch":1,"isr":[7],"controller_epoch":0})");
  znodes.create(paths::deletion_marker("t"));
  const RegentProcess regent(
      server.address(), 900, listener,
      {"--set", "inter.broker.protocol.version=3.9", "--set", "delete.topic.enable=true"});
  REQUIRE(eventually([&] { return regent.log().find("in charge") != std::string::npos; }));
  const auto forget = [&](const std::string& id) {
    return run({regent_program(), "forget-broker", id, "--zookeeper", server.address()});
  };
  const Outcome refused = forget("1");
  CHECK(refused.status == 1);
  CHECK_THAT(refused.errors, Catch::Contains("broker 1 is registered"));
  CHECK(forget("seven").status == 2);
  CHECK(znodes.get(paths::topic("t")));

  CHECK(forget("7").status == 0);
  CHECK(eventually([&] { return !znodes.get(paths::topic("t")); }));
  CHECK(forget("7").status == 0);
}

} // namespace regent::test
