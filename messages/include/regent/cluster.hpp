// What a cluster is made of: brokers, and partitions with their replicas and leaders.
#pragma once

#include <regent/ids.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace regent {

/// Settings under Kafka's key names.
using ConfigMap = std::map<std::string, std::string, std::less<>>;

struct Endpoint {
  std::string listener;
  std::string host;
  std::uint16_t port = 0;
  std::string security_protocol = "PLAINTEXT";

  friend bool operator==(const Endpoint&, const Endpoint&) = default;
};

/// One registration of a broker.
struct BrokerInfo {
  BrokerId id;
  BrokerEpoch epoch = unknown_broker_epoch;
  std::vector<Endpoint> endpoints;
  std::optional<std::string> rack;
  /// Where an embedding application's replicas reach this one. Regent only passes it on.
  std::string address;

  friend bool operator==(const BrokerInfo&, const BrokerInfo&) = default;
};

/// Replicas can be copied only between brokers of one kind.
enum class BrokerKind : std::uint8_t { Kafka, OwnActor, Node };
[[nodiscard]] BrokerKind broker_kind(const BrokerInfo& broker);

/// Whether the topic's partitions can start on any broker, with nothing to copy.
[[nodiscard]] bool has_no_data(const TopicId& id);

/// Where a partition's replicas are. The first is the preferred leader. During a move, `replicas`
/// holds the target and then those that are leaving.
struct Assignment {
  BrokerList replicas;
  BrokerList adding;
  BrokerList removing;

  [[nodiscard]] bool moving() const { return !adding.empty() || !removing.empty(); }
  /// The replicas once the move has ended.
  [[nodiscard]] BrokerList target() const;
  /// The replicas before the move began.
  [[nodiscard]] BrokerList origin() const;

  friend bool operator==(const Assignment&, const Assignment&) = default;
};

/// A leader chosen from outside the ISR is Recovering until it reports otherwise.
enum class LeaderRecovery : std::uint8_t { Recovered = 0, Recovering = 1 };

/// The content of a partition's state znode.
struct Leadership {
  BrokerId leader = no_leader;
  LeaderEpoch leader_epoch{-1};
  BrokerList isr;
  LeaderRecovery recovery = LeaderRecovery::Recovered;
  /// Of the controller that wrote this.
  ControllerEpoch controller_epoch;
  PartitionEpoch partition_epoch{-1};

  /// False for a partition that has never had a leader.
  [[nodiscard]] bool stored() const { return partition_epoch.value() >= 0; }

  friend bool operator==(const Leadership&, const Leadership&) = default;
};

struct PartitionState {
  TopicPartition id;
  TopicId topic_id;
  Assignment assignment;
  Leadership leadership;
  /// Those on a dead broker or a failed disk.
  BrokerList offline_replicas;

  friend bool operator==(const PartitionState&, const PartitionState&) = default;
};

/// A state is replaced, never changed, so the controller and every message can share one copy.
using PartitionPtr = std::shared_ptr<const PartitionState>;

/// Who is in the cluster.
struct Membership {
  /// Registered brokers by rising id, those that are shutting down included.
  std::vector<BrokerInfo> brokers;
  /// Where to reach the controller. Absent when it is about to stop.
  std::optional<BrokerInfo> controller;

  [[nodiscard]] const BrokerInfo* find(BrokerId id) const;

  friend bool operator==(const Membership&, const Membership&) = default;
};

using MembershipPtr = std::shared_ptr<const Membership>;

} // namespace regent
