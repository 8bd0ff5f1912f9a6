// What brokers ask of their controller.
#pragma once

#include "messages/wire/schemas/common.hpp"

namespace regent::wire {

inline constexpr Api alter_partition_api{ApiKey::AlterPartition, "AlterPartition", {0, 3}, always};
inline constexpr Api allocate_producer_ids_api{
    ApiKey::AllocateProducerIds, "AllocateProducerIds", {0, 0}, always};
inline constexpr Api controlled_shutdown_api{
    ApiKey::ControlledShutdown, "ControlledShutdown", {0, 3}, since(3)};

template <class Partition>
struct AlterPartitionTopic {
  std::string name;
  TopicId id;
  std::vector<Partition> partitions;

  static void fields(auto& m, auto& field) {
    field(until(1, m.name), since(2, m.id), m.partitions);
  }
};

struct AlterPartitionRequest {
  static constexpr Api api = alter_partition_api;

  struct Member {
    BrokerId id;
    BrokerEpoch epoch = unknown_broker_epoch;

    static void fields(auto& m, auto& field) { field(m.id, m.epoch); }
  };

  struct Partition {
    PartitionId index;
    LeaderEpoch leader_epoch;
    BrokerList isr;
    std::vector<Member> isr_with_epochs;
    LeaderRecovery recovery = LeaderRecovery::Recovered;
    PartitionEpoch partition_epoch;

    static void fields(auto& m, auto& field) {
      field(m.index, m.leader_epoch, until(2, m.isr), since(3, m.isr_with_epochs),
            since(1, m.recovery), m.partition_epoch);
    }
  };

  BrokerId broker;
  BrokerEpoch broker_epoch = unknown_broker_epoch;
  std::vector<AlterPartitionTopic<Partition>> topics;

  static void fields(auto& m, auto& field) { field(m.broker, m.broker_epoch, m.topics); }
};

struct AlterPartitionResponse {
  static constexpr Api api = alter_partition_api;

  struct Partition {
    PartitionId index;
    ErrorCode error = ErrorCode::None;
    BrokerId leader;
    LeaderEpoch leader_epoch;
    BrokerList isr;
    LeaderRecovery recovery = LeaderRecovery::Recovered;
    PartitionEpoch partition_epoch;

    static void fields(auto& m, auto& field) {
      field(m.index, m.error, m.leader, m.leader_epoch, m.isr, since(1, m.recovery),
            m.partition_epoch);
    }
  };

  std::int32_t throttle_ms = 0;
  ErrorCode error = ErrorCode::None;
  std::vector<AlterPartitionTopic<Partition>> topics;

  static void fields(auto& m, auto& field) { field(m.throttle_ms, m.error, m.topics); }
};

struct AllocateProducerIdsRequest {
  static constexpr Api api = allocate_producer_ids_api;

  BrokerId broker;
  BrokerEpoch broker_epoch = unknown_broker_epoch;

  static void fields(auto& m, auto& field) { field(m.broker, m.broker_epoch); }
};

struct AllocateProducerIdsResponse {
  static constexpr Api api = allocate_producer_ids_api;

  std::int32_t throttle_ms = 0;
  ErrorCode error = ErrorCode::None;
  std::int64_t first = 0;
  std::int32_t count = 0;

  static void fields(auto& m, auto& field) { field(m.throttle_ms, m.error, m.first, m.count); }
};

struct ControlledShutdownRequest {
  static constexpr Api api = controlled_shutdown_api;

  BrokerId broker;
  BrokerEpoch broker_epoch = unknown_broker_epoch;

  static void fields(auto& m, auto& field) { field(m.broker, since(2, m.broker_epoch)); }
};

void fields_of(Is<TopicPartition> auto& m, auto& field) {
  field(m.topic, m.partition);
}

struct ControlledShutdownResponse {
  static constexpr Api api = controlled_shutdown_api;

  ErrorCode error = ErrorCode::None;
  std::vector<TopicPartition> remaining;

  static void fields(auto& m, auto& field) { field(m.error, m.remaining); }
};

} // namespace regent::wire
