// Topics are created and deleted through ZooKeeper, which costs each controller the same.
#include "benchmarks/kafka/figures.hpp"
#include "benchmarks/kafka/operations.hpp"
#include "messages/znodes/codecs.hpp"
#include "messages/znodes/paths.hpp"

#include <thread>

namespace regent::versus {
namespace {

using namespace std::chrono_literals;

constexpr const char* probe_topic = "probe";
/// Long enough for the controller to have begun on the mass of work.
constexpr auto head_start = 200ms;
constexpr auto longest_deletion = 1h;

void await_deletions(const Stage& stage) {
  const auto deadline = Clock::now() + longest_deletion;
  while (stage.cluster.batches().read_one(paths::deletion_markers).value().children > 0) {
    if (Clock::now() > deadline || !stage.cluster.controller().process().running()) {
      throw std::runtime_error("the deletions do not end");
    }
    std::this_thread::sleep_for(10ms);
  }
}

double time_creation(const Stage& stage, const std::function<void()>& meanwhile) {
  const auto ops = stage.layout.creation();
  return stage.time(
      [&] {
        stage.cluster.batches().write(ops);
        meanwhile();
      },
      stage.all_partitions([&](int index, const PartitionState& state) {
        const BrokerList replicas = stage.layout.replicas(index);
        return state.leadership.isr == replicas && state.leadership.leader == replicas.front();
      }));
}

/// A deletion has ended only when its znodes have gone, which no broker need be told.
double time_deletion(const Stage& stage, const std::function<void()>& meanwhile) {
  std::vector<test::ZnodeOp> markers;
  markers.reserve(stage.layout.topics);
  for (int number = 0; number < stage.layout.topics; ++number) {
    markers.push_back({.path = paths::deletion_marker(Layout::topic(number))});
  }
  return stage.time(
      [&] {
        stage.cluster.batches().write(markers);
        meanwhile();
        await_deletions(stage);
      },
      stage.no_partitions());
}

void set_probe(const Stage& stage, const std::vector<BrokerList>& partitions) {
  znodes::Topic topic;
  topic.id.bytes.fill(2);
  for (const BrokerList& replicas : partitions) {
    topic.partitions.emplace(PartitionId(static_cast<int>(topic.partitions.size())),
                             Assignment{replicas});
  }
  const auto kind = partitions.size() == 1 ? test::ZnodeOp::Kind::Create : test::ZnodeOp::Kind::Set;
  stage.cluster.batches().write({{kind, paths::topic(probe_topic), znodes::encode_topic(topic)}});
}

EndCheck probe_is_led_by(const Stage& stage, int partition, BrokerId broker) {
  return [&stage, partition, broker] {
    const auto& roles = stage.cluster.brokers().knowledge(broker).roles;
    const auto role = roles.find({probe_topic, PartitionId(partition)});
    return role != roles.end() && role->second->leadership.leader == broker
               ? ""
               : "the probe lacks its leader";
  };
}

void delete_probe(const Stage& stage) {
  stage.cluster.znodes().create(paths::deletion_marker(probe_topic));
  await_deletions(stage);
  stage.cluster.settle();
}

void fail_behind(const Stage& stage, const std::string& work,
                 double (*time_work)(const Stage&, const std::function<void()>&)) {
  test::RecordingBrokers& brokers = stage.cluster.brokers();
  const BrokerId victim(stage.layout.brokers + 1);
  const BrokerId heir(1);
  brokers.start(victim);
  stage.cluster.settle();
  std::ignore =
      stage.time([&] { set_probe(stage, {{victim, heir}}); }, probe_is_led_by(stage, 0, victim));

  Clock::time_point killed;
  const double whole = time_work(stage, [&] {
    std::this_thread::sleep_for(head_start);
    killed = Clock::now();
    brokers.kill(victim);
  });
  std::ignore = stage.time([] {}, probe_is_led_by(stage, 0, heir));
  stage.record({"Mass " + work}, whole);
  stage.record({"Broker failure behind the " + work},
               seconds_between(killed, brokers.knowledge(heir).last_new_role.at(probe_topic)));
  brokers.start(victim);
  delete_probe(stage);
  brokers.kill(victim);
  stage.cluster.settle();
}

bool is_connected(test::RecordedCluster& cluster) {
  try {
    return cluster.znodes().exists(paths::controller) &&
           cluster.batches().read_one(paths::controller);
  } catch (const std::runtime_error&) {
    return false;
  }
}

} // namespace

void create_topics(const Stage& stage) {
  stage.record({figures::create}, time_creation(stage, [] {}));
}

void delete_topics(const Stage& stage) {
  stage.record({figures::deletion}, time_deletion(stage, [] {}));
}

void fail_behind_creation(const Stage& stage) {
  fail_behind(stage, "creation", time_creation);
}

void fail_behind_deletion(const Stage& stage) {
  fail_behind(stage, "deletion", time_deletion);
}

void reconnect(const Stage& stage) {
  const BrokerId leader(1);
  std::ignore =
      stage.time([&] { set_probe(stage, {{leader}}); }, probe_is_led_by(stage, 0, leader));
  const auto restart_and_grow = [&] {
    stage.server.restart();
    if (!test::eventually([&] { return is_connected(stage.cluster); })) {
      throw std::runtime_error("the benchmark's own sessions did not survive ZooKeeper's restart");
    }
    set_probe(stage, {{leader}, {leader}});
  };
  stage.record({"ZooKeeper's restart, then a new partition"},
               stage.time(restart_and_grow, probe_is_led_by(stage, 1, leader)));
  delete_probe(stage);
}

} // namespace regent::versus
