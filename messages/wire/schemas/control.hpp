// LeaderAndIsr, UpdateMetadata and StopReplica, from inter.broker.protocol.version 2.6 on.
#pragma once

#include "messages/wire/schemas/common.hpp"

namespace regent::wire {

inline constexpr Api leader_and_isr_api{ApiKey::LeaderAndIsr, "LeaderAndIsr", {4, 7}, since(4)};
inline constexpr Api update_metadata_api{
    ApiKey::UpdateMetadata, "UpdateMetadata", {6, 8}, since(6)};
inline constexpr Api stop_replica_api{ApiKey::StopReplica, "StopReplica", {3, 4}, since(2)};

inline constexpr BrokerId leader_of_deleted_partition{-2};

/// Passes a broker's check of the leader epoch, and with `remove` erases tiered data too.
inline constexpr LeaderEpoch epoch_of_deleted_topic{-2};

/// How each control request begins. These are fields of the request, not a structure within it.
template <Version KRaftSince>
struct Addressing {
  BrokerId controller_id;
  bool is_kraft_controller = false;
  ControllerEpoch controller_epoch;
  BrokerEpoch broker_epoch = unknown_broker_epoch;

  static void fields(auto& m, auto& field) {
    field(m.controller_id, since(KRaftSince, m.is_kraft_controller), m.controller_epoch,
          m.broker_epoch);
  }
};

struct LeaderAndIsrPartition {
  PartitionId index;
  ControllerEpoch controller_epoch;
  BrokerId leader;
  LeaderEpoch leader_epoch;
  BrokerList isr;
  PartitionEpoch partition_epoch;
  BrokerList replicas;
  BrokerList adding;
  BrokerList removing;
  bool is_new = false;
  LeaderRecovery recovery = LeaderRecovery::Recovered;

  static void fields(auto& m, auto& field) {
    field(m.index, m.controller_epoch, m.leader, m.leader_epoch, m.isr, m.partition_epoch,
          m.replicas, m.adding, m.removing, m.is_new, since(6, m.recovery));
  }
};

struct LiveLeader {
  BrokerId id;
  std::string host;
  std::int32_t port = 0;

  static void fields(auto& m, auto& field) { field(m.id, m.host, m.port); }
};

/// `Partitions` is a vector of rows, or Generated ones.
template <class Partitions, Version IdSince>
struct TopicStates {
  std::string name;
  TopicId id;
  Partitions partitions;

  static void fields(auto& m, auto& field) { field(m.name, since(IdSince, m.id), m.partitions); }
};

template <class Partitions>
struct BasicLeaderAndIsrRequest {
  static constexpr Api api = leader_and_isr_api;

  using Topic = TopicStates<Partitions, 5>;

  Addressing<7> addressing;
  std::int8_t type = 0;
  std::vector<Topic> topics;
  std::vector<LiveLeader> live_leaders;

  static void fields(auto& m, auto& field) {
    Addressing<7>::fields(m.addressing, field);
    field(since(5, m.type), m.topics, m.live_leaders);
  }
};

using LeaderAndIsrRequest = BasicLeaderAndIsrRequest<std::vector<LeaderAndIsrPartition>>;

struct LeaderAndIsrResponse {
  static constexpr Api api = leader_and_isr_api;

  struct Partition {
    std::string topic;
    PartitionId index;
    ErrorCode error = ErrorCode::None;

    static void fields(auto& m, auto& field) { field(until(4, m.topic), m.index, m.error); }
  };

  struct Topic {
    TopicId id;
    std::vector<Partition> partitions;

    static void fields(auto& m, auto& field) { field(m.id, m.partitions); }
  };

  ErrorCode error = ErrorCode::None;
  std::vector<Partition> partitions;
  std::vector<Topic> topics;

  static void fields(auto& m, auto& field) {
    field(m.error, until(4, m.partitions), since(5, m.topics));
  }
};

struct UpdateMetadataPartition {
  PartitionId index;
  ControllerEpoch controller_epoch;
  BrokerId leader;
  LeaderEpoch leader_epoch;
  BrokerList isr;
  PartitionEpoch partition_epoch;
  BrokerList replicas;
  BrokerList offline_replicas;

  static void fields(auto& m, auto& field) {
    field(m.index, m.controller_epoch, m.leader, m.leader_epoch, m.isr, m.partition_epoch,
          m.replicas, m.offline_replicas);
  }
};

struct LiveBroker {
  struct Listener {
    std::int32_t port = 0;
    std::string host;
    std::string name;
    std::int16_t security_protocol = 0;

    static void fields(auto& m, auto& field) { field(m.port, m.host, m.name, m.security_protocol); }
  };

  BrokerId id;
  std::vector<Listener> listeners;
  std::optional<std::string> rack;

  static void fields(auto& m, auto& field) { field(m.id, m.listeners, m.rack); }
};

/// All of an UpdateMetadata request that is the same for every broker.
template <class Partitions>
struct UpdateMetadataContent {
  static constexpr Api api = update_metadata_api;

  using Topic = TopicStates<Partitions, 7>;

  std::vector<Topic> topics;
  std::vector<LiveBroker> live_brokers;

  static void fields(auto& m, auto& field) { field(m.topics, m.live_brokers); }
};

struct UpdateMetadataRequest {
  static constexpr Api api = update_metadata_api;

  using Content = UpdateMetadataContent<std::vector<UpdateMetadataPartition>>;

  Addressing<8> addressing;
  Content content;

  static void fields(auto& m, auto& field) {
    Addressing<8>::fields(m.addressing, field);
    Content::fields(m.content, field);
  }
};

struct UpdateMetadataResponse {
  static constexpr Api api = update_metadata_api;

  ErrorCode error = ErrorCode::None;

  static void fields(auto& m, auto& field) { field(m.error); }
};

struct StopReplicaRequest {
  static constexpr Api api = stop_replica_api;

  struct Partition {
    PartitionId index;
    LeaderEpoch leader_epoch;
    bool remove = false;

    static void fields(auto& m, auto& field) { field(m.index, m.leader_epoch, m.remove); }
  };

  Addressing<4> addressing;
  std::vector<TopicRows<Partition>> topics;

  static void fields(auto& m, auto& field) {
    Addressing<4>::fields(m.addressing, field);
    field(m.topics);
  }
};

struct StopReplicaResponse {
  static constexpr Api api = stop_replica_api;

  struct Partition {
    std::string topic;
    PartitionId index;
    ErrorCode error = ErrorCode::None;

    static void fields(auto& m, auto& field) { field(m.topic, m.index, m.error); }
  };

  ErrorCode error = ErrorCode::None;
  std::vector<Partition> partitions;

  static void fields(auto& m, auto& field) { field(m.error, m.partitions); }
};

} // namespace regent::wire
