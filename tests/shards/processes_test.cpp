// Nodes in processes of their own on ZooKeeper, which are killed and frozen.
#include "examples/replicated_store/store.hpp"
#include "messages/format.hpp"
#include "tests/embed/values.hpp"
#include "tests/shards/witness.hpp"
#include "tests/support/authority.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/znode_client.hpp"
#include "tests/support/zookeeper_server.hpp"

#include <regent/regent.hpp>

#include <spdlog/sinks/stdout_sinks.h>

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <thread>

namespace regent::test {
namespace {

constexpr int node_count = 3;
constexpr int shard_count = 6;
constexpr std::chrono::seconds node_session_timeout{4};
/// For the controllers of nodes with ids above 10.
const ConfigMap self_keeping{{"auto.replica.balance.enable", "true"},
                             {"auto.rebuild.enable", "true"},
                             {"auto.rebuild.delay.ms", "3000"}};

/// A rename is enough for a process that is killed.
class Files : public kv::Disks {
public:
  explicit Files(std::filesystem::path folder) : folder_(std::move(folder)) {}

  kv::Table load(const ShardContext& place) override {
    kv::Table table;
    std::ifstream file(name_of(place));
    for (std::string key; file >> key;) {
      file >> table[key];
    }
    return table;
  }

  void save(const ShardContext& place, const kv::Table& table) override {
    const std::string draft = name_of(place) + ".new";
    for (std::ofstream file(draft); const auto& [key, value] : table) {
      file << key << ' ' << value << '\n';
    }
    std::filesystem::rename(draft, name_of(place));
  }

private:
  [[nodiscard]] std::string name_of(const ShardContext& place) const {
    return folder_ / fmt::format("{}-{}", place.node, place.shard);
  }

  std::filesystem::path folder_;
};

/// One file for all processes: appends are atomic, so its order is that of the events.
void testify(const std::filesystem::path& folder, const std::string& line) {
  std::ofstream(folder / "testimony", std::ios::app) << line + '\n';
}

class Writer {
public:
  explicit Writer(Router store) : store_(std::move(store)) {}

  /// It stops writing first.
  void check_nothing_lost() {
    thread_ = {};
    CHECK(acknowledged_.size() > 50);
    CHECK(std::ranges::count_if(acknowledged_, [&](const std::string& key) {
            return value_of(store_.call(key, kv::Access{key})) != "v" + key;
          }) == 0);
  }

private:
  void write(const std::stop_token& stop) {
    for (int number = 0; !stop.stop_requested(); ++number) {
      if (const std::string key = std::to_string(number);
          store_.call(key, kv::Access{key, "v" + key})) {
        acknowledged_.push_back(key);
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }

  Router store_;
  std::vector<std::string> acknowledged_;
  std::jthread thread_{std::bind_front(&Writer::write, this)};
};

/// Mutual TLS if the folder has the stores for it.
ConfigMap security_in(const std::filesystem::path& folder) {
  if (!std::filesystem::exists(folder / "keys.pem")) {
    return {};
  }
  return {{"ssl.keystore.location", folder / "keys.pem"},
          {"ssl.truststore.location", folder / "authority.pem"}};
}

struct Nodes {
  explicit Nodes(bool over_tls = false) : cluster(system, options(over_tls)) {}

  [[nodiscard]] ClusterOptions options(bool over_tls) const {
    if (over_tls) {
      const Authority authority;
      std::filesystem::copy(authority.issue("node").pem, folder / "keys.pem");
      std::filesystem::copy(authority.certificate(), folder / "authority.pem");
    }
    return {.zookeeper = zookeeper.address(), .security = security_in(folder.path())};
  }

  void endure_faults();

  void start(int id) {
    processes.try_emplace(id,
                          CommandLine{"env", "REGENT_TEST_ZOOKEEPER=" + zookeeper.address(),
                                      "REGENT_TEST_NODE=" + std::to_string(id),
                                      "REGENT_TEST_FOLDER=" + folder.path().string(),
                                      std::filesystem::read_symlink("/proc/self/exe"), "[node]"},
                          folder / fmt::format("node-{}.log", id));
  }

  void await(std::size_t nodes) const {
    REQUIRE(eventually([&] {
      const ClusterState state = value_of(admin.describe());
      return state.members->brokers.size() == nodes &&
             std::ranges::all_of(state.partitions, [&](const PartitionPtr& shard) {
               return state.members->find(shard->leadership.leader) != nullptr &&
                      (shard->id.topic == "locks" || shard->leadership.isr.size() == nodes);
             });
    }));
    const Router locks = cluster.router("locks");
    for (PartitionId shard; shard.value() < shard_count; shard = shard.next()) {
      value_of(locks.call(shard, EchoAgain{{"are you there"}}));
    }
  }

  /// From here on what the node holds is guarded by its tokens alone.
  void write_off(int id) const { testify(folder.path(), fmt::format("lost {} - 0 0 0", id)); }

  /// Returns how often a shard went to another node.
  [[nodiscard]] int audit() const {
    std::map<std::string, std::map<Token, int>> leading;
    std::map<std::string, std::pair<Token, int>> latest;
    int handovers = 0;
    std::ifstream file(folder / "testimony");
    std::string what;
    std::string shard;
    int node = 0;
    int epoch = 0;
    for (Token token; file >> what >> node >> shard >> token.generation >> epoch >> token.serial;) {
      token.epoch = LeaderEpoch(epoch);
      CAPTURE(what, node, shard, to_string(token));
      if (what == "lead") {
        CHECK(leading[shard].empty());
        CHECK(token > latest[shard].first);
        handovers += std::exchange(latest[shard], {token, node}).second != node ? 1 : 0;
        leading[shard][token] = node;
      }
      for (auto& [name, tokens] : leading) {
        std::erase_if(tokens, [&, of = name](const auto& held) {
          return what == "lost" ? held.second == node
                                : what == "end" && of == shard && held.first == token;
        });
      }
    }
    return handovers;
  }

  ZooKeeperServer zookeeper;
  TempDir folder{"shard-processes"};
  std::map<int, Process> processes;
  caf::actor_system_config config;
  caf::actor_system system{config};
  EmbeddedCluster cluster;
  Admin admin = cluster.admin();
};

} // namespace

// Not a test: what each of the processes runs, until its input ends.
TEST_CASE("One node", "[.node]") {
  const char* zookeeper = std::getenv("REGENT_TEST_ZOOKEEPER");
  const char* number = std::getenv("REGENT_TEST_NODE");
  const char* folder = std::getenv("REGENT_TEST_FOLDER");
  REQUIRE((zookeeper != nullptr && number != nullptr && folder != nullptr));
  const int id = std::stoi(number);
  const auto report = [folder](const char* what) {
    return [=](const ShardContext& place, const Token& token) {
      testify(folder, fmt::format("{} {} {} {} {} {}", what, place.node, place.shard,
                                  token.generation, token.epoch, token.serial));
    };
  };
  const Testimony testimony{.on_lead = report("lead"),
                            .on_end = report("end"),
                            .stop_time = [](auto&&) { return std::chrono::milliseconds(200); }};
  Files files(folder);

  caf::actor_system_config config;
  caf::actor_system system(config);
  const EmbeddedCluster cluster(system, {zookeeper, node_session_timeout,
                                         spdlog::stderr_logger_mt("node"), security_in(folder)});
  const auto controller = value_of(cluster.start_controller(
      {.id = BrokerId{1000 + id}, .settings = id > 10 ? self_keeping : ConfigMap()}));
  const auto node = value_of(
      cluster.start_node({BrokerId{id}, {kv::store(files), witnesses("locks", testimony)}}));
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());
}

void Nodes::endure_faults() {
  for (int id = 1; id <= node_count; ++id) {
    start(id);
  }
  value_of(admin.call(EnsureTopic{{"kv", shard_count, node_count}, node_count, patience}));
  value_of(admin.call(EnsureTopic{without_data("locks", shard_count), node_count, patience}));
  await(node_count);

  Writer writer(cluster.router("kv"));
  const auto controllers_host = [&] {
    return value_of(admin.describe()).controller_id.value() - 1000;
  };

  const int killed = controllers_host();
  processes.erase(killed);
  write_off(killed);
  await(node_count - 1);
  start(killed);
  await(node_count);

  const int frozen = controllers_host();
  processes.at(frozen).freeze();
  write_off(frozen);
  await(node_count - 1);
  processes.at(frozen).resume();
  await(node_count);

  for (int id = 1; id <= node_count; ++id) {
    value_of(admin.call(ElectLeaders{}));
    processes.at(id).close_input();
    CHECK(processes.at(id).wait() == 0);
    processes.erase(id);
    start(id);
    await(node_count);
  }
  writer.check_nothing_lost();
  CHECK(audit() > 2 * shard_count);
}

TEST_CASE_METHOD(Nodes, "the store grows to five nodes, drains one and loses another for good") {
  const auto require_even = [&](std::size_t nodes) {
    REQUIRE(eventually([&] {
      const ClusterState state = value_of(admin.describe());
      std::map<BrokerId, std::array<std::size_t, 3>> shares;
      for (const PartitionPtr& shard : state.partitions) {
        const bool has_data = shard->id.topic == "kv";
        ++shares[shard->leadership.leader][has_data ? 1 : 2];
        for (const BrokerId id : has_data ? shard->leadership.isr : BrokerList()) {
          ++shares[id][0];
        }
      }
      const std::array even{180 / nodes, 60 / nodes, 60 / nodes};
      return state.statistics.moving_partitions == 0 && shares.size() == nodes &&
             std::ranges::all_of(shares, [&](const auto& share) { return share.second == even; });
    }));
  };
  for (const int id : {11, 12, 13}) {
    start(id);
  }
  value_of(admin.call(EnsureTopic{{"kv", 60, 3}, 3, patience}));
  value_of(admin.call(EnsureTopic{without_data("locks", 60), 3, patience}));
  Writer writer(cluster.router("kv"));
  start(14);
  start(15);
  require_even(5);

  REQUIRE(eventually([&] { return static_cast<bool>(admin.drain(BrokerId(11))); }));
  REQUIRE_FALSE(admin.await_drained(BrokerId(11), patience));
  processes.at(11).close_input();
  CHECK(processes.at(11).wait() == 0);
  require_even(4);

  const int lost = value_of(admin.describe()).controller_id.value() - 1000;
  processes.erase(lost);
  write_off(lost);
  require_even(3);
  CHECK(std::ranges::any_of(processes, [&](const auto& process) {
    return process.second.logged(fmt::format("running the rebuild of broker {}", lost));
  }));
  writer.check_nothing_lost();
  CHECK(audit() > 60);
  CHECK_FALSE(processes.at(11).logged("is not for this broker"));
}

TEST_CASE("under SIGKILL and SIGSTOP no token is held twice and no write is lost") {
  Nodes(false).endure_faults();
}

TEST_CASE("the replicated store bears the same faults over mutual TLS", "[.slow]") {
  Nodes(true).endure_faults();
}

TEST_CASE("the job scheduler runs in memory, and as processes of which one is killed") {
  const bool over_tls = GENERATE(false, true);
  CAPTURE(over_tls);
  const std::string program = binary_dir() / "tests/examples/job_scheduler/job_scheduler";
  CHECK_THAT(output_of({program}, "backup\n"), Catch::StartsWith("backup ran on node "));

  const ZooKeeperServer zookeeper;
  const TempDir folder("jobs");
  const Authority authority;
  std::map<int, Process> processes;
  for (int id = 1; id <= node_count; ++id) {
    CommandLine command{program, zookeeper.address(), std::to_string(id), "3"};
    if (over_tls) {
      command = joined(command, {authority.issue(std::to_string(id)).pem, authority.certificate()});
    }
    processes.try_emplace(id, command, folder / std::to_string(id));
  }
  Process& first = processes.at(1);
  const auto run_jobs = [&](const std::string& name) {
    for (int number = 0; number < 20; ++number) {
      first.write(fmt::format("{}{}\n", name, number));
    }
    REQUIRE(eventually([&] { return first.logged(name + "19 "); }));
    return first.log().substr(first.log().find(name));
  };
  CHECK_THAT(run_jobs("early"), Catch::Contains("on node 2") && Catch::Contains("on node 3"));
  CHECK_THAT(ZnodeClient(zookeeper.address()).get("/brokers/ids/3").value(),
             Catch::Contains(over_tls ? R"(:"SSL")" : R"(:"PLAINTEXT")"));
  processes.erase(3);
  // One of these may be on its way to the dead node, and fail.
  run_jobs("between");
  CHECK_THAT(run_jobs("late"), !Catch::Contains("on node 3") && !Catch::Contains("failed"));
}

} // namespace regent::test
