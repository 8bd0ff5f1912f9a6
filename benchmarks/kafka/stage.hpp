#pragma once

#include "benchmarks/kafka/contestant.hpp"
#include "benchmarks/kafka/usage.hpp"
#include "tests/support/recorded_cluster.hpp"
#include "tests/support/zookeeper_server.hpp"

#include <functional>

namespace regent::versus {

/// What is wrong with the end state. Empty if nothing is.
using EndCheck = std::function<std::string()>;
/// Whether a partition, known by its index in the layout, is as it should be.
using Expectation = std::function<bool(int index, const PartitionState&)>;

/// A controller on ZooKeeper under measurement, and the means to time it.
struct Stage final : Contestant {
  Stage(Round round, test::ZooKeeperServer& zookeeper, test::RecordedCluster& recorded);

  test::ZooKeeperServer& server;
  test::RecordedCluster& cluster;

  /// Seconds from the trigger's start to the last control request, or to the trigger's end if that
  /// is later. It returns only once the end state is right, and throws if that does not come.
  [[nodiscard]] double time(const std::function<void()>& trigger, const EndCheck& check) const;

  /// Every running broker has been told the same of each partition, its replicas have taken their
  /// roles, ZooKeeper agrees, and it meets the expectation.
  [[nodiscard]] EndCheck all_partitions(Expectation expectation) const;
  /// The same, of partitions that have just been created.
  [[nodiscard]] EndCheck new_partitions() const;
  /// Neither a broker nor ZooKeeper has anything left of the topics.
  [[nodiscard]] EndCheck no_partitions() const;

  /// Returns once no control request arrives and the process uses no CPU.
  void await_quiet(test::ControllerProcess& controller) const;

  /// Asks for the deletion of the layout's topics as a tool would, through ZooKeeper.
  [[nodiscard]] std::vector<test::ZnodeOp> deletion_markers() const;
  /// A deletion has ended only when its znodes have gone, which no broker need be told.
  void await_deletions() const;

  [[nodiscard]] std::uint16_t port() const override { return cluster.controller().port(); }
  [[nodiscard]] BrokerEpoch epoch(BrokerId broker) const override;
  [[nodiscard]] std::chrono::milliseconds timeout() const override;
  /// As the first broker knows them.
  [[nodiscard]] std::vector<PartitionPtr> states() const override;
  [[nodiscard]] double time_changes(Load& load, const std::vector<Effect>& effects) override;
  [[nodiscard]] double time_creation(Load& load, const Layout& topics) override;
  [[nodiscard]] double time_deletion(const Layout& topics) override;
};

} // namespace regent::versus
