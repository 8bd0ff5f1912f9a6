#include "benchmarks/kafka/client_wait.hpp"

#include "benchmarks/kafka/layout.hpp"
#include "messages/znodes/codecs.hpp"
#include "messages/znodes/paths.hpp"
#include "tests/support/kafka_cluster.hpp"
#include "tests/support/regent_process.hpp"

#include <fmt/format.h>

#include <sstream>

namespace regent::versus {
namespace {

constexpr int regent_id = 1000;
constexpr std::chrono::minutes broker_patience{15};

void await(const std::string& what, const std::function<bool()>& condition) {
  if (!test::eventually(condition, broker_patience)) {
    throw std::runtime_error("gave up waiting for " + what);
  }
}

class RealCluster {
public:
  explicit RealCluster(int partitions) : layout_{partitions, 1, 3} {
    znodes_.write(layout_.creation());
  }

  void measure(Report& report, test::ControllerKind kind) {
    std::optional<test::RegentProcess> regent;
    if (kind == test::ControllerKind::Regent) {
      regent.emplace(kafka_.zookeeper(), regent_id, test::ListenerPorts().listeners(),
                     test::CommandLine{"--take-over"});
    }
    await("the controller", [&] {
      const auto id = kafka_.znodes().controller();
      return id && (*id == regent_id) == regent.has_value();
    });
    balance();

    // Never the one that holds Kafka's controller, whose failover would be measured too.
    const int victim = kafka_.znodes().controller() == 1 ? 2 : 1;
    const test::TempDir folder("producer");
    test::Process producer({"/usr/bin/python3", test::source_dir() / "benchmarks/kafka/producer.py",
                            kafka_.bootstrap(), layout_.topic(0),
                            std::to_string(layout_.partitions)},
                           folder / "output", folder / "errors");
    await("the producer", [&] { return producer.logged("ready") || !producer.running(); });
    const auto start = Clock::now();
    kafka_.stop(victim);
    const double shutdown = seconds_between(start, Clock::now());
    producer.close_input();
    if (producer.wait(broker_patience) != 0) {
      throw std::runtime_error("the producer has failed:\n" + test::read_file(folder / "errors"));
    }

    std::istringstream output(producer.log());
    std::string ready;
    double percentile = 0;
    double longest = 0;
    output >> ready >> percentile >> longest;
    report.add({"Longest wait for an acknowledgement"}, to_string(kind), longest);
    report.add({"99th percentile of the waits"}, to_string(kind), percentile);
    report.add({"Until the broker has ended"}, to_string(kind), shutdown);

    kafka_.start(victim);
    if (regent) {
      regent->terminate();
    }
  }

private:
  [[nodiscard]] bool all_states(const std::function<bool(int, const Leadership&)>& holds) const {
    std::vector<std::string> state_paths;
    state_paths.reserve(layout_.partitions);
    for (int index = 0; index < layout_.partitions; ++index) {
      state_paths.push_back(paths::partition_state(layout_.partition(index)));
    }
    int index = 0;
    return std::ranges::all_of(znodes_.read(state_paths), [&](const auto& node) {
      return node && holds(index++, *znodes::decode_state(node->data, {}));
    });
  }

  void balance() {
    await("whole ISRs", [this] {
      return all_states([](int, const Leadership& state) { return state.isr.size() == 3; });
    });
    std::vector<TopicPartition> all;
    all.reserve(layout_.partitions);
    for (int index = 0; index < layout_.partitions; ++index) {
      all.push_back(layout_.partition(index));
    }
    kafka_.znodes().create(paths::preferred_election, znodes::encode_partition_list(all));
    await("the preferred leaders", [this] {
      return !kafka_.znodes().exists(paths::preferred_election) &&
             all_states([this](int index, const Leadership& state) {
               return state.leader == layout_.replicas(index).front();
             });
    });
  }

  Layout layout_;
  test::KafkaCluster kafka_{{.overrides = {{"auto.leader.rebalance.enable", "false"}},
                             .jvm = production_jvm(),
                             .log_level = "WARN",
                             .fsync = true}};
  test::ZnodeBatches znodes_{kafka_.zookeeper()};
};

} // namespace

void measure_client_wait(Report& report, int partitions, int runs,
                         const std::vector<test::ControllerKind>& controllers) {
  report.begin_section(
      "clients",
      fmt::format("A controlled shutdown among three real brokers with {} partitions", partitions));
  RealCluster cluster(partitions);
  for (int run = 1; run <= runs; ++run) {
    for (const test::ControllerKind kind : controllers) {
      progress(fmt::format("  {}, run {} of {}", to_string(kind), run, runs));
      cluster.measure(report, kind);
    }
  }
}

} // namespace regent::versus
