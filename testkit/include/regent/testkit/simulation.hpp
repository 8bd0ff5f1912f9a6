// Clusters under seeded faults, with Regent's safety rules and your own checked at every step.
#pragma once

#include <regent/testkit/cluster.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace regent::testkit {

struct Invariant {
  std::string name;
  /// Says what is wrong, if anything is.
  std::function<std::optional<std::string>(Cluster&)> check;
};

/// Your part in one run. A seed replays only if all of it follows from what it is given. Every
/// member is optional. The cluster is paused and keeps no transcript.
struct Application {
  /// Runs on each broker instead of the model.
  BrokerFactory broker_actor;
  /// Only the brokers with odd ids run it. Replicas are then moved only among brokers of one kind.
  bool beside_models = false;
  /// Lets some runs switch unclean election on, which may lose data.
  bool unclean_elections = false;

  /// Called before the first fault, with at least the brokers 1 to 3 up. The simulator moves your
  /// topics' replicas and leaders, but grows and deletes only its own, whose names start with
  /// "sim".
  std::function<void(Cluster&)> prepare;
  /// One operation of your workload, drawn among the simulator's own, with random bits for its use.
  std::function<void(Cluster&, std::uint64_t random)> operate;

  /// Checked after every step. They must not act on the cluster.
  std::vector<Invariant> always;
  /// Must come to hold once the faults have stopped. They may act, and are tried again if they
  /// fail.
  std::vector<Invariant> eventually;

  /// Given to every controller. Their faults are logged as "module NAME: ...", and break no rule.
  std::vector<Module> modules{};
  /// If there are any, every broker is a node that runs them. The simulator's own topics get shards
  /// that only answer, unless these name them. Nodes are also cut from each other.
  std::vector<Shards> shards{};
  Duration handover_timeout = default_handover_timeout;
  /// Lets some runs balance, drain and rebuild, and change your topics' replication factors.
  bool upkeep = false;
};

/// What runs have been through.
struct Coverage {
  std::int64_t runs = 0;
  std::int64_t operations = 0;
  std::int64_t steps = 0;
  std::int64_t terms = 0;
  std::int64_t commits = 0;
  std::int64_t lost_messages = 0;
  std::int64_t leader_changes = 0;
  std::int64_t unclean_elections = 0;
  std::int64_t moves_ended = 0;
  std::int64_t topics_deleted = 0;
  std::int64_t records_acknowledged = 0;
  /// Of moves: those that have begun, and the rebuilds among them.
  std::int64_t plans = 0;
  std::int64_t rebuilds = 0;

  friend bool operator==(const Coverage&, const Coverage&) = default;
};

/// A broken rule.
struct Finding {
  std::uint64_t seed = 0;
  std::string rule;
  std::string detail;
  /// The operations, messages and log lines that led to it, from a replay of its seed.
  std::vector<std::string> trace;
  /// False if the replay went otherwise, because something in the run does not follow from the
  /// seed.
  bool replays = true;
};

struct Simulation {
  /// Of the first run. Each further run takes the next.
  std::uint64_t seed = 1;
  std::int64_t runs = 1;
  int operations = 200;
  /// Threads. Each run stays on one, and goes the same way however many there are.
  int jobs = 1;
  /// No run is begun after this many have failed.
  std::size_t max_findings = 1;
  /// Optional. Called for each run, on that run's thread.
  std::function<Application()> application;
  /// Optional. Called after each run with the totals so far, by one thread at a time.
  std::function<void(const Coverage&)> on_progress;
};

struct SimulationReport {
  Coverage coverage;
  /// By rising seed. Empty if every run passed.
  std::vector<Finding> findings;
};

/// A Failure thrown during a run is a finding. Whatever else your callbacks throw, on any thread,
/// comes out of this call once the runs under way have ended.
[[nodiscard]] SimulationReport simulate(const Simulation& simulation);

/// All that happens in the run of `simulation.seed`, whether or not it passes.
[[nodiscard]] std::vector<std::string> trace(const Simulation& simulation);

/// The last events, and then the seed and the broken rule.
[[nodiscard]] std::string to_string(const Finding& finding, std::size_t last_events = 40);

} // namespace regent::testkit
