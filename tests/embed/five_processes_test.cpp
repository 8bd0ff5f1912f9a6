// Five identical processes on ZooKeeper, each a user's broker and a candidate for controller.
#include "messages/broker_list.hpp"
#include "tests/embed/recording_broker.hpp"
#include "tests/embed/values.hpp"
#include "tests/support/zookeeper_server.hpp"

#include <regent/regent.hpp>

#include <spdlog/sinks/stdout_sinks.h>

#include <cstdlib>
#include <iostream>

namespace regent::test {
namespace {

constexpr int process_count = 5;
constexpr int shard_count = 256;
constexpr int shard_copies = 3;
constexpr int controller_ids_from = 1000;
constexpr std::chrono::seconds process_session_timeout{8};

/// As in "leads 51 of 154 in sync 768.", from what a broker has been told.
std::string account(int leads, std::size_t replicas, std::size_t in_sync) {
  return fmt::format("leads {} of {} in sync {}.", leads, replicas, in_sync);
}

struct Spread {
  explicit Spread(const ClusterState& state) {
    for (const PartitionPtr& shard : state.partitions) {
      ++leaders[shard->leadership.leader.value()];
      in_sync += shard->leadership.isr.size();
      for (const BrokerId replica : shard->assignment.replicas) {
        ++replicas[replica.value()];
      }
    }
  }

  std::map<int, int> leaders;
  std::map<int, std::size_t> replicas;
  std::size_t in_sync = 0;
};

struct FiveProcesses {
  void start(int id) {
    processes.try_emplace(id,
                          CommandLine{"env", "REGENT_TEST_ZOOKEEPER=" + zookeeper.address(),
                                      "REGENT_TEST_NODE=" + std::to_string(id),
                                      std::filesystem::read_symlink("/proc/self/exe"), "[node]"},
                          folder / fmt::format("node-{}-{}.log", id, ++starts));
  }

  /// The state once it is as wanted, and every process gives the same account of its part.
  ClusterState await(const std::function<bool(const ClusterState&)>& wanted) {
    ClusterState state;
    REQUIRE(eventually([&] {
      state = value_of(admin.describe());
      Spread spread(state);
      return wanted(state) && std::ranges::all_of(processes, [&](auto& entry) {
               auto& [id, process] = entry;
               const std::string log = process.log();
               const std::size_t last = log.rfind("leads ");
               process.write("\n");
               return last != std::string::npos &&
                      log.substr(last).starts_with(
                          account(spread.leaders[id], spread.replicas[id], spread.in_sync));
             });
    }));
    return state;
  }

  ClusterState await_all_in_sync() {
    return await([](const ClusterState& state) {
      return Spread(state).in_sync == std::size_t{shard_count} * shard_copies;
    });
  }

  void kill_and_restart(int id) {
    processes.erase(id);
    check_survival(id);
    start(id);
    await_all_in_sync();
  }

  /// It resumes to find its sessions expired, and registers again.
  void freeze_and_resume(int id) {
    auto frozen = processes.extract(id);
    frozen.mapped().freeze();
    check_survival(id);
    frozen.mapped().resume();
    processes.insert(std::move(frozen));
    await_all_in_sync();
  }

  [[nodiscard]] int controllers_host() const {
    return value_of(admin.describe()).controller_id.value() - controller_ids_from;
  }

  void check_survival(int id) {
    const BrokerId lost{id};
    const ClusterState state = await([&](const ClusterState& now) {
      return now.members->brokers.size() == process_count - 1 &&
             std::ranges::none_of(now.partitions, [&](const PartitionPtr& shard) {
               return contains(shard->leadership.isr, lost);
             });
    });
    CHECK(state.controller_id.value() != controller_ids_from + id);
    CHECK(state.partitions.size() == shard_count);
    CHECK(std::ranges::all_of(state.partitions, [&](const PartitionPtr& shard) {
      return state.members->find(shard->leadership.leader) != nullptr &&
             shard->leadership.isr.size() == without(shard->assignment.replicas, {lost}).size();
    }));
  }

  ZooKeeperServer zookeeper;
  TempDir folder{"five-processes"};
  std::map<int, Process> processes;
  int starts = 0;
  caf::actor_system_config config;
  caf::actor_system system{config};
  Admin admin = EmbeddedCluster(system, {.zookeeper = zookeeper.address()}).admin();
};

} // namespace

// Not a test: what each of the processes runs. It gives an account for each line of its input.
TEST_CASE("One of the five processes", "[.node]") {
  const char* zookeeper = std::getenv("REGENT_TEST_ZOOKEEPER");
  const char* node = std::getenv("REGENT_TEST_NODE");
  REQUIRE((zookeeper != nullptr && node != nullptr));
  const int id = std::stoi(node);

  caf::actor_system_config config;
  caf::actor_system system(config);
  const EmbeddedCluster cluster(
      system, {zookeeper, process_session_timeout, spdlog::stderr_logger_mt("node")});
  const Recorder recorder;
  const auto controller = value_of(cluster.start_controller({BrokerId{controller_ids_from + id}}));
  const auto broker = value_of(cluster.start_broker({BrokerId{id}}, recorder.factory()));
  value_of(cluster.admin().call(
      EnsureTopic{{"shards", shard_count, shard_copies}, process_count, patience}));

  for (std::string line; std::getline(std::cin, line);) {
    const Record record = recorder.record();
    std::size_t in_sync = 0;
    for (const auto& [shard, state] : record.metadata) {
      in_sync += state.leadership.isr.size();
    }
    std::cout << account(record.leaderships(), record.replicas.size(), in_sync) + '\n'
              << std::flush;
  }
}

TEST_CASE_METHOD(FiveProcesses, "Five processes spread 256 partitions and survive a loss") {
  for (int id = 1; id <= process_count; ++id) {
    start(id);
  }
  const ClusterState state = await_all_in_sync();
  Spread spread(state);
  for (int id = 1; id <= process_count; ++id) {
    CAPTURE(id, spread.leaders[id], spread.replicas[id]);
    CHECK((spread.leaders[id] == 51 || spread.leaders[id] == 52));
    CHECK((spread.replicas[id] == 153 || spread.replicas[id] == 154));
  }

  const int first_host = controllers_host();
  kill_and_restart(first_host);

  const int second_host = controllers_host();
  const auto bystander = std::ranges::find_if(processes, [&](const auto& entry) {
    return entry.first != first_host && entry.first != second_host;
  });
  kill_and_restart(bystander->first);
  freeze_and_resume(controllers_host());

  for (auto& [id, process] : processes) {
    process.close_input();
    CHECK(process.wait() == 0);
  }
}

} // namespace regent::test
