// Trouble that does not stop the controller shows all the same.
#include "tests/monitor/watched_cluster.hpp"

namespace regent::test {

TEST_CASE("a broker's errors show in status, why and the metrics") {
  WatchedCluster cluster;
  cluster.create_topic("t", {{1, 2}, {1, 2}});
  CHECK_THAT(cluster.status_text(), !Contains("errors"));
  const auto state = cluster.describe().partitions;
  const LeaderAndIsr both{.partitions = {{state.at(0)}, {state.at(1)}}};
  const auto channel = cluster.stats().open_channel(BrokerId(2));
  const auto refused = [&] {
    return cluster.metrics().at(R"(regent_channel_refused_partitions{broker_id="2"})");
  };

  channel->answered(both, {ErrorCode::UnknownServerError}, "LeaderAndIsr with trouble");
  channel->answered(UpdateMetadata{}, {}, "");
  CHECK(refused() == 2);
  CHECK_THAT(cluster.status_text(),
             Contains("2       1          2                   LeaderAndIsr with trouble"));
  CHECK_THAT(cluster.why_text(),
             Contains("refused: partitions 0-1") && Contains("broker 2 to take its role"));

  channel->answered(both,
                    {.failures = {{state[0]->id, ErrorCode::FencedLeaderEpoch},
                                  {state[1]->id, ErrorCode::InconsistentTopicId}}},
                    "one of them");
  CHECK(refused() == 1);
  channel->answered(StopReplica{.partitions = {{state[1]}}}, {}, "");
  CHECK(refused() == 0);
  CHECK(cluster.metrics().at(R"(regent_channel_error_responses_total{broker_id="2"})") == 2);
}

TEST_CASE("a channel reports the errors that its broker answers") {
  const auto refusing = [](BrokerActor::pointer /*self*/,
                           ErrorCode code) -> BrokerActor::behavior_type {
    return {[code](const LeaderAndIsr&) { return ControlResponse{code}; },
            [](const UpdateMetadata&) { return ControlResponse{}; },
            [](const StopReplica&) { return ControlResponse{}; }, [](const RegistrationChange&) {}};
  };
  WatchedCluster cluster(
      {.brokers = 1, .broker_actor = [refusing](caf::actor_system& system, const BrokerContext&) {
         return BrokerActor(system.spawn(refusing, ErrorCode::UnknownServerError));
       }});
  cluster.create_topic("t", {{1}});
  CHECK(cluster.metrics().at(R"(regent_channel_refused_partitions{broker_id="1"})") == 1);
  CHECK_THAT(cluster.status_text(), Contains("LeaderAndIsr with UNKNOWN_SERVER_ERROR"));
}

TEST_CASE("an idle controller whose session hears nothing is not ready") {
  WatchedCluster cluster;
  cluster.stats().store_heard();
  cluster.stats().time += 6s;
  CHECK_THAT(cluster.get({"/readyz"}).body, Contains("heard nothing for 6 s"));
  cluster.stats().store_heard();
  CHECK(cluster.get({"/readyz"}).status == 200);
}

TEST_CASE("a standby's status says where the controller is") {
  WatchedCluster cluster({.controllers = 2});
  CHECK_THAT(
      report_on(cluster.get({"/status"}, 101), monitor::Subject::Status, monitor::Form::Tables)
          .output,
      Contains("The controller is Regent 100, at PLAINTEXT://controller-100:9092\n"));
  cluster.stop(100);
  CHECK(Json::parse(cluster.get({"/status"}, 101).body).at("controller").is_null());
}

TEST_CASE("a controller of nothing asks whether the chroot is right") {
  WatchedCluster cluster({.brokers = 0});
  CHECK(cluster.logged("warning there is no broker and no topic here"));
  CHECK_THAT(cluster.status_text(), Contains("No broker is registered"));
}

TEST_CASE("an unclean election that the brokers' default allows has its own timer") {
  const std::string timer =
      "kafka_controller_controllerstats_uncleanleaderelectionenablerateandtimems_count";
  WatchedCluster cluster;
  cluster.create_topic("t", {{1, 2}});
  cluster.crash(2);
  cluster.crash(1);
  cluster.restart(2);
  CHECK(cluster.metrics().at(timer) == 0);
  cluster.write("/config/brokers/<default>",
                R"({"version":1,"config":{"unclean.leader.election.enable":"true"}})");
  cluster.append("/config/changes/config_change_",
                 R"({"version":2,"entity_path":"brokers/<default>"})");
  CHECK(cluster.leader("t", 0) == 2);
  CHECK(cluster.metrics().at(timer) == 1);
}

} // namespace regent::test
