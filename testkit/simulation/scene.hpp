// What the parts of one simulated run share.
#pragma once

#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"
#include "testkit/model_fleet.hpp"
#include "testkit/simulation/history.hpp"

#include <set>

namespace regent::testkit {

/// The cluster of one run, as drawn from its seed.
struct Shape {
  std::vector<Node> brokers;
  std::vector<Node> controllers;
  ProtocolVersion protocol;
  bool racks = false;
  bool unclean_by_default = false;
  /// Operators switch unclean election on and off, and ask for it.
  bool unclean_by_operators = false;
  bool watch_partition_state = false;
  /// Tools write lists and plans that no controller would.
  bool odd_znodes = false;
  /// Operators deny the controllers a znode, and repair that later.
  bool acls = false;
  std::size_t ops_per_multi = 0;
  /// Operators run plans and drain brokers. The switches are drawn only then.
  bool upkeep = false;
  bool auto_balance = false;
  bool auto_rebuild = false;
  bool shutdown_guard = false;
};

struct Violation {
  std::string rule;
  std::string detail;

  friend bool operator==(const Violation&, const Violation&) = default;
};

/// Says what is wrong, if anything is.
using Complaint = std::optional<std::string>;

struct Scene {
  Cluster& cluster;
  World& world;
  const Shape& shape;
  const Application& application;
  Random& random;
  Coverage& coverage;
  /// The first rule that the run has broken.
  std::optional<Violation>& violation;
  History history{coverage};
  /// The partitions for which a request for an unclean election may still be acted on.
  std::multiset<TopicPartition> unclean_requests;
  /// The partitions that anyone has ever asked to move.
  std::set<TopicPartition> moves_asked;
  /// A user's broker that has been asked to shut down, and has yet to be restarted.
  struct Prepared {
    BrokerEpoch epoch;
    Pending<ControlledShutdown::Response> answer;
  };
  std::map<BrokerId, Prepared> prepared;
  /// The znodes whose ACL is yet to be repaired.
  std::vector<std::string> denied;
  /// Null unless the run is traced.
  std::vector<std::string>* trace = nullptr;
  std::size_t logs_traced = 0;

  /// Zero while it has none.
  [[nodiscard]] BrokerEpoch registration_of(BrokerId broker) const {
    return BrokerEpoch(world.ensemble().read(paths::broker(broker)).stat.created.value());
  }

  void complain(std::string_view rule, Complaint complaint) const {
    if (complaint && !violation) {
      violation = {std::string(rule), *std::move(complaint)};
    }
  }

  /// Adds a line to the trace, after the log lines so far. Nothing is formatted without a trace.
  template <class... Args>
  void note(fmt::format_string<Args...> format, Args&&... args) {
    if (trace == nullptr) {
      return;
    }
    const auto add = [this](std::string_view text) {
      const double seconds = std::chrono::duration<double>(world.network().now()).count();
      trace->push_back(fmt::format("{:8.3f} {}", seconds, text));
    };
    for (; logs_traced < world.logs().size(); ++logs_traced) {
      add("log " + world.logs()[logs_traced]);
    }
    add(fmt::format(format, std::forward<Args>(args)...));
  }
};

[[nodiscard]] inline bool has_own_brokers(const Application& application) {
  return application.broker_actor || !application.shards.empty();
}

/// One thing that can happen to a cluster.
struct Operation {
  /// A run leaves some families out, so that the others meet undisturbed.
  enum class Family : std::uint8_t {
    Always,
    BrokerFaults,
    DiskFaults,
    ControllerFaults,
    MessageFaults,
    Deletions,
    Moves,
    Elections,
  };

  Family family;
  int weight;
  /// False if it is not possible now, in which case another is drawn.
  std::function<bool()> attempt;
};

[[nodiscard]] std::vector<Operation> fault_operations(Scene& scene);
/// Clients, replication, the passing of time and the application's own.
[[nodiscard]] std::vector<Operation> traffic_operations(Scene& scene);
[[nodiscard]] std::vector<Operation> admin_operations(Scene& scene);
[[nodiscard]] std::vector<Operation> upkeep_operations(Scene& scene);

/// The controllers' settings for the switches that are drawn.
[[nodiscard]] ConfigMap upkeep_settings(const Shape& shape);
/// Of a multi that has landed, and of what it has done.
[[nodiscard]] std::function<void(const store::Multi&, const StoreChange&, bool by_controller)>
upkeep_rules(Scene& scene);
/// Whether plans, drains and throttles have ended. It resumes a plan that is paused.
[[nodiscard]] Complaint check_upkeep_ends(Scene& scene);
/// Once all has converged: a balance that must end even, and a loss for good that must be made up.
void play_upkeep_finale(Scene& scene);

/// From now on, complains of whatever breaks a rule that holds at every step.
void watch_safety(Scene& scene);

/// Brings every node back, with sound disks and a sound network.
void end_faults(Scene& scene);

/// The first of the rules for a cluster without faults that does not hold yet.
[[nodiscard]] std::optional<Violation> check_convergence(Scene& scene);
/// Of any snapshot of a controller's context.
[[nodiscard]] Complaint check_statistics(const ClusterState& state);

} // namespace regent::testkit
