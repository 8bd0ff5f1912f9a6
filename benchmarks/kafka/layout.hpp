#pragma once

#include "messages/calls.hpp"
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

[[nodiscard]] TopicId random_id();

/// They have no partition in common, so the second finds every ISR that it is in still whole.
inline constexpr BrokerId failing_broker{6};
inline constexpr BrokerId stopping_broker{3};

/// Topics of equal size. Each partition has three replicas, on brokers that follow one another.
struct Layout {
  int partitions = 0;
  int topics = 0;
  int brokers = 0;
  std::string prefix = "t";

  /// From 1.
  [[nodiscard]] BrokerList broker_ids() const;
  [[nodiscard]] int partitions_per_topic() const { return partitions / topics; }
  [[nodiscard]] std::string topic(int number) const { return prefix + std::to_string(number); }
  /// Partitions are counted through all topics, from 0.
  [[nodiscard]] TopicPartition partition(int index) const;
  [[nodiscard]] BrokerList replicas(int index) const;

  /// What a tool writes to create all topics. Their ids are new each time.
  [[nodiscard]] std::vector<test::ZnodeOp> creation() const;
  /// The same by request, and its undoing, at `per_call` topics in each.
  [[nodiscard]] std::vector<Call> creation_calls(int per_call,
                                                 std::chrono::milliseconds timeout) const;
  [[nodiscard]] std::vector<Call> deletion_calls(int per_call,
                                                 std::chrono::milliseconds timeout) const;
  [[nodiscard]] std::string description() const;
};

} // namespace regent::versus
