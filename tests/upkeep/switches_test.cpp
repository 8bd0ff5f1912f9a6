// What the controller does by itself, where it is switched on.
#include "tests/upkeep/kept_cluster.hpp"

namespace regent::test {
namespace {

const ConfigMap balancing{{"auto.replica.balance.enable", "true"}};
const ConfigMap rebuilding{{"auto.rebuild.enable", "true"}, {"auto.rebuild.delay.ms", "60000"}};
const ConfigMap guarding{{"shutdown.guard.enable", "true"}};

} // namespace

TEST_CASE("a broker that joins gets its share, and one that restarts only its leaderships") {
  KeptCluster cluster(3, balancing);
  cluster.given(on_three);
  cluster.work();
  cluster.add_broker(4);
  cluster.work(30s);
  CHECK(cluster.counts(4) == Ids{6, 6, 6, 6});
  const PlanId first = cluster.progress().id;

  cluster.move(BrokerList{cluster.state().leader});
  cluster.crash(2);
  cluster.work(30s);
  cluster.restart(2);
  cluster.work(2s);
  CHECK(cluster.statistics().preferred_replica_imbalance == 0);
  cluster.fail_over();
  cluster.work(60s);
  CHECK(cluster.progress().id == first);
}

TEST_CASE("leaders are elected while the controller plans") {
  KeptCluster cluster(4, balancing);
  cluster.given(on_three);
  cluster.hold_events({.name = "JobEnded"});
  cluster.work();
  REQUIRE(cluster.held_events().size() == 1);
  cluster.crash(1);
  CHECK(cluster.leader("t", 0) == 2);

  INFO("The plan has gone out of date meanwhile, and another is made");
  cluster.release();
  CHECK_FALSE(cluster.upkeep().plan);
  cluster.restart(1);
  cluster.work(40s);
  CHECK(cluster.counts(4) == Ids{6, 6, 6, 6});
}

TEST_CASE("a broker that stays away is rebuilt, and its time counts across a failover") {
  KeptCluster cluster(4, rebuilding);
  cluster.given(on_three);
  for (int restarts = 0; restarts < 3; ++restarts) {
    cluster.crash(1);
    cluster.work(50s);
    cluster.restart(1);
    cluster.work(2s);
  }
  cluster.crash(1);
  cluster.work(40s);
  cluster.fail_over();
  cluster.work(15s);
  CHECK_FALSE(cluster.upkeep().plan);
  cluster.work(15s);
  CHECK(cluster.counts(4) == Ids{0, 8, 8, 8});
  CHECK(cluster.statistics().under_replicated_partitions == 0);
  CHECK(cluster.progress().purpose == PlanPurpose::Rebuild);
  CHECK(cluster.upkeep().draining.empty());
}

TEST_CASE("nothing is rebuilt without the switch") {
  KeptCluster cluster(4, {{"auto.rebuild.delay.ms", "1000"}});
  cluster.given(on_three);
  cluster.crash(1);
  cluster.work(100s);
  CHECK(cluster.counts(4) == Ids{8, 8, 8, 0});
}

TEST_CASE("a large loss moves nothing, nor does the last broker's return from it") {
  KeptCluster cluster(5, rebuilding);
  cluster.given({{1, 2, 3}});
  cluster.crash(1);
  cluster.crash(2);
  cluster.work(200s);
  CHECK_THAT(cluster.upkeep().obstacle, Catch::Contains("2 of 5 brokers are gone"));
  cluster.restart(1);
  cluster.work(50s);
  CHECK_FALSE(cluster.upkeep().plan);
  cluster.work();
  CHECK(cluster.counts(5).at(1) == 0);
}

TEST_CASE("time without a controller does not count towards a rebuild") {
  KeptCluster cluster(4, rebuilding);
  cluster.given(on_three);
  cluster.crash(1);
  cluster.work(5s);
  cluster.crash(101);
  cluster.crash(100);
  cluster.advance(1h);
  cluster.restart(100);
  cluster.work(50s);
  CHECK_FALSE(cluster.upkeep().plan);
}

TEST_CASE("the moves of a plan that makes way for a rebuild stay throttled") {
  KeptCluster cluster(5, rebuilding);
  cluster.given({{1, 2}, {3, 5}});
  cluster.start({.drain = {BrokerId(2)}}, {.throttle = 500});
  cluster.crash(5);
  cluster.advance(70s);
  CHECK(cluster.progress().purpose == PlanPurpose::Rebuild);
  CHECK_THAT(cluster.config("topics/t")["follower.replication.throttled.replicas"],
             Catch::Contains("0:4"));
}

TEST_CASE("a rebuild stops when its broker is back") {
  ConfigMap settings = rebuilding;
  settings["moves.per.broker"] = "1";
  KeptCluster cluster(3, settings);
  cluster.given(Layout(4, {2, 1}));
  cluster.crash(1);
  cluster.advance(65s);
  cluster.restart(1);
  cluster.advance(1s);
  cluster.work();
  CHECK(cluster.counts(3) == Ids{3, 4, 1});
}

TEST_CASE("a plan that is stuck on a lost broker makes way for its rebuild") {
  KeptCluster cluster(5, rebuilding);
  cluster.given(on_three);
  cluster.start({.drain = {BrokerId(1)}}, {.per_broker = 1});
  // One of them is copying, and the other is yet to.
  const int lost = GENERATE(4, 5);
  cluster.crash(lost);
  cluster.work(120s);
  CHECK(cluster.counts(5) == Ids{0, 8, 8, lost == 4 ? 0 : 8, lost == 5 ? 0 : 8});
  CHECK(cluster.statistics().moving_partitions == 0);
}

TEST_CASE("a guarded shutdown waits for min.insync.replicas, and says for which partitions") {
  KeptCluster cluster(3, guarding);
  cluster.given({{1, 2, 3}, {3, 1, 2}});
  cluster.create_topic("lax", {{1, 2}});
  cluster.configure(GENERATE("brokers/<default>", "topics/t"), "min.insync.replicas", "2");
  cluster.configure("topics/lax", "min.insync.replicas", "1");
  cluster.crash(3);

  const auto first = cluster.ask_to_stop(1);
  CHECK_FALSE(first.ready());
  CHECK(cluster.logged("the shutdown of broker 1 waits for t-0"));
  CHECK_THAT(cluster.call(ExplainTopic{"t"})->waits.at(0).waits_for, Catch::Contains("broker 1"));
  cluster.advance(25s);
  CHECK(first->remaining ==
        std::vector<TopicPartition>{{"t", PartitionId(0)}, {"t", PartitionId(1)}});
  CHECK(cluster.describe().shutting_down.empty());
  CHECK(cluster.isr("t", 0) == Ids{1, 2});

  const auto second = cluster.ask_to_stop(1);
  cluster.restart(3);
  cluster.work(2s);
  CHECK(second->remaining.empty());
  INFO("One that is shutting down counts for nothing");
  CHECK_FALSE(cluster.ask_to_stop(2).ready());
}

TEST_CASE("a shutdown that waits does not strike the broker's next life") {
  KeptCluster cluster(2, guarding);
  cluster.given({{1, 2}});
  cluster.crash(2);
  const auto asked = cluster.call(ControlledShutdown{BrokerId(1)});
  cluster.bounce(1);
  cluster.restart(2);
  cluster.work(2s);
  CHECK(asked.error().code == Code::StaleBrokerEpoch);
}

} // namespace regent::test
