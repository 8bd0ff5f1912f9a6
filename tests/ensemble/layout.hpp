#pragma once

#include "tests/support/snapshot.hpp"

#include <map>
#include <string>
#include <vector>

namespace regent::test {

/// Brokers 2, 3 and 4 hold every partition. Broker 1 is spare.
inline constexpr BrokerId spare_broker{1};
inline constexpr BrokerId last_broker{4};

/// Where partitions are. Each is to be led by the first of its ISR.
struct Placed {
  BrokerList replicas;
  BrokerList isr = replicas;
};
using Layout = std::map<TopicPartition, Placed>;

/// Topics of 100 partitions each, led by the three brokers in turn.
[[nodiscard]] Layout layout_of(int topics);

/// A line for each way in which the store, or a broker, is other than expected or has work left.
[[nodiscard]] std::vector<std::string> departures(RecordedCluster& cluster, const Snapshot& store,
                                                  const Layout& expected);

/// A line for each state that a broker has been told, and that is later than the store's.
[[nodiscard]] std::vector<std::string> told_too_soon(RecordedCluster& cluster,
                                                     const Snapshot& store);

} // namespace regent::test
