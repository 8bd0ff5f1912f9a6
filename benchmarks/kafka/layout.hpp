#pragma once

#include "tests/support/process.hpp"
#include "tests/support/znode_batches.hpp"

#include <regent/cluster.hpp>

#include <chrono>
#include <string>
#include <vector>

namespace regent::versus {

using Clock = std::chrono::steady_clock;

[[nodiscard]] inline double seconds_between(Clock::time_point start, Clock::time_point end) {
  return std::chrono::duration<double>(end - start).count();
}

/// Undoes the tests' frugal options: the full compiler, and the collector that Kafka's scripts
/// pick.
[[nodiscard]] test::CommandLine production_jvm();

/// Topics of equal size. Each partition has three replicas, on brokers that follow one another.
struct Layout {
  int partitions = 0;
  int topics = 0;
  int brokers = 0;

  /// From 1.
  [[nodiscard]] BrokerList broker_ids() const;
  [[nodiscard]] int partitions_per_topic() const { return partitions / topics; }
  [[nodiscard]] static std::string topic(int number) { return "t" + std::to_string(number); }
  /// Partitions are counted through all topics, from 0.
  [[nodiscard]] TopicPartition partition(int index) const;
  [[nodiscard]] BrokerList replicas(int index) const;

  /// What a tool writes to create all topics. Their ids are new each time.
  [[nodiscard]] std::vector<test::ZnodeOp> creation() const;
  [[nodiscard]] std::string description() const;
};

} // namespace regent::versus
