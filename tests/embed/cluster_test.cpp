// The public interface on real threads. Each case runs in memory, and again over TCP on ZooKeeper.
#include "messages/broker_list.hpp"
#include "tests/embed/recording_broker.hpp"
#include "tests/embed/values.hpp"
#include "tests/support/zookeeper_server.hpp"

#include <caf/actor_registry.hpp>

#include <regent/regent.hpp>

#include <spdlog/sinks/ringbuffer_sink.h>

namespace regent::test {
namespace {

using testkit::ids;
using testkit::partition;

/// On a chroot of its own, which does not exist yet.
ClusterOptions fresh_cluster(bool on_zookeeper) {
  if (!on_zookeeper) {
    return {};
  }
  static const ZooKeeperServer server;
  static int clusters = 0;
  return {.zookeeper = server.address() + "/cluster-" + std::to_string(++clusters)};
}

struct Threads {
  caf::actor_system_config config;
  caf::actor_system system{config};
};

/// Controllers 100 and 101, and brokers 1 to 3.
struct Running : Threads {
  explicit Running(bool on_zookeeper) : cluster(system, fresh_cluster(on_zookeeper)) {
    UNSCOPED_INFO((on_zookeeper ? "on ZooKeeper" : "in memory"));
    for (const int id : {100, 101}) {
      controllers.emplace(id, value_of(cluster.start_controller({.id = BrokerId{id}})));
    }
    for (const int id : {1, 2, 3}) {
      start_broker(id);
    }
    REQUIRE(eventually([&] { return describe().members->brokers.size() == 3; }));
  }

  void start_broker(int id) {
    const EmbeddedBrokerOptions options{BrokerId{id}, "app-" + std::to_string(id)};
    brokers.insert_or_assign(id, value_of(cluster.start_broker(options, recorders[id].factory())));
  }

  void create(const std::string& topic, const BrokerList& replicas) const {
    REQUIRE(admin.create_topic({.name = topic, .placements = {{PartitionId{0}, replicas}}}) ==
            Error{});
  }

  [[nodiscard]] ClusterState describe() const { return value_of(admin.describe()); }

  [[nodiscard]] PartitionState state_of(const std::string& topic) const {
    const PartitionPtr found = find_partition(describe(), partition(topic, 0));
    return found ? *found : PartitionState{};
  }

  EmbeddedCluster cluster;
  Admin admin = cluster.admin();
  std::map<int, Recorder> recorders;
  std::map<int, EmbeddedController> controllers;
  std::map<int, EmbeddedBroker> brokers;
};

/// What a subscriber has made of its updates.
struct Follower {
  std::mutex mutex;
  ClusterState state{.members = std::make_shared<Membership>()};
  BrokerList controllers;
  BrokerList leaders;

  void take(const ClusterUpdate& update) {
    const std::scoped_lock lock(mutex);
    apply(update, state);
    if (update.snapshot) {
      controllers.push_back(update.snapshot->controller_id);
    }
    for (const Change& change : update.changes) {
      const auto* changed = std::get_if<PartitionChanged>(&change);
      if (changed != nullptr && changed->partition->leadership.stored() &&
          (leaders.empty() || leaders.back() != changed->partition->leadership.leader)) {
        leaders.push_back(changed->partition->leadership.leader);
      }
    }
  }

  bool comes_to(const std::function<bool()>& condition) {
    return eventually([&] {
      const std::scoped_lock lock(mutex);
      return condition();
    });
  }
};

Subscriber::behavior_type follow(const std::shared_ptr<Follower>& follower) {
  return {[follower](const ClusterUpdate& update) { follower->take(update); }};
}

} // namespace

TEST_CASE("A topic is created, grown, moved and deleted") {
  Running run(GENERATE(false, true));
  run.create("orders", ids({1, 2}));
  CHECK(run.state_of("orders").leadership.leader == BrokerId{1});
  CHECK(run.admin.ensure_topic({.name = "orders", .partitions = 9}) == Error{});
  CHECK(run.admin.grow_topic("orders", 2) == Error{});
  CHECK(run.describe().partitions.size() == 2);

  CHECK(run.admin.reassign(partition("orders", 0), ids({3, 2})) == Error{});
  REQUIRE(eventually([&] { return run.state_of("orders").assignment == Assignment{ids({3, 2})}; }));
  CHECK(run.state_of("orders").leadership.leader == BrokerId{3});
  CHECK(eventually(
      [&] { return !run.recorders[1].record().replicas.contains(partition("orders", 0)); }));

  CHECK(run.admin.delete_topic("orders") == Error{});
  CHECK(run.describe().partitions.empty());
  CHECK(eventually([&] { return run.recorders[3].record().replicas.empty(); }));
}

TEST_CASE("Admin errors say what was wrong") {
  const Running run(GENERATE(false, true));
  run.create("orders", ids({1}));
  CHECK(run.admin.create_topic({.name = "orders"}).code == ErrorCode::TopicAlreadyExists);
  const Error too_wide = run.admin.create_topic({.name = "wide", .replication_factor = 4});
  CHECK(too_wide.code == ErrorCode::InvalidReplicationFactor);
  CHECK_THAT(too_wide.message, Catch::Contains("4"));
  CHECK(run.admin.ensure_topic({.name = "no spaces"}).code == ErrorCode::InvalidTopic);
  CHECK(run.admin.grow_topic("orders", 1).code == ErrorCode::InvalidPartitions);
  CHECK(run.admin.delete_topic("absent").code == ErrorCode::UnknownTopicOrPartition);
  CHECK(run.admin.reassign(partition("orders", 0), ids({9})).code ==
        ErrorCode::InvalidReplicaAssignment);
  CHECK(run.admin.shut_down(BrokerId{9}).error().code == ErrorCode::BrokerNotAvailable);
}

TEST_CASE("A broker is told all that the controller knows") {
  Running run(GENERATE(false, true));
  run.create("orders", ids({1, 2}));
  run.brokers.erase(2);
  REQUIRE(eventually([&] { return run.state_of("orders").offline_replicas == ids({2}); }));
  const PartitionState state = run.state_of("orders");
  const Membership members = *run.describe().members;
  CHECK(members.find(BrokerId{3})->address == "app-3");
  CHECK(members.find(BrokerId{3})->epoch == run.recorders[3].record().registrations.back().epoch);
  CHECK(eventually([&] {
    Record record = run.recorders[1].record();
    return record.members == members && record.metadata[state.id] == state &&
           record.replicas[state.id] == state;
  }));
}

TEST_CASE("A broker hands its leadership over, returns, and is elected again") {
  Running run(GENERATE(false, true));
  run.create("orders", ids({1, 2}));
  const bool by_admin = GENERATE(false, true);
  CHECK(value_of(by_admin ? run.admin.shut_down(BrokerId{1}) : run.brokers.at(1).prepare_shutdown())
            .empty());
  CHECK(run.state_of("orders").leadership.leader == BrokerId{2});

  run.brokers.at(1).stop();
  CHECK_FALSE(run.brokers.at(1).prepare_shutdown());
  run.start_broker(1);
  REQUIRE(eventually([&] { return run.state_of("orders").leadership.isr.size() == 2; }));
  CHECK(run.admin.elect(partition("orders", 0)) == Error{});
  CHECK(run.state_of("orders").leadership.leader == BrokerId{1});
  CHECK(run.admin.elect(partition("orders", 0)) == Error{});
}

TEST_CASE("A broker whose actor exits leaves the cluster, and its id is free") {
  Running run(GENERATE(false, true));
  run.recorders[2].end_actor();
  REQUIRE(eventually([&] { return run.describe().members->find(BrokerId{2}) == nullptr; }));
  run.start_broker(2);
  CHECK(eventually([&] { return run.describe().members->find(BrokerId{2}) != nullptr; }));
}

TEST_CASE("A subscription and the admin follow a failover") {
  Running run(GENERATE(false, true));
  const auto follower = std::make_shared<Follower>();
  const Subscription subscription = run.admin.subscribe(run.system.spawn(follow, follower));
  REQUIRE(follower->comes_to([&] { return follower->controllers.size() == 1; }));

  run.create("orders", ids({1, 2, 3}));
  run.brokers.erase(1);
  REQUIRE(eventually([&] { return run.state_of("orders").leadership.leader == BrokerId{2}; }));
  run.brokers.erase(2);
  CHECK(follower->comes_to([&] {
    return follower->leaders == ids({1, 2, 3}) && follower->state.members->brokers.size() == 1;
  }));

  const int active = run.describe().controller_id.value();
  const int standby = active == 100 ? 101 : 100;
  CHECK(run.controllers.at(active).role().role == Role::Active);
  run.controllers.at(active).stop();
  CHECK(run.controllers.at(active).role().role == Role::Stopped);
  run.create("later", ids({3}));
  CHECK(run.admin.delete_topic("orders") == Error{});
  const PartitionState later = run.state_of("later");
  CHECK(follower->comes_to([&] {
    return follower->controllers == ids({active, standby}) &&
           follower->state.partitions.size() == 1 && *follower->state.partitions[0] == later;
  }));
}

TEST_CASE("Bad options are refused with their cause") {
  Threads threads;
  const EmbeddedCluster cluster(threads.system, fresh_cluster(GENERATE(false, true)));
  const Recorder recorder;
  const auto controller = value_of(cluster.start_controller({.id = BrokerId{100}}));
  const auto broker = value_of(cluster.start_broker({.id = BrokerId{1}}, recorder.factory()));
  const auto refusal = [](const auto& result) { return result.error().message; };

  CHECK_THAT(refusal(cluster.start_controller({.id = BrokerId{1}})), Catch::Contains("in use"));
  CHECK_THAT(refusal(cluster.start_broker({.id = BrokerId{100}}, recorder.factory())),
             Catch::Contains("in use"));
  CHECK_THAT(refusal(cluster.start_controller({.id = BrokerId{-1}})), Catch::Contains("negative"));
  CHECK_THAT(refusal(cluster.start_broker({.id = BrokerId{2}}, {})), Catch::Contains("factory"));
  CHECK_THAT(refusal(cluster.start_broker({.id = BrokerId{2}},
                                          [](auto&, const auto&) { return BrokerActor{}; })),
             Catch::Contains("no actor"));
  CHECK_THAT(refusal(cluster.start_controller(
                 {.id = BrokerId{101}, .settings = {{"delete.topic.enabel", "true"}}})),
             Catch::Contains("delete.topic.enable"));
  CHECK_THAT(refusal(cluster.start_broker({BrokerId{2}, "\xff"}, recorder.factory())),
             Catch::Contains("UTF-8"));
  CHECK_THAT(
      refusal(cluster.start_broker({BrokerId{2}, std::string(5000, 'a')}, recorder.factory())),
      Catch::Contains("4096 bytes"));
  // A refusal keeps no id.
  CHECK(cluster.start_controller({.id = BrokerId{101}}));
  CHECK(cluster.start_controller({.id = BrokerId{2}}));
}

TEST_CASE("A bad ZooKeeper address or listener is refused with its cause") {
  Threads threads;
  const Recorder recorder;
  const EmbeddedCluster misspelt(threads.system, {.zookeeper = "127.0.0.1:port"});
  CHECK_THAT(misspelt.start_controller({.id = BrokerId{100}}).error().message,
             Catch::Contains("port"));
  CHECK_FALSE(misspelt.start_broker({.id = BrokerId{1}}, recorder.factory()));
  CHECK_THAT(misspelt.admin().describe().error().message, Catch::Contains("port"));

  const EmbeddedCluster cluster(threads.system, fresh_cluster(true));
  const std::uint16_t port = free_port();
  const Descriptor taken = listen_on(port);
  const ListenOptions listen{"PLAINTEXT://" + loopback_address(port)};
  CHECK_THAT(cluster.start_broker({.id = BrokerId{1}, .listen = listen}, recorder.factory())
                 .error()
                 .message,
             Catch::Contains(std::to_string(port)));
  CHECK_THAT(cluster.start_controller({.id = BrokerId{100}, .listen = listen}).error().message,
             Catch::Contains(std::to_string(port)));

  const ListenOptions unreachable{.advertised = "PLAINTEXT://0.0.0.0:0"};
  CHECK_THAT(cluster.start_broker({.id = BrokerId{1}, .listen = unreachable}, recorder.factory())
                 .error()
                 .message,
             Catch::Contains("wildcard"));
}

TEST_CASE("Clusters share a system, log where they are told, and leave no actor behind") {
  const bool on_zookeeper = GENERATE(false, true);
  Threads threads;
  const auto lines = std::make_shared<spdlog::sinks::ringbuffer_sink_mt>(100);
  {
    ClusterOptions logged = fresh_cluster(on_zookeeper);
    logged.log = std::make_shared<spdlog::logger>("app", lines);
    const EmbeddedCluster first(threads.system, logged);
    const EmbeddedCluster second(threads.system, fresh_cluster(on_zookeeper));
    const Recorder recorder;
    const auto controller = value_of(first.start_controller({.id = BrokerId{100}}));
    const auto other = value_of(second.start_controller({.id = BrokerId{100}}));
    const auto broker = value_of(first.start_broker({.id = BrokerId{1}}, recorder.factory()));
    CHECK(first.admin().ensure_topic({.name = "orders"}) == Error{});
    CHECK(value_of(second.admin().describe()).partitions.empty());
  }
  CHECK_FALSE(lines->last_raw().empty());
  CHECK(eventually([&] { return threads.system.registry().running() == 0; }));
}

TEST_CASE("All stops while ZooKeeper is out of reach") {
  Threads threads;
  {
    const EmbeddedCluster cluster(threads.system, {.zookeeper = loopback_address(free_port())});
    const Recorder recorder;
    const auto controller = value_of(cluster.start_controller({.id = BrokerId{100}}));
    const auto broker = value_of(cluster.start_broker({.id = BrokerId{1}}, recorder.factory()));
    const auto answer = cluster.admin().call(ElectLeaders{.timeout = std::chrono::milliseconds{1}});
    CHECK_THAT(answer.error().message, Catch::Contains("the store has not answered"));
  }
  CHECK(eventually([&] { return threads.system.registry().running() == 0; }));
}

} // namespace regent::test
