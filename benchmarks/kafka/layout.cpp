#include "benchmarks/kafka/layout.hpp"

#include "messages/znodes/codecs.hpp"
#include "messages/znodes/paths.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

namespace regent::versus {
namespace {

template <class Request>
std::vector<Call> calls_for_topics(int topics, int per_call, std::chrono::milliseconds timeout,
                                   const auto& row_of) {
  std::vector<Call> calls;
  for (int first = 0; first < topics; first += per_call) {
    Request request{.timeout = timeout};
    for (int number = first; number < std::min(first + per_call, topics); ++number) {
      request.topics.push_back(row_of(number));
    }
    calls.push_back({std::move(request)});
  }
  return calls;
}

} // namespace

test::CommandLine production_jvm() {
  return {"-Xmx4g", "-XX:TieredStopAtLevel=4", "-XX:-UseSerialGC", "-XX:+UseG1GC"};
}

TopicId random_id() {
  static std::mt19937 random(std::random_device{}());
  TopicId id;
  std::ranges::generate(id.bytes, [] { return static_cast<std::uint8_t>(random()); });
  return id;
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
  std::vector<test::ZnodeOp> ops;
  for (int number = 0, index = 0; number < topics; ++number) {
    znodes::Topic content{random_id()};
    for (int count = 0; count < partitions_per_topic(); ++count) {
      content.partitions[PartitionId(count)] = {replicas(index++)};
    }
    ops.push_back({.path = paths::topic_config(topic(number)), .data = znodes::encode_config({})});
    ops.push_back({.path = paths::topic(topic(number)), .data = znodes::encode_topic(content)});
  }
  return ops;
}

std::vector<Call> Layout::creation_calls(int per_call, std::chrono::milliseconds timeout) const {
  return calls_for_topics<CreateTopics>(topics, per_call, timeout, [this](int number) {
    NewTopic row{topic(number)};
    for (int count = 0; count < partitions_per_topic(); ++count) {
      row.placements.push_back(
          {PartitionId(count), replicas((number * partitions_per_topic()) + count)});
    }
    return row;
  });
}

std::vector<Call> Layout::deletion_calls(int per_call, std::chrono::milliseconds timeout) const {
  return calls_for_topics<DeleteTopics>(topics, per_call, timeout, [this](int number) {
    return DeleteTopics::Target{topic(number)};
  });
}

std::string Layout::description() const {
  return fmt::format("{} partitions in {} topics, replication 3, {} brokers", partitions, topics,
                     brokers);
}

} // namespace regent::versus
