// Electing leaders and moving replicas.
#pragma once

#include "messages/wire/schemas/common.hpp"

namespace regent::wire {

inline constexpr Api elect_leaders_api{ApiKey::ElectLeaders, "ElectLeaders", {0, 2}, since(2)};
inline constexpr Api alter_partition_reassignments_api{
    ApiKey::AlterPartitionReassignments, "AlterPartitionReassignments", {0, 0}, always};
inline constexpr Api list_partition_reassignments_api{
    ApiKey::ListPartitionReassignments, "ListPartitionReassignments", {0, 0}, always};

struct PartitionResult {
  PartitionId index;
  ErrorCode error = ErrorCode::None;
  std::optional<std::string> message;

  static void fields(auto& m, auto& field) { field(m.index, m.error, m.message); }
};

using TopicResults = TopicRows<PartitionResult>;

struct ElectLeadersRequest {
  static constexpr Api api = elect_leaders_api;

  std::uint8_t kind = 0;
  std::optional<std::vector<TopicPartitions>> topics;
  std::chrono::milliseconds timeout{0};

  static void fields(auto& m, auto& field) { field(since(1, m.kind), m.topics, m.timeout); }
};

struct ElectLeadersResponse {
  static constexpr Api api = elect_leaders_api;

  std::int32_t throttle_ms = 0;
  ErrorCode error = ErrorCode::None;
  std::vector<TopicResults> topics;

  static void fields(auto& m, auto& field) { field(m.throttle_ms, since(1, m.error), m.topics); }
};

struct AlterPartitionReassignmentsRequest {
  static constexpr Api api = alter_partition_reassignments_api;

  struct Partition {
    PartitionId index;
    std::optional<BrokerList> target;

    static void fields(auto& m, auto& field) { field(m.index, m.target); }
  };

  std::chrono::milliseconds timeout{0};
  std::vector<TopicRows<Partition>> topics;

  static void fields(auto& m, auto& field) { field(m.timeout, m.topics); }
};

struct AlterPartitionReassignmentsResponse {
  static constexpr Api api = alter_partition_reassignments_api;

  std::int32_t throttle_ms = 0;
  ErrorCode error = ErrorCode::None;
  std::optional<std::string> message;
  std::vector<TopicResults> topics;

  static void fields(auto& m, auto& field) { field(m.throttle_ms, m.error, m.message, m.topics); }
};

struct ListPartitionReassignmentsRequest {
  static constexpr Api api = list_partition_reassignments_api;

  std::chrono::milliseconds timeout{0};
  std::optional<std::vector<TopicPartitions>> topics;

  static void fields(auto& m, auto& field) { field(m.timeout, m.topics); }
};

struct ListPartitionReassignmentsResponse {
  static constexpr Api api = list_partition_reassignments_api;

  struct Partition {
    PartitionId index;
    BrokerList replicas;
    BrokerList adding;
    BrokerList removing;

    static void fields(auto& m, auto& field) { field(m.index, m.replicas, m.adding, m.removing); }
  };

  std::int32_t throttle_ms = 0;
  ErrorCode error = ErrorCode::None;
  std::optional<std::string> message;
  std::vector<TopicRows<Partition>> topics;

  static void fields(auto& m, auto& field) { field(m.throttle_ms, m.error, m.message, m.topics); }
};

} // namespace regent::wire
