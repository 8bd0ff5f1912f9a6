// What brokers ask of their controller.
#pragma once

#include "messages/wire/schema.hpp"

#include <regent/cluster.hpp>
#include <regent/error.hpp>

#include <optional>
#include <vector>

namespace regent::wire {

inline constexpr Api alter_partition_api{ApiKey::AlterPartition, "AlterPartition", {0, 3}, always};
inline constexpr Api allocate_producer_ids_api{
    ApiKey::AllocateProducerIds, "AllocateProducerIds", {0, 0}, always};
inline constexpr Api controlled_shutdown_api{
    ApiKey::ControlledShutdown, "ControlledShutdown", {0, 3}, since(3)};

struct AlterPartitionRequest {
  static constexpr Api api = alter_partition_api;

  struct Member {
    BrokerId id;
    BrokerEpoch epoch = unknown_broker_epoch;

    static void fields(auto& m, auto& field) {
      field(m.id);
      field(m.epoch);
    }
  };

  struct Partition {
    PartitionId index;
    LeaderEpoch leader_epoch;
    BrokerList isr;
    std::vector<Member> isr_with_epochs;
    LeaderRecovery recovery = LeaderRecovery::Recovered;
    PartitionEpoch partition_epoch;

    static void fields(auto& m, auto& field) {
      field(m.index);
      field(m.leader_epoch);
      field(m.isr, until(2));
      field(m.isr_with_epochs, since(3));
      field(m.recovery, since(1));
      field(m.partition_epoch);
    }
  };

  struct Topic {
    std::string name;
    TopicId id;
    std::vector<Partition> partitions;

    static void fields(auto& m, auto& field) {
      field(m.name, until(1));
      field(m.id, since(2));
      field(m.partitions);
    }
  };

  BrokerId broker;
  BrokerEpoch broker_epoch = unknown_broker_epoch;
  std::vector<Topic> topics;

  static void fields(auto& m, auto& field) {
    field(m.broker);
    field(m.broker_epoch);
    field(m.topics);
  }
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
      field(m.index);
      field(m.error);
      field(m.leader);
      field(m.leader_epoch);
      field(m.isr);
      field(m.recovery, since(1));
      field(m.partition_epoch);
    }
  };

  struct Topic {
    std::string name;
    TopicId id;
    std::vector<Partition> partitions;

    static void fields(auto& m, auto& field) {
      field(m.name, until(1));
      field(m.id, since(2));
      field(m.partitions);
    }
  };

  std::int32_t throttle_ms = 0;
  ErrorCode error = ErrorCode::None;
  std::vector<Topic> topics;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms);
    field(m.error);
    field(m.topics);
  }
};

struct AllocateProducerIdsRequest {
  static constexpr Api api = allocate_producer_ids_api;

  BrokerId broker;
  BrokerEpoch broker_epoch = unknown_broker_epoch;

  static void fields(auto& m, auto& field) {
    field(m.broker);
    field(m.broker_epoch);
  }
};

struct AllocateProducerIdsResponse {
  static constexpr Api api = allocate_producer_ids_api;

  std::int32_t throttle_ms = 0;
  ErrorCode error = ErrorCode::None;
  std::int64_t first = 0;
  std::int32_t count = 0;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms);
    field(m.error);
    field(m.first);
    field(m.count);
  }
};

struct ControlledShutdownRequest {
  static constexpr Api api = controlled_shutdown_api;

  BrokerId broker;
  BrokerEpoch broker_epoch = unknown_broker_epoch;

  static void fields(auto& m, auto& field) {
    field(m.broker);
    field(m.broker_epoch, since(2));
  }
};

struct ControlledShutdownResponse {
  static constexpr Api api = controlled_shutdown_api;

  struct Partition {
    std::string topic;
    PartitionId index;

    static void fields(auto& m, auto& field) {
      field(m.topic);
      field(m.index);
    }
  };

  ErrorCode error = ErrorCode::None;
  std::vector<Partition> remaining;

  static void fields(auto& m, auto& field) {
    field(m.error);
    field(m.remaining);
  }
};

} // namespace regent::wire
