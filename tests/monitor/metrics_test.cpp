// /metrics, /healthz and /readyz.
#include "tests/monitor/watched_cluster.hpp"
#include "tests/support/process.hpp"

#include <sstream>

namespace regent::test {
namespace {

constexpr const char* unclean_total =
    "kafka_controller_controllerstats_uncleanleaderelections_total";
constexpr const char* queue_size = "kafka_controller_controllereventmanager_eventqueuesize";
constexpr const char* queue_time = "kafka_controller_controllereventmanager_eventqueuetimems";

std::string gauge_name(const std::string& name) {
  return "kafka_controller_kafkacontroller_" + name;
}

std::string timer_name(const std::string& name, const std::string& suffix = "_count") {
  return "kafka_controller_controllerstats_" + name + "rateandtimems" + suffix;
}

std::string channel_name(const std::string& name) {
  return "kafka_controller_controllerchannelmanager_" + name;
}

Texts kafkas_names() {
  Texts names{unclean_total, queue_size, channel_name("totalqueuesize"),
              channel_name(R"(queuesize{broker_id="1"})"),
              channel_name(R"(requestrateandqueuetimems_count{broker_id="1"})")};
  for (const char* name :
       {"controllerstate", "zkmigrationstate", "activecontrollercount", "offlinepartitionscount",
        "preferredreplicaimbalancecount", "globaltopiccount", "globalpartitioncount",
        "topicstodeletecount", "replicastodeletecount", "topicsineligibletodeletecount",
        "replicasineligibletodeletecount", "activebrokercount", "fencedbrokercount"}) {
    names.push_back(gauge_name(name));
  }
  Texts timers{queue_time};
  for (const char* name :
       {"leaderelection", "controllerchange", "topicchange", "topicdeletion",
        "partitionreassignment", "listpartitionreassignment", "autoleaderbalance",
        "manualleaderbalance", "controlledshutdown", "isrchange", "leaderandisrresponsereceived",
        "logdirchange", "controllershutdown", "uncleanleaderelectionenable",
        "topicuncleanleaderelectionenable", "updatefeatures"}) {
    timers.push_back(timer_name(name, ""));
  }
  for (const std::string& timer : timers) {
    names.push_back(timer + "_count");
  }
  for (const char* quantile : {"0.50", "0.75", "0.95", "0.98", "0.99", "0.999"}) {
    names.push_back(channel_name(
        fmt::format(R"(requestrateandqueuetimems{{broker_id="1",quantile="{}"}})", quantile)));
    for (const std::string& timer : timers) {
      names.push_back(fmt::format(R"({}{{quantile="{}"}})", timer, quantile));
    }
  }
  return names;
}

void elect_uncleanly(WatchedCluster& cluster) {
  const int leader = cluster.leader("t", 0);
  const int follower = 3 - leader;
  cluster.crash(follower);
  cluster.crash(leader);
  cluster.restart(follower);
  cluster.elect(ElectLeaders::Kind::Unclean);
  cluster.restart(leader);
}

} // namespace

TEST_CASE("every one of Kafka's controller metrics is there, under the JMX exporter's name") {
  WatchedCluster cluster;
  const Series series = cluster.metrics();
  for (const std::string& name : kafkas_names()) {
    CAPTURE(name);
    CHECK(series.contains(name));
  }
}

TEST_CASE("promtool finds no syntax error, and frowns only on names that are Kafka's") {
  // It exits with 1 for a syntax error, and with 3 for advice.
  const CommandLine check{"promtool", "check", "metrics"};
  WatchedCluster cluster;
  cluster.create_topic("t", {{1, 2}});
  const std::string exposition = cluster.get({"/metrics"}).body;
  CHECK(run(check, exposition + "broken{ 1\n").status == 1);

  const Outcome outcome = run(check, exposition);
  CHECK(outcome.status == 3);
  std::istringstream advice(outcome.output + outcome.errors);
  for (std::string line; std::getline(advice, line);) {
    CHECK_THAT(line, Catch::StartsWith("kafka_controller_") &&
                         (Contains("suffix") || Contains(R"("quantile" label)")));
  }
}

TEST_CASE("the gauges follow the cluster, and are zero on a standby") {
  WatchedCluster cluster({.brokers = 4, .controllers = 2});
  cluster.create_topic("t", {{1, 2}, {1, 3}, {2, 1}, {1}, {2, 3}});
  cluster.create_topic("old", {{1, 2, 3}, {3, 1}});
  cluster.write("/brokers/topics/broken", "{");
  cluster.move(ids({2, 4}), 4);
  cluster.crash(1);
  cluster.mark_for_deletion("old");

  const Series expected{{gauge_name("activecontrollercount"), 1},
                        {gauge_name("activebrokercount"), 3},
                        {gauge_name("globaltopiccount"), 2},
                        {gauge_name("globalpartitioncount"), 7},
                        {gauge_name("offlinepartitionscount"), 1},
                        {gauge_name("preferredreplicaimbalancecount"), 3},
                        {gauge_name("topicstodeletecount"), 1},
                        {gauge_name("replicastodeletecount"), 5},
                        {gauge_name("topicsineligibletodeletecount"), 1},
                        {gauge_name("replicasineligibletodeletecount"), 2},
                        {gauge_name("fencedbrokercount"), 0},
                        {gauge_name("controllerstate"), 0},
                        {"regent_controller_epoch", 1},
                        {"regent_under_replicated_partitions", 3},
                        {"regent_moving_partitions", 1},
                        {"regent_znodes_set_aside", 1},
                        {"regent_leader_elections_total", 3},
                        {"regent_terms_total", 1}};
  const Series active = cluster.metrics(100);
  const Series standby = cluster.metrics(101);
  for (const auto& [name, value] : expected) {
    CAPTURE(name);
    CHECK(active.at(name) == value);
    CHECK(standby.at(name) == 0);
  }
  CHECK(standby.at(gauge_name("zkmigrationstate")) == 4);
}

TEST_CASE("each kind of event is counted by Kafka's timer for it") {
  WatchedCluster cluster;
  const auto counts = [&](const std::string& timer, const std::function<void()>& action) {
    const double before = cluster.metrics().at(timer_name(timer));
    action();
    return cluster.metrics().at(timer_name(timer)) > before;
  };
  CHECK(counts("topicchange", [&] { cluster.create_topic("t", {{1, 2}}); }));
  CHECK(counts("controlledshutdown", [&] { cluster.stop(1); }));
  CHECK(counts("leaderelection", [&] { cluster.restart(1); }));
  CHECK(counts("isrchange", [&] { cluster.replicate(); }));
  CHECK(counts("manualleaderbalance", [&] { cluster.elect(ElectLeaders::Kind::Preferred); }));
  CHECK(counts("autoleaderbalance", [&] { cluster.advance(6s); }));
  CHECK(counts("partitionreassignment", [&] { cluster.move(ids({2, 1})); }));
  CHECK(counts("listpartitionreassignment", [&] { cluster.call(ListPartitionReassignments{}); }));
  CHECK(counts("logdirchange", [&] { cluster.fail_disk(1); }));
  CHECK(counts("leaderandisrresponsereceived", [&] { cluster.fail_disk(2); }));
  CHECK(counts("topicuncleanleaderelectionenable", [&] {
    cluster.append("/config/changes/config_change_", R"({"version":2,"entity_path":"topics/t"})");
  }));
  CHECK(counts("topicdeletion", [&] { cluster.mark_for_deletion(); }));
  CHECK_FALSE(counts("topicchange", [&] { cluster.crash(3); }));
  CHECK(counts("controllerchange", [&] { cluster.remove("/controller"); }));
}

TEST_CASE("counters never fall from one term to the next") {
  WatchedCluster cluster;
  cluster.create_topic("t", {{1, 2}});
  elect_uncleanly(cluster);
  const Series first = cluster.metrics();
  CHECK(first.at(unclean_total) == 1);

  cluster.remove("/controller");
  const Series second = cluster.metrics();
  CHECK(second.at("regent_controller_epoch") == 2);
  for (const auto& [name, value] : first) {
    if (name.ends_with("_total") || name.find("_count") != std::string::npos) {
      CAPTURE(name);
      CHECK(second.at(name) >= value);
    }
  }
  elect_uncleanly(cluster);
  CHECK(cluster.metrics().at(unclean_total) == 2);

  cluster.add_controller(101);
  cluster.cut_off(100);
  cluster.advance(20s);
  cluster.reconnect(100);
  REQUIRE(cluster.active_controller() == testkit::Node(101));
  CHECK(cluster.metrics().at(gauge_name("activecontrollercount")) == 0);
  CHECK(cluster.metrics().at(gauge_name("globalpartitioncount")) == 0);
  CHECK(cluster.metrics().at(unclean_total) == 2);
}

TEST_CASE("a controller that waits for its store still has metrics, and becomes unready") {
  WatchedCluster cluster;
  cluster.create_topic("t", {{1, 2}});
  const Series before = cluster.metrics();
  cluster.hold(Match<testkit::Commit>());
  cluster.crash(1);
  cluster.call(ListPartitionReassignments{});
  CHECK(cluster.metrics().at(gauge_name("controllerstate")) == 2);
  CHECK(cluster.metrics().at(queue_size) >= 1);
  CHECK(cluster.get({"/readyz"}).body == "active\n");

  cluster.stats().time += 7s;
  CHECK(cluster.get({"/healthz"}).status == 200);
  CHECK(cluster.get({"/readyz"}).status == 503);
  CHECK_THAT(cluster.get({"/readyz"}).body, Contains("no progress for 7 s"));
  CHECK(cluster.metrics().at("regent_ready") == 0);

  cluster.release();
  CHECK(cluster.get({"/readyz"}).status == 200);
  const Series after = cluster.metrics();
  const auto rise = [&](const std::string& name) { return after.at(name) - before.at(name); };
  const std::string slowest = timer_name("leaderelection", R"({quantile="0.999"})");
  CHECK(after.at(slowest) == 7000);
  CHECK(after.at(std::string(queue_time) + R"({quantile="0.999"})") == 7000);
  CHECK(after.at(queue_size) == 0);
  CHECK(rise("regent_store_write_duration_seconds_count") == 1);
  CHECK(rise("regent_store_write_duration_seconds_sum") == 7);
  // The fence, and one state.
  CHECK(rise("regent_store_write_batch_size_sum") == 2);
  CHECK(rise("regent_store_read_batch_size_sum") >= 1);
  CHECK(rise("regent_store_read_duration_seconds_count") >= 1);

  cluster.stats().time += 6min;
  CHECK(cluster.metrics().at(slowest) == 0);
}

TEST_CASE("a silent broker's backlog shows, and goes with the broker") {
  WatchedCluster cluster;
  const std::string queued = channel_name(R"(queuesize{broker_id="2"})");
  cluster.freeze(2);
  cluster.create_topic("t", {{1, 2}, {1, 2}});
  const Series stuck = cluster.metrics();
  CHECK(stuck.at(queued) == 1);
  CHECK(stuck.at(channel_name("totalqueuesize")) == 1);
  CHECK(stuck.at(R"(regent_channel_queued_partitions{broker_id="2"})") == 2);
  CHECK_THAT(cluster.status_text(), Contains("requests 2, partitions 2"));

  cluster.stats().time += 250ms;
  const std::string unanswered = R"(regent_channel_unanswered_seconds{broker_id="2"})";
  CHECK(cluster.metrics().at(unanswered) == 0.25);
  cluster.thaw(2);
  CHECK(cluster.metrics().at(unanswered) == 0);
  CHECK(cluster.metrics().at(queued) == 0);
  CHECK(cluster.metrics().at(
            channel_name(R"(requestrateandqueuetimems{broker_id="2",quantile="0.99"})")) == 250);
  cluster.crash(2);
  CHECK_FALSE(cluster.metrics().contains(queued));
}

TEST_CASE("a timer counts every event, and keeps only the latest durations") {
  monitor::Timer timer;
  const Instant now{24h};
  for (int took = 1; took <= 3000; ++took) {
    timer.record(now - std::chrono::milliseconds(took), now, 2);
  }
  CHECK(timer.count() == 6000);
  const std::vector<double> recent = timer.recent(now);
  CHECK(recent.size() == 1024);
  CHECK(recent.front() == 1977);
  CHECK(recent.back() == 3000);
}

TEST_CASE("a standby is ready once it has read ahead, and says why when it is not") {
  WatchedCluster cluster({.controllers = 2});
  CHECK(cluster.get({"/readyz"}, 101).body == "standby\n");

  SECTION("without a session") {
    cluster.stats(101).readiness_changed(false, false);
    CHECK_THAT(cluster.get({"/readyz"}, 101).body, Contains("waiting for a ZooKeeper session"));
  }
  SECTION("with a broker that it could not serve") {
    cluster.add_broker(4, {.config = {{"authorizer.class.name", "some.Authorizer"}}});
    CHECK_THAT(cluster.get({"/readyz"}, 101).body, Contains("authorizer"));
  }
  SECTION("once stopped") {
    cluster.stop(101);
    CHECK(cluster.get({"/healthz"}, 101).status == 503);
  }
  CHECK(cluster.get({"/readyz"}, 101).status == 503);
}

} // namespace regent::test
