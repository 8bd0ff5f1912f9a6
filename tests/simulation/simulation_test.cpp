#include "messages/znodes/codecs.hpp"
#include "testkit/model_fleet.hpp"
#include "testkit/world.hpp"
#include "tests/testkit/shard_broker.hpp"

#include <catch2/catch.hpp>
#include <regent/testkit/simulation.hpp>

namespace regent::testkit {
namespace {

Coverage passing(const Simulation& simulation) {
  const SimulationReport report = simulate(simulation);
  for (const Finding& finding : report.findings) {
    FAIL(to_string(finding));
  }
  return report.coverage;
}

TEST_CASE("a few hundred seeds pass, and go through all that the rules are about") {
  const Coverage coverage = passing({.runs = 300, .jobs = 2});
  CHECK(coverage.operations == std::int64_t{300} * 200);
  CHECK(coverage.terms > 2 * coverage.runs);
  for (const std::int64_t count :
       {coverage.lost_messages, coverage.leader_changes, coverage.moves_ended,
        coverage.topics_deleted, coverage.records_acknowledged}) {
    CHECK(count > coverage.runs);
  }
  CHECK(coverage.unclean_elections > 0);
}

TEST_CASE(
    "a leader that restarted while its state was set aside gets its role once that is mended") {
  CHECK(passing({.seed = 17118}).runs == 1);
}

TEST_CASE("seeds pass with a user's brokers, alone or beside the models") {
  const bool beside_models = GENERATE(false, true);
  const auto application = [beside_models] {
    return Application{
        .broker_actor = test::shard_brokers(),
        .beside_models = beside_models,
        .prepare = [](Cluster& cluster) { cluster.create_topic("shards", {{1, 3}, {3, 1}}); }};
  };
  CHECK(passing({.runs = 20, .jobs = 2, .application = application}).moves_ended > 0);
}

TEST_CASE("a seed replays exactly, on any number of threads") {
  CHECK(trace({.seed = 7}) == trace({.seed = 7}));
  CHECK(trace({.seed = 7}) != trace({.seed = 8}));
  CHECK(passing({.runs = 4, .jobs = 1}) == passing({.runs = 4, .jobs = 3}));
}

TEST_CASE("a broken invariant is reported with its seed, its name and the last events") {
  const Invariant never_down{"broker 1 stays up", [](Cluster& cluster) {
                               return cluster.running(1) ? std::nullopt
                                                         : std::optional<std::string>("it is down");
                             }};
  const auto application = [&] { return Application{.always = {never_down}}; };
  const SimulationReport report = simulate({.seed = 10, .runs = 50, .application = application});
  REQUIRE(report.findings.size() == 1);
  const Finding& finding = report.findings.front();
  CHECK(finding.replays);
  CHECK(finding.seed == 10 + static_cast<std::uint64_t>(report.coverage.runs) - 1);
  CHECK_THAT(to_string(finding),
             Catch::Contains("the run ends here") &&
                 Catch::EndsWith(R"(breaks the rule "broker 1 stays up": it is down)"));
}

TEST_CASE("an invariant that never comes to hold is reported") {
  const auto application = [] {
    return Application{.eventually = {{"pigs fly", [](Cluster&) { return "not yet"; }}}};
  };
  CHECK(simulate({.operations = 1, .application = application}).findings.at(0).rule == "pigs fly");
}

/// The rule that a run finds broken when `sabotage` is done to a partition on brokers 1 and 2.
std::string rule_broken_by(const std::function<void(Cluster&)>& sabotage) {
  const auto prepare = [&](Cluster& cluster) {
    cluster.create_topic("t", {{1, 2}});
    cluster.settle();
    cluster.produce("t", 0);
    cluster.replicate();
    sabotage(cluster);
  };
  const auto findings =
      simulate({.operations = 1, .application = [&] { return Application{.prepare = prepare}; }})
          .findings;
  return findings.empty() ? "none" : findings.front().rule;
}

std::string rule_broken_by_state(int leader, int epoch, const BrokerList& isr) {
  return rule_broken_by([&](Cluster& cluster) {
    Leadership state = cluster.stored("t", 0).leadership;
    state.leader = BrokerId(leader);
    state.leader_epoch = LeaderEpoch(epoch);
    state.isr = isr;
    cluster.write("/brokers/topics/t/partitions/0/state", znodes::encode_state(state));
  });
}

TEST_CASE("each rule about the store notices when it is broken") {
  using Catch::StartsWith;
  CHECK(rule_broken_by([](Cluster&) {}) == "none");
  CHECK_THAT(rule_broken_by_state(2, 0, ids({1, 2})), StartsWith("one leader"));
  CHECK_THAT(rule_broken_by_state(1, 1, ids({2})), StartsWith("the leader is in the ISR"));
  CHECK_THAT(rule_broken_by_state(1, 1, ids({1, 3})), StartsWith("the leader is in the ISR"));
  CHECK_THAT(rule_broken_by_state(-1, 1, {}), StartsWith("the ISR keeps"));
  CHECK(rule_broken_by([](Cluster& cluster) { cluster.write("/controller_epoch", "0"); }) ==
        "epochs never fall");
  CHECK_THAT(rule_broken_by([](Cluster& cluster) { cluster.write("/brokers/topics/u", "{"); }),
             StartsWith("every znode"));
  CHECK_THAT(rule_broken_by([](Cluster& cluster) {
               world_of(cluster).ensemble().multi(
                   {{store::Op::remove("/brokers/topics/t/partitions/0/state"),
                     store::Op::remove("/brokers/topics/t/partitions/0"),
                     store::Op::remove("/brokers/topics/t/partitions"),
                     store::Op::remove("/brokers/topics/t")}});
             }),
             StartsWith("a topic leaves the store only"));
}

TEST_CASE("each rule about the brokers notices when it is broken") {
  CHECK(rule_broken_by([](Cluster& cluster) {
          world_of(cluster).models().at(2).replicas().clear();
          cluster.crash(1);
        }) == "no acknowledged record is lost");
  CHECK(rule_broken_by([](Cluster& cluster) { world_of(cluster).models().at(3).restart(); }) ==
        "every broker agrees with the store");
}

} // namespace
} // namespace regent::testkit
