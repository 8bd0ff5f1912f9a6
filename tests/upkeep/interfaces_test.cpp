// What plans, metrics and forecasts are built on, as a user's module and program meet it.
#include "tests/embed/values.hpp"
#include "tests/modules/scripted.hpp"
#include "tests/support/eventually.hpp"
#include "tests/upkeep/idle_shards.hpp"
#include "tests/upkeep/kept_cluster.hpp"

#include <regent/regent.hpp>
#include <regent/testkit/simulation.hpp>

namespace regent::test {

TEST_CASE("a module's job gives it an event, and one that throws is a fault") {
  Script script;
  TestCluster cluster({.modules = {make_module<Scripted>("scripted", &script)}});
  script.next.job = [] { return Tick{7}; };
  cluster.call(Act{});
  script.next.job = []() -> ControllerEvent { throw std::runtime_error("no luck"); };
  cluster.call(Act{});
  CHECK(script.ticks == Ids{7});
  CHECK(health_of(cluster, "scripted").last_fault == "its job threw: no luck");
}

TEST_CASE("a throttle that brokers would refuse is not written, nor are its records") {
  Script script;
  TestCluster cluster({.modules = {make_module<Scripted>("scripted", &script)}});
  cluster.given({{1}});
  const auto edit = [](Throttles& stored) {
    stored.topics.at("t").leader = "all";
    return RecordEdits{{"mine", "yes"}};
  };
  script.next.action = EditThrottles{{"t"}, {}, edit};
  cluster.clear_transcript();
  CHECK_THAT(cluster.call(Act{}).error().message, Catch::Contains(R"(cannot be "all")"));
  cluster.forbid(Match<Commit>());
}

TEST_CASE("what-if follows the leader policy, and changes nothing") {
  const auto last = [](const LeaderQuestion& asked) {
    return asked.why == Election::Offline ? asked.candidates.back() : asked.by_default;
  };
  TestCluster cluster(
      {.broker_config = {{"min.insync.replicas", "1"}}, .modules = {leader_policy("last", last)}});
  cluster.given({{1, 2, 3}});
  cluster.create_topic("lone", {{1}});
  cluster.clear_transcript();
  const LossForecast forecast = *cluster.call(WhatIf{{BrokerId(1)}});
  CHECK(forecast.verdict == LossForecast::Verdict::Unsafe);
  CHECK(forecast.harms.at(0).partition.topic == "lone");
  CHECK(forecast.moves.at(0).to == BrokerId(3));
  CHECK(cluster.call(WhatIf{{BrokerId(1)}, {}, {"lone"}})->verdict == LossForecast::Verdict::Safe);
  CHECK_THAT(cluster.call(WhatIf{{BrokerId(9)}}).error().message, Catch::Contains("no broker 9"));
  cluster.forbid(Match<Commit>());

  cluster.configure("topics/t", "min.insync.replicas", "3");
  CHECK(cluster.call(WhatIf{{BrokerId(2)}})->harms.at(0).kind ==
        LossForecast::Harm::Kind::BelowMinIsr);
  cluster.crash(1);
  CHECK(cluster.leader("t", 0) == 3);
}

TEST_CASE("Admin balances and drains shards without data, and gives metrics and forecasts") {
  caf::actor_system_config config;
  caf::actor_system system(config);
  const EmbeddedCluster cluster(system);
  const Admin admin = cluster.admin();
  const auto controller = value_of(cluster.start_controller({BrokerId(100)}));
  const auto first = value_of(cluster.start_node({BrokerId(1), {idle_shards()}}));
  REQUIRE_FALSE(admin.ensure_topic(without_data("jobs", 10)));
  const auto second = value_of(cluster.start_node({BrokerId(2), {idle_shards()}}));
  REQUIRE(eventually([&] { return value_of(admin.describe()).members->brokers.size() == 2; }));

  CHECK_FALSE(admin.await_plan(value_of(admin.balance()), patience));
  CHECK(value_of(admin.led_by(BrokerId(2))).size() == 5);
  const LossForecast forecast = value_of(admin.what_if({{BrokerId(2)}}));
  CHECK(forecast.verdict == LossForecast::Verdict::Safe);
  CHECK(forecast.move_count == 5);

  CHECK(admin.await_drained(BrokerId(1), patience).code == Code::InvalidRequest);
  value_of(admin.drain(BrokerId(1)));
  CHECK_FALSE(admin.await_drained(BrokerId(1), patience));
  CHECK(value_of(admin.led_by(BrokerId(2))).size() == 10);
  CHECK_THAT(admin.drain(BrokerId(2)).error().message, Catch::Contains("too few brokers"));
  CHECK_FALSE(admin.undo_drain(BrokerId(1)));

  const char* partitions = "kafka_controller_kafkacontroller_globalpartitioncount";
  CHECK(value_of(admin.metrics()).find(partitions) == 10);
  const Metrics metrics = controller.metrics();
  CHECK(metrics.find(R"(regent_channel_failed_attempts{broker_id="2"})") == 0);
  CHECK_THAT(metrics.text, Catch::Contains(std::string("\n") + partitions + " 10\n"));
}

TEST_CASE("nodes are balanced, drained and rebuilt under faults") {
  const auto application = [] {
    const auto prepare = [](Cluster& cluster) {
      cluster.call(CreateTopics{{without_data("jobs", 6)}});
    };
    return Application{.prepare = prepare, .shards = {idle_shards()}, .upkeep = true};
  };
  const SimulationReport report = simulate({.runs = 60, .application = application});
  for (const Finding& finding : report.findings) {
    FAIL_CHECK(to_string(finding));
  }
  CHECK(report.coverage.plans > 20);
}

} // namespace regent::test
