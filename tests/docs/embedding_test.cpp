// The code of docs/embedding.md and docs/brokers.md.
#include "tests/support/zookeeper_server.hpp"

#include <regent/regent.hpp>

#include <catch2/catch.hpp>

#include <atomic>

namespace {

regent::BrokerActor::behavior_type shard_keeper(regent::BrokerId me, std::atomic<int>* leading) {
  return {
      [me, leading](const regent::LeaderAndIsr& request) {
        for (const auto& entry : request.partitions) {
          if (entry.partition->leadership.leader == me) {
            ++*leading; // Serve it, and fence with entry.partition->leadership.leader_epoch.
          }
        }
        return regent::ControlResponse{};
      },
      [](const regent::UpdateMetadata&) { return regent::ControlResponse{}; },
      [](const regent::StopReplica&) { return regent::ControlResponse{}; },
      [](const regent::RegistrationChange&) {},
  };
}

regent::Subscriber::behavior_type watcher(regent::Subscriber::pointer /*self*/,
                                          std::atomic<std::size_t>* partitions) {
  auto state = std::make_shared<regent::ClusterState>();
  return {[state, partitions](const regent::ClusterUpdate& update) {
    regent::apply(update, *state);
    *partitions = state->partitions.size();
  }};
}

void delete_shards(caf::event_based_actor* self, const regent::AdminActor& admin,
                   std::atomic<bool>* deleted) {
  regent::compat::ask(
      self, admin, regent::DeleteTopics{.topics = {{.name = "shards"}}},
      [deleted](const regent::Result<regent::DeleteTopics::Response>& response) {
        *deleted = response && !response->topics[0].error;
      },
      [](const caf::error&) { /* The cluster object has gone. */ });
}

void use_admin(caf::actor_system& system, const regent::Admin& admin,
               std::atomic<std::size_t>& partitions_seen) {
  const regent::Subscription subscription =
      admin.subscribe(system.spawn(watcher, &partitions_seen));

  if (const regent::Error error = admin.grow_topic("shards", 32)) {
    FAIL(to_string(error)); // As in "INVALID_PARTITIONS: ...".
  }
  const auto state = admin.describe();
  const regent::PartitionPtr shard = find_partition(*state, {"shards", regent::PartitionId{31}});
  CHECK(shard->leadership.leader == regent::BrokerId{1});
  CHECK(regent::test::eventually([&] { return partitions_seen == 32; }));

  const regent::Result<regent::MovePlan> plan = admin.plan({.balance = true});
  const regent::Result<regent::PlanId> running = admin.execute(*plan, {.per_broker = 2});
  const regent::Error unfinished = admin.await_plan(*running, std::chrono::minutes(10));
  CHECK_FALSE(unfinished);

  std::atomic<bool> deleted = false;
  system.spawn(delete_shards, admin.actor(), &deleted);
  CHECK(regent::test::eventually([&] { return deleted && partitions_seen == 0; }));
}

} // namespace

TEST_CASE("The manual's first cluster runs") {
  std::atomic<int> leading = 0;
  std::atomic<std::size_t> partitions_seen = 0;
  caf::actor_system_config config;
  caf::actor_system system(config);

  const regent::EmbeddedCluster cluster(system);
  auto controller = cluster.start_controller({.id = regent::BrokerId{1000}});
  auto broker =
      cluster.start_broker({.id = regent::BrokerId{1}, .address = "10.0.0.1:7000"},
                           [&](caf::actor_system& actors, const regent::BrokerContext& context) {
                             return actors.spawn(shard_keeper, context.id, &leading);
                           });
  const regent::Error error = cluster.admin().ensure_topic({.name = "shards", .partitions = 16});

  REQUIRE((controller && broker));
  REQUIRE(to_string(error) == to_string(regent::Error{}));
  CHECK(regent::test::eventually([&] { return leading >= 16; }));
  CHECK(cluster.admin().led_by(regent::BrokerId{1})->size() == 16);
  use_admin(system, cluster.admin(), partitions_seen);
}

TEST_CASE("The manual's cluster on ZooKeeper runs") {
  using namespace std::chrono_literals;
  const regent::test::ZooKeeperServer server;
  const std::string zookeeper = server.address();
  const std::string host = regent::test::loopback;
  std::atomic<int> leading = 0;
  const auto spawn_keeper = [&](caf::actor_system& actors, const regent::BrokerContext& context) {
    return actors.spawn(shard_keeper, context.id, &leading);
  };
  const int node = 1;
  const int nodes = 1;
  caf::actor_system_config config;
  caf::actor_system system(config);

  const regent::EmbeddedCluster cluster(
      system, {.zookeeper = zookeeper + "/my-app", .session_timeout = 10s});
  const regent::ListenOptions any_port{"PLAINTEXT://" + host + ":0"};
  auto controller =
      cluster.start_controller({.id = regent::BrokerId{1000 + node}, .listen = any_port});
  auto broker =
      cluster.start_broker({.id = regent::BrokerId{node}, .listen = any_port}, spawn_keeper);
  const regent::Error error = cluster.admin().ensure_topic(
      {.name = "shards", .partitions = 256, .replication_factor = std::min(3, nodes)}, nodes);

  REQUIRE((controller && broker));
  REQUIRE(to_string(error) == to_string(regent::Error{}));
  CHECK(regent::test::eventually([&] { return leading >= 256; }));
}
