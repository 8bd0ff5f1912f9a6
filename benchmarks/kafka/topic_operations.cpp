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
constexpr auto idle_time = 10s;
constexpr int listings = 9;

double time_creation(const Stage& stage, const std::function<void()>& meanwhile) {
  const auto ops = stage.layout.creation();
  return stage.time(
      [&] {
        stage.cluster.batches().write(ops);
        meanwhile();
      },
      stage.new_partitions());
}

double time_deletion(const Stage& stage, const std::function<void()>& meanwhile) {
  const auto markers = stage.deletion_markers();
  return stage.time(
      [&] {
        stage.cluster.batches().write(markers);
        meanwhile();
        stage.await_deletions();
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
  stage.await_deletions();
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

double time_edit(const Stage& stage, const std::function<void()>& first) {
  const BrokerId leader(1);
  std::ignore =
      stage.time([&] { set_probe(stage, {{leader}}); }, probe_is_led_by(stage, 0, leader));
  const auto grow = [&] {
    first();
    set_probe(stage, {{leader}, {leader}});
  };
  const double seconds = stage.time(grow, probe_is_led_by(stage, 1, leader));
  delete_probe(stage);
  return seconds;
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

void edit_from_outside(const Stage& stage) {
  stage.record({"A new partition, written by an outside tool"}, time_edit(stage, [] {}));
}

void reconnect(const Stage& stage) {
  const auto restart = [&] {
    stage.server.restart();
    if (!test::eventually([&] { return is_connected(stage.cluster); })) {
      throw std::runtime_error("the benchmark's own sessions did not survive ZooKeeper's restart");
    }
  };
  stage.record({"ZooKeeper's restart, then a new partition"}, time_edit(stage, restart));
}

void stand_idle(const Stage& stage) {
  stage.record({"Share of a core while idle", "%"},
               100 * core_share(stage.cluster.controller().process().pid(), idle_time));
}

void list_topics(const Stage& stage) {
  Samples times;
  for (int count = 0; count < listings; ++count) {
    const auto start = Clock::now();
    if (stage.cluster.batches().list(paths::topics) < stage.layout.topics) {
      throw std::runtime_error("a listing lacks topics");
    }
    times.values.push_back(seconds_between(start, Clock::now()));
  }
  stage.record({"One bare listing of the topics", "ms"}, 1000 * times.median());
}

} // namespace regent::versus
