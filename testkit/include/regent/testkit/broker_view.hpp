#pragma once

#include <regent/testkit/messages.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace regent::testkit {

/// What a model broker believes and holds.
struct BrokerView {
  struct Replica {
    enum class Role : std::uint8_t { Idle, Leader, Follower, Offline };

    Role role = Role::Idle;
    /// As last told. A leader's includes its own changes to the ISR.
    Leadership leadership;
    std::size_t log_end = 0;
    std::size_t high_watermark = 0;
  };

  BrokerEpoch epoch = unknown_broker_epoch;
  std::optional<Node> controller;
  ControllerEpoch controller_epoch;
  /// The last UpdateMetadata's, without the controller.
  std::vector<int> live_brokers;
  std::map<TopicPartition, PartitionState> metadata;
  /// One for each log on its disk.
  std::map<TopicPartition, Replica> replicas;
};

} // namespace regent::testkit
