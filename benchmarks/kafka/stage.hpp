#pragma once

#include "benchmarks/kafka/layout.hpp"
#include "benchmarks/kafka/report.hpp"
#include "tests/support/recorded_cluster.hpp"
#include "tests/support/zookeeper_server.hpp"

#include <functional>

namespace regent::versus {

/// What is wrong with the end state. Empty if nothing is.
using EndCheck = std::function<std::string()>;
/// Whether a partition, known by its index in the layout, is as it should be.
using Expectation = std::function<bool(int index, const PartitionState&)>;

/// One controller under measurement, and the means to time it.
struct Stage {
  test::ZooKeeperServer& server;
  test::RecordedCluster& cluster;
  Layout layout;
  std::function<void(const Figure&, double)> record;

  /// Seconds from the trigger's start to the last control request, or to the trigger's end if that
  /// is later. It returns only once the end state is right, and throws if that does not come.
  [[nodiscard]] double time(const std::function<void()>& trigger, const EndCheck& check) const;

  /// Every running broker has been told the same of each partition, its replicas have taken their
  /// roles, ZooKeeper agrees, and it meets the expectation.
  [[nodiscard]] EndCheck all_partitions(Expectation expectation) const;
  /// Neither a broker nor ZooKeeper has anything left of the topics.
  [[nodiscard]] EndCheck no_partitions() const;

  /// Each partition as the first broker knows it, by index.
  [[nodiscard]] std::vector<PartitionPtr> states() const;

  /// Returns once no control request arrives and the process uses no CPU.
  void await_quiet(test::ControllerProcess& controller) const;
  [[nodiscard]] double peak_memory_mib() const;
};

} // namespace regent::versus
