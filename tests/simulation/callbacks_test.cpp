// Users' code that throws, in the kit and in the simulator.
#include "tests/testkit/shard_broker.hpp"

#include <catch2/catch.hpp>
#include <regent/testkit/catch2.hpp>
#include <regent/testkit/simulation.hpp>

#include <thread>

namespace regent::testkit {
namespace {

/// No std::exception.
struct Oddity {
  std::string from;
};

TEST_CASE("a broker whose factory throws is not running, and can be started again") {
  Cluster cluster;
  bool broken = true;
  const BrokerFactory factory = [&](caf::actor_system& system, const BrokerContext& context) {
    return broken ? throw Oddity() : test::shard_brokers()(system, context);
  };
  CHECK_THROWS_AS(cluster.add_broker(4, {.actor = factory}), Oddity);
  CHECK_FALSE(cluster.running(4));
  CHECK_THROWS_WITH(cluster.stop(4), "node 4 is not running");
  CHECK_THROWS_AS(cluster.restart(4), Oddity);

  broken = false;
  cluster.restart(4);
  cluster.create_topic("shards", {{4, 1}});
  CHECK(cluster.leader("shards", 0) == 4);
}

TEST_CASE("a fault's condition that throws fails the test, and harms no actor") {
  Cluster cluster;
  cluster.create_topic("orders", {{1, 2, 3}});
  const auto commits = Match<Commit>().where([](const Commit&) -> bool { throw Oddity(); });
  switch (GENERATE(0, 1, 2, 3)) {
  case 0: cluster.hold(commits); break;
  case 1: cluster.drop(commits); break;
  case 2: cluster.reject(commits); break;
  default: cluster.crash_after(100, commits);
  }
  CHECK_THROWS_WITH(cluster.crash(1), Catch::Contains("the condition in \"Commit") &&
                                          Catch::EndsWith("something that is no std::exception"));
  CHECK(cluster.leader("orders", 0) == 2);
  cluster.crash(2);
  CHECK(cluster.leader("orders", 0) == 3);
  CHECK(cluster.describe().cursor.epoch == ControllerEpoch{1});
}

TEST_CASE("what a callback throws on a worker thread comes out of simulate") {
  const std::string faulty = GENERATE("application", "broker_actor", "prepare", "operate", "always",
                                      "eventually", "on_progress");
  const auto pass = [&faulty, caller = std::this_thread::get_id()](const char* callback) {
    if (callback == faulty && std::this_thread::get_id() != caller) {
      throw Oddity{callback};
    }
  };
  const auto invariant = [&](const char* name) {
    return Invariant{name, [&pass, name](Cluster&) -> std::optional<std::string> {
                       pass(name);
                       return std::nullopt;
                     }};
  };
  const auto application = [&] {
    pass("application");
    return Application{.broker_actor =
                           [&](caf::actor_system& system, const BrokerContext& context) {
                             pass("broker_actor");
                             return test::shard_brokers()(system, context);
                           },
                       .prepare = [&](Cluster&) { pass("prepare"); },
                       .operate = [&](Cluster&, std::uint64_t) { pass("operate"); },
                       .always = {invariant("always")},
                       .eventually = {invariant("eventually")}};
  };
  constexpr std::int64_t runs = 1000;
  std::int64_t ended = 0;
  try {
    const SimulationReport report = simulate({.runs = runs,
                                              .operations = 20,
                                              .jobs = 2,
                                              .application = application,
                                              .on_progress = [&](const Coverage& coverage) {
                                                ended = coverage.runs;
                                                pass("on_progress");
                                              }});
    FAIL(faulty << " threw nothing in " << report.coverage.runs << " runs");
  } catch (const Oddity& oddity) {
    CHECK(oddity.from == faulty);
  }
  CHECK(ended < runs - 1);
}

} // namespace
} // namespace regent::testkit
