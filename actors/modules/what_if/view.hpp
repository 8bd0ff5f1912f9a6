// A copy of a cluster, made by reading alone. `check` and `what-if` both judge one.
#pragma once

#include "actors/controller/context.hpp"
#include "actors/controller/election.hpp"

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace regent::survey {

struct BrokerView {
  BrokerInfo info;
  /// As it has told it, or why it has not.
  Result<ConfigMap> static_config;
  ConfigMap dynamic_config;
};

struct TopicView {
  /// Without those whose state cannot be read.
  std::vector<PartitionState> partitions;
  ConfigMap config;
  bool marked_for_deletion = false;
  /// As "PATH is odd: FAULT; REMEDY".
  std::vector<std::string> oddities;
};

struct ClusterView {
  ControllerZnodes role;
  std::map<BrokerId, BrokerView> brokers;
  /// The dynamic config of all brokers.
  ConfigMap default_config;
  std::map<std::string, TopicView> topics;
  /// The cause, by path, for each znode that the above leaves out or has as empty.
  std::map<std::string, std::string> unreadable;
  /// Those that an embedded controller has left a trace of.
  std::vector<std::string> modules;
  /// What only the controller itself knows.
  struct Inside {
    Settings settings;
    LeaderChooser leader_policy;
    std::set<BrokerId> shutting_down;
    std::multimap<BrokerId, std::string> closed;
  };
  std::optional<Inside> inside;
  /// Whether a broker came or went during the reading.
  bool brokers_changed = false;
  /// Why the candidate's id is taken by a broker that holds replicas, if it is.
  Error id_obstacle;

  /// Of the brokers that have told theirs, by rising id.
  [[nodiscard]] std::vector<ConfigMap> static_configs() const;
  /// A sentence for each broker that has not.
  [[nodiscard]] std::vector<std::string> silences() const;
};

/// There is no way to write among them.
struct Sources {
  std::function<store::ReadResults(store::ReadBatch)> read;
  /// The static config of each, in order.
  std::function<std::vector<Result<ConfigMap>>(const std::vector<BrokerInfo>&)> ask;
};

/// `candidate` is the id of a Regent that might take over. InvalidConfig means that the store holds
/// no cluster.
[[nodiscard]] Result<ClusterView> read_view(const Sources& sources,
                                            std::optional<BrokerId> candidate);

} // namespace regent::survey
