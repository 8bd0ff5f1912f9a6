#pragma once

#include "actors/modules/what_if/view.hpp"

#include <algorithm>

namespace regent::test {

[[nodiscard]] inline BrokerList broker_ids(const std::vector<int>& numbers) {
  BrokerList ids(numbers.size());
  std::ranges::transform(numbers, ids.begin(), [](int number) { return BrokerId(number); });
  return ids;
}

/// Brokers 1 and 2 in rack "east" and 3 in "west", with Kafka's defaults. 3 is the controller.
struct ViewFixture {
  ViewFixture() {
    for (const int id : {1, 2, 3}) {
      broker(id) = {{.id = BrokerId(id),
                     .endpoints = {{"PLAINTEXT", "kafka" + std::to_string(id), 9092}},
                     .rack = id == 3 ? "west" : "east"},
                    ConfigMap{{"inter.broker.protocol.version", "3.9-IV0"},
                              {"delete.topic.enable", "true"},
                              {"min.insync.replicas", "1"}}};
    }
    view.role.controller = {.status = store::Status::Ok,
                            .data = znodes::encode_controller({BrokerId(3)}, {})};
  }

  survey::BrokerView& broker(int id) { return view.brokers[BrokerId(id)]; }
  ConfigMap& static_config(int id) { return *broker(id).static_config; }

  /// Of one partition, which the first of its ISR leads if that is registered.
  survey::TopicView& add_topic(const std::string& name, const std::vector<int>& replicas,
                               const std::vector<int>& isr) {
    const BrokerId first(isr.front());
    survey::TopicView& topic = view.topics[name];
    topic.partitions = {{.id = {name, PartitionId(0)},
                         .assignment = {broker_ids(replicas)},
                         .leadership = {.leader = view.brokers.contains(first) ? first : no_leader,
                                        .isr = broker_ids(isr),
                                        .partition_epoch = PartitionEpoch(0)}}};
    return topic;
  }

  survey::ClusterView view;
};

} // namespace regent::test
