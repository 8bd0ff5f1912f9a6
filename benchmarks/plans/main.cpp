// How long a balance takes to plan, beside a failover of the same cluster on ZooKeeper.
//
// The brokers are registrations and no more, so the failover has nobody to wait for.
#include "messages/format.hpp"
#include "messages/znodes/codecs.hpp"
#include "messages/znodes/paths.hpp"
#include "runtime/scheduler_config.hpp"
#include "testkit/random.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/znode_client.hpp"
#include "tests/support/zookeeper_server.hpp"

#include <regent/regent.hpp>

#include <thread>

namespace regent::benchmark {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr int all_brokers = 200;
constexpr int old_brokers = 180;

template <class T>
T must(Result<T> result) {
  return result ? *std::move(result) : throw std::runtime_error(to_string(result.error()));
}

double time_of(const std::function<void()>& work) {
  const auto start = Clock::now();
  work();
  return Milliseconds(Clock::now() - start).count();
}

double median_of_three(const std::function<double()>& measure) {
  std::array times{measure(), measure(), measure()};
  std::ranges::sort(times);
  return times[1];
}

struct Shape {
  const char* name;
  int partitions_per_topic;
  int racks;
};

/// Placed at random on the old brokers, without a look at racks: the most work for a planner.
ClusterState generate(const Shape& shape, int partitions) {
  auto members = std::make_shared<Membership>();
  BrokerList old;
  for (int id = 1; id <= all_brokers; ++id) {
    members->brokers.push_back(
        {.id = BrokerId(id),
         .rack = shape.racks > 0 ? std::optional(std::to_string(id % shape.racks)) : std::nullopt});
    if (id <= old_brokers) {
      old.emplace_back(id);
    }
  }
  ClusterState cluster{.members = std::move(members)};
  testkit::Random random(1);
  for (int index = 0; index < partitions; ++index) {
    const BrokerList replicas = random.sample(old, 3);
    cluster.partitions.push_back(std::make_shared<PartitionState>(
        PartitionState{{fmt::format("t{:06}", index / shape.partitions_per_topic),
                        PartitionId(index % shape.partitions_per_topic)},
                       {},
                       {replicas},
                       {.leader = replicas.front(), .isr = replicas}}));
  }
  return cluster;
}

class Rig {
public:
  explicit Rig(const ClusterState& wanted) : active_(start({})) {
    const std::uint16_t nobody = test::free_port();
    for (BrokerInfo broker : wanted.members->brokers) {
      broker.endpoints = {{"PLAINTEXT", "127.0.0.1", nobody}};
      znodes_.create_ephemeral(paths::broker(broker.id), znodes::encode_broker(broker, {}));
    }
    CreateTopics create{.timeout = 10min};
    for (const PartitionPtr& state : wanted.partitions) {
      if (state->id.partition == PartitionId(0)) {
        create.topics.push_back({state->id.topic});
      }
      create.topics.back().placements.push_back({state->id.partition, state->assignment.replicas});
    }
    must(admin_.call(create));
    if (must(admin_.describe()).partitions.size() != wanted.partitions.size()) {
      throw std::runtime_error("the topics have not been made");
    }
  }

  /// From the stop of the active controller until a standby that has read ahead is in charge.
  double fail_over(const ConfigMap& settings = {}) {
    EmbeddedController standby = start(settings);
    await([&] { return standby.metrics().find("regent_ready") == 1; });
    const double time = time_of([&] {
      const std::jthread stopping([&] { active_.stop(); });
      await([&] {
        return standby.metrics().find("kafka_controller_kafkacontroller_globalpartitioncount") > 0;
      });
    });
    active_ = std::move(standby);
    return time;
  }

  /// Of a request in the queue: while the controller plans, and then while it stores the plan.
  std::array<double, 2> longest_waits() {
    fail_over({{"auto.replica.balance.enable", "true"}, {"auto.leader.rebalance.enable", "false"}});
    // The first call has to find the new controller.
    must(admin_.upkeep());
    std::this_thread::sleep_for(8s);
    const std::string records = paths::child(paths::modules, UpkeepRequest::module);
    std::array<double, 2> longest{};
    await([&] {
      bool stored = false;
      const double wait = time_of([&] { stored = must(admin_.upkeep()).plan.has_value(); });
      // The last has waited for the plan's first moves.
      double& of_phase = longest.at(znodes_.children(records).empty() ? 0 : 1);
      of_phase = stored ? of_phase : std::max(of_phase, wait);
      return stored;
    });
    return longest;
  }

private:
  static void await(const std::function<bool()>& condition) {
    for (const auto deadline = Clock::now() + test::patience; !condition();) {
      Clock::now() < deadline ? std::this_thread::sleep_for(5ms)
                              : throw std::runtime_error("the controller has not got there");
    }
  }

  EmbeddedController start(ConfigMap settings) {
    settings["inter.broker.protocol.version"] = "3.9";
    last_id_ = last_id_.next();
    return must(cluster_.start_controller({.id = last_id_, .settings = std::move(settings)}));
  }

  test::ZooKeeperServer zookeeper_{{.fsync = true, .jvm = {"-Xmx2g", "-XX:TieredStopAtLevel=4"}}};
  test::ZnodeClient znodes_{zookeeper_.address()};
  caf::actor_system_config config_;
  caf::actor_system system_{(configure_scheduler(config_), config_)};
  EmbeddedCluster cluster_{system_, {.zookeeper = zookeeper_.address()}};
  Admin admin_ = cluster_.admin();
  BrokerId last_id_{900};
  EmbeddedController active_;
};

void measure(int partitions) {
  const std::array shapes{Shape{"50 to a topic, 4 racks", 50, 4},
                          Shape{"50 to a topic, 3 racks of unequal size", 50, 3},
                          Shape{"50 to a topic, no racks", 50, 0},
                          Shape{"1,000 to a topic, 4 racks", 1000, 4},
                          Shape{"1 to a topic, 4 racks", 1, 4}};
  double failover = 0;
  std::array<double, 2> waits{};
  {
    Rig rig(generate(shapes.front(), partitions));
    failover = median_of_three([&] { return rig.fail_over(); });
    waits = rig.longest_waits();
  }
  fmt::print("{} partitions on {} brokers, of which {} are new\n", partitions, all_brokers,
             all_brokers - old_brokers);
  fmt::print("Failover, {}: {:.0f} ms\n", shapes.front().name, failover);
  fmt::print("Longest wait of a request while the controller plans: {:.0f} ms; while it stores the "
             "plan: {:.0f} ms\n",
             waits[0], waits[1]);
  for (const Shape& shape : shapes) {
    const ClusterState cluster = generate(shape, partitions);
    MovePlan plan;
    const double time = median_of_three(
        [&] { return time_of([&] { plan = must(make_plan(cluster, {.balance = true})); }); });
    fmt::print("Planning, {}: {:.0f} ms, {:.2f} of the failover, for {} moves\n", shape.name, time,
               time / failover, plan.moves.size());
  }
}

} // namespace
} // namespace regent::benchmark

int main(int argc, char** argv) try {
  regent::benchmark::measure(argc > 1 ? std::stoi(argv[1]) : 100'000);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "regent_plan_benchmarks: %s\n", error.what());
  return 1;
}
