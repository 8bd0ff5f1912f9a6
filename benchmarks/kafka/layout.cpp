#include "benchmarks/kafka/layout.hpp"

#include "messages/znodes/codecs.hpp"
#include "messages/znodes/paths.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

namespace regent::versus {

test::CommandLine production_jvm() {
  return {"-Xmx4g", "-XX:TieredStopAtLevel=4", "-XX:-UseSerialGC", "-XX:+UseG1GC"};
}

BrokerList Layout::broker_ids() const {
  BrokerList ids;
  for (int id = 1; id <= brokers; ++id) {
    ids.emplace_back(id);
  }
  return ids;
}

TopicPartition Layout::partition(int index) const {
  return {topic(index / partitions_per_topic()), PartitionId(index % partitions_per_topic())};
}

BrokerList Layout::replicas(int index) const {
  const auto nth = [&](int place) { return BrokerId(1 + ((index + place) % brokers)); };
  return {nth(0), nth(1), nth(2)};
}

std::vector<test::ZnodeOp> Layout::creation() const {
  std::mt19937 random(std::random_device{}());
  std::vector<test::ZnodeOp> ops;
  for (int number = 0, index = 0; number < topics; ++number) {
    znodes::Topic content;
    std::ranges::generate(content.id.bytes, [&] { return static_cast<std::uint8_t>(random()); });
    for (int count = 0; count < partitions_per_topic(); ++count) {
      content.partitions[PartitionId(count)] = {replicas(index++)};
    }
    ops.push_back({.path = paths::topic_config(topic(number)), .data = znodes::encode_config({})});
    ops.push_back({.path = paths::topic(topic(number)), .data = znodes::encode_topic(content)});
  }
  return ops;
}

std::string Layout::description() const {
  return fmt::format("{} partitions in {} topics, replication 3, {} brokers", partitions, topics,
                     brokers);
}

} // namespace regent::versus
