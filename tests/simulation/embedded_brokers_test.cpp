// The simulator with a user's brokers, for the rules on their lives and their shutdowns.
#include "tests/testkit/shard_broker.hpp"

#include <regent/testkit/simulation.hpp>

#include <catch2/catch.hpp>

namespace regent::testkit {

namespace {

void run_embedded_brokers(std::int64_t runs, std::uint64_t seed = 1) {
  const auto application = [] {
    return Application{.broker_actor = test::shard_brokers(), .prepare = [](Cluster& cluster) {
                         cluster.create_topic("shards", {{1, 2}, {2, 3}, {3}});
                       }};
  };
  const SimulationReport report =
      simulate({.seed = seed, .runs = runs, .jobs = 2, .application = application});
  INFO((report.findings.empty() ? "" : to_string(report.findings.front(), 120)));
  CHECK(report.findings.empty());
  CHECK(report.coverage.runs == runs);
}

} // namespace

TEST_CASE("embedded brokers hold every rule in 100 seeds") {
  run_embedded_brokers(100);
}

TEST_CASE("a life is not on record as met before a mended topic's epochs have risen") {
  run_embedded_brokers(1, 4207);
}

TEST_CASE("embedded brokers hold every rule in 20,000 seeds", "[.slow]") {
  run_embedded_brokers(20'000);
}

} // namespace regent::testkit
