// Electing leaders and moving replicas.
#pragma once

#include "messages/wire/schema.hpp"

#include <regent/cluster.hpp>
#include <regent/error.hpp>

#include <optional>
#include <vector>

namespace regent::wire {

inline constexpr Api elect_leaders_api{ApiKey::ElectLeaders, "ElectLeaders", {0, 2}, since(2)};
inline constexpr Api alter_partition_reassignments_api{
    ApiKey::AlterPartitionReassignments, "AlterPartitionReassignments", {0, 0}, always};
inline constexpr Api list_partition_reassignments_api{
    ApiKey::ListPartitionReassignments, "ListPartitionReassignments", {0, 0}, always};

struct TopicPartitions {
  std::string name;
  std::vector<PartitionId> partitions;

  static void fields(auto& m, auto& field) {
    field(m.name);
    field(m.partitions);
  }
};

struct TopicResults {
  struct Partition {
    PartitionId index;
    ErrorCode error = ErrorCode::None;
    std::optional<std::string> message;

    static void fields(auto& m, auto& field) {
      field(m.index);
      field(m.error);
      field(m.message);
    }
  };

  std::string name;
  std::vector<Partition> partitions;

  static void fields(auto& m, auto& field) {
    field(m.name);
    field(m.partitions);
  }
};

struct ElectLeadersRequest {
  static constexpr Api api = elect_leaders_api;

  std::uint8_t kind = 0;
  std::optional<std::vector<TopicPartitions>> topics;
  std::int32_t timeout_ms = 0;

  static void fields(auto& m, auto& field) {
    field(m.kind, since(1));
    field(m.topics);
    field(m.timeout_ms);
  }
};

struct ElectLeadersResponse {
  static constexpr Api api = elect_leaders_api;

  std::int32_t throttle_ms = 0;
  ErrorCode error = ErrorCode::None;
  std::vector<TopicResults> topics;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms);
    field(m.error, since(1));
    field(m.topics);
  }
};

struct AlterPartitionReassignmentsRequest {
  static constexpr Api api = alter_partition_reassignments_api;

  struct Partition {
    PartitionId index;
    std::optional<BrokerList> target;

    static void fields(auto& m, auto& field) {
      field(m.index);
      field(m.target);
    }
  };

  struct Topic {
    std::string name;
    std::vector<Partition> partitions;

    static void fields(auto& m, auto& field) {
      field(m.name);
      field(m.partitions);
    }
  };

  std::int32_t timeout_ms = 0;
  std::vector<Topic> topics;

  static void fields(auto& m, auto& field) {
    field(m.timeout_ms);
    field(m.topics);
  }
};

struct AlterPartitionReassignmentsResponse {
  static constexpr Api api = alter_partition_reassignments_api;

  std::int32_t throttle_ms = 0;
  ErrorCode error = ErrorCode::None;
  std::optional<std::string> message;
  std::vector<TopicResults> topics;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms);
    field(m.error);
    field(m.message);
    field(m.topics);
  }
};

struct ListPartitionReassignmentsRequest {
  static constexpr Api api = list_partition_reassignments_api;

  std::int32_t timeout_ms = 0;
  std::optional<std::vector<TopicPartitions>> topics;

  static void fields(auto& m, auto& field) {
    field(m.timeout_ms);
    field(m.topics);
  }
};

struct ListPartitionReassignmentsResponse {
  static constexpr Api api = list_partition_reassignments_api;

  struct Partition {
    PartitionId index;
    BrokerList replicas;
    BrokerList adding;
    BrokerList removing;

    static void fields(auto& m, auto& field) {
      field(m.index);
      field(m.replicas);
      field(m.adding);
      field(m.removing);
    }
  };

  struct Topic {
    std::string name;
    std::vector<Partition> partitions;

    static void fields(auto& m, auto& field) {
      field(m.name);
      field(m.partitions);
    }
  };

  std::int32_t throttle_ms = 0;
  ErrorCode error = ErrorCode::None;
  std::optional<std::string> message;
  std::vector<Topic> topics;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms);
    field(m.error);
    field(m.message);
    field(m.topics);
  }
};

} // namespace regent::wire
