// The same operations are played to Kafka's own controller and to Regent, and must come to the
// same. REGENT_SEED=N plays only that sequence of the long run.
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"
#include "tests/differential/facts.hpp"
#include "tests/differential/generator.hpp"
#include "tests/support/kafka_cluster.hpp"

#include <catch2/catch.hpp>

#include <cstdlib>
#include <future>

namespace regent::test {
namespace {

/// Kafka reads config notices on a thread that the barrier does not pass through, so a difference
/// counts only once it has lasted this long.
constexpr std::chrono::seconds time_to_agree{3};

BrokerList harmed_brokers() {
  return {BrokerId(1), BrokerId(2), BrokerId(3), BrokerId(4), BrokerId(5)};
}

struct Side {
  Side(ControllerKind kind, const ZooKeeperServer& server)
      : cluster({kind}, server.address(), "/" + to_string(kind), {BrokerId(8), BrokerId(9)}) {}

  void observe() {
    cluster.settle();
    snapshot = take_snapshot(cluster);
  }

  /// No topics, sound brokers and a new controller, whatever the last sequence has left.
  void reset() {
    for (const BrokerId id : harmed_brokers()) {
      cluster.brokers().start(id);
    }
    cluster.settle();
    for (const auto& [id, state] : take_snapshot(cluster).partitions) {
      if (state.assignment.moving()) {
        std::ignore =
            cluster.caller().ask(AlterPartitionReassignments{{{id, state.leadership.isr}}});
      }
    }
    observe();
    for (const auto& [name, id] : snapshot.topics) {
      if (!snapshot.deleting.contains(name)) {
        cluster.znodes().create(paths::deletion_marker(name));
      }
    }
    cluster.force_election();
    if (!eventually([this] { return take_snapshot(cluster).topics.empty(); })) {
      throw std::runtime_error(to_string(cluster.kind()) + " does not delete the topics");
    }
    for (const BrokerId id : harmed_brokers()) {
      cluster.brokers().start(id);
      cluster.brokers().wipe(id);
    }
    observe();
  }

  RecordedCluster cluster;
  Snapshot snapshot;
};

class Comparison {
public:
  /// Fails the test at the first step after which the two differ.
  void play_sequence(std::uint32_t seed, int steps,
                     Generator::Store store = Generator::Store::Sound) {
    on_both([](Side& side) { side.reset(); });
    Generator generator(seed, harmed_brokers(), store);
    std::vector<std::string> history;
    for (int step = 1; step <= steps; ++step) {
      const Snapshot before = kafka_.snapshot;
      const auto [kind, operation] = generator.next(before);
      history.push_back(fmt::format("{}. {}", step, operation.text));
      ++played_[kind];
      if (const auto faults = play(operation, generator.stopping()); !faults.empty()) {
        std::string state;
        for (const auto& [id, partition] : before.partitions) {
          state += fmt::format("{}: {}\n", id, describe(partition));
        }
        FAIL_CHECK(fmt::format("Seed {}:\n{}\nBefore the last step:\n{}After it:\n{}", seed,
                               fmt::join(history, "\n"), state, fmt::join(faults, "\n")));
        return;
      }
      SUCCEED();
    }
  }

  [[nodiscard]] int times_played(std::string_view kind) { return played_[kind]; }
  [[nodiscard]] const std::map<std::string, int>& codes() const { return codes_; }

private:
  void on_both(const std::function<void(Side&)>& action) {
    auto other = std::async(std::launch::async, action, std::ref(kafka_));
    action(regent_);
    other.get();
  }

  std::vector<std::string> play(const Operation& operation, const BrokerList& stopping) {
    const Snapshot before = regent_.snapshot;
    Answer expected;
    Answer actual;
    on_both([&](Side& side) {
      (&side == &kafka_ ? expected : actual) = operation.play(side.cluster, side.snapshot);
      side.observe();
    });
    std::vector<std::string> faults;
    const auto agree = [&] {
      if (!faults.empty()) {
        on_both(&Side::observe);
      }
      faults = differences(facts_of(kafka_.cluster, kafka_.snapshot, stopping),
                           facts_of(regent_.cluster, regent_.snapshot, stopping));
      return faults.empty();
    };
    std::ignore = eventually(agree, time_to_agree);
    std::ranges::copy(epoch_faults(before, regent_.snapshot), std::back_inserter(faults));
    std::ranges::copy(stray_logs(regent_.cluster, regent_.snapshot), std::back_inserter(faults));
    if (expected != actual) {
      faults.push_back(fmt::format("answer | Kafka: {} | Regent: {}", expected, actual));
    }
    for (const std::string& row : expected) {
      if (const auto colon = row.rfind(": "); colon != std::string::npos) {
        ++codes_[row.substr(colon + 2)];
      }
    }
    return faults;
  }

  ZooKeeperServer server_;
  Side kafka_{ControllerKind::Kafka, server_};
  Side regent_{ControllerKind::Regent, server_};
  std::map<std::string_view, int> played_;
  std::map<std::string, int> codes_;
};

} // namespace

TEST_CASE("Regent and Kafka's controller agree on a short sequence") {
  if (kafka_available()) {
    Comparison().play_sequence(0, 100);
  }
}

TEST_CASE("Regent and Kafka's controller agree on a short sequence with odd stores") {
  if (kafka_available()) {
    Comparison comparison;
    comparison.play_sequence(0, 100, Generator::Store::Odd);
    CHECK(comparison.times_played("plant an odd topic") > 0);
  }
}

TEST_CASE("Regent and Kafka's controller agree on thousands of operations with odd stores",
          "[.slow]") {
  if (!kafka_available()) {
    return;
  }
  Comparison comparison;
  const char* only = std::getenv("REGENT_SEED");
  for (std::uint32_t seed = 1; seed <= 20; ++seed) {
    if (only == nullptr || std::stoul(only) == seed) {
      comparison.play_sequence(seed, 100, Generator::Store::Odd);
    }
  }
}

TEST_CASE("Regent and Kafka's controller agree on thousands of operations", "[.slow]") {
  if (!kafka_available()) {
    return;
  }
  constexpr int steps = 100;
  Comparison comparison;
  if (const char* seed = std::getenv("REGENT_SEED")) {
    comparison.play_sequence(static_cast<std::uint32_t>(std::stoul(seed)), steps);
    return;
  }
  for (std::uint32_t seed = 1; seed <= 20; ++seed) {
    comparison.play_sequence(seed, steps);
  }
  for (const std::string_view kind : Generator::kinds()) {
    INFO(kind);
    CHECK(comparison.times_played(kind) > 0);
  }
  fmt::print("Kafka's answers: {}\n", comparison.codes());
}

} // namespace regent::test
