// The requests that ask where things are, and their whole responses.
#pragma once

#include "messages/wire/schemas/addresses.hpp"

namespace regent::wire {

/// In place of the authorized operations, where they were not asked for.
inline constexpr std::int32_t operations_omitted = std::numeric_limits<std::int32_t>::min();

struct MetadataRequest {
  static constexpr Api api = metadata_api;

  struct Topic {
    TopicId id;
    std::optional<std::string> name;

    static void fields(auto& m, auto& field) { field(since(10, m.id), nullable_since(10, m.name)); }
  };

  /// Absent means all, and so does none at version 0.
  std::optional<std::vector<Topic>> topics;
  bool allow_creation = true;
  bool include_cluster_operations = false;
  bool include_topic_operations = false;

  static void fields(auto& m, auto& field) {
    field(nullable_since(1, m.topics), since(4, m.allow_creation),
          between(8, 10, m.include_cluster_operations), since(8, m.include_topic_operations));
  }
};

struct MetadataResponse {
  static constexpr Api api = metadata_api;

  struct Partition {
    ErrorCode error = ErrorCode::None;
    PartitionId index;
    BrokerId leader;
    LeaderEpoch leader_epoch{-1};
    BrokerList replicas;
    BrokerList isr;
    BrokerList offline;

    static void fields(auto& m, auto& field) {
      field(m.error, m.index, m.leader, since(7, m.leader_epoch), m.replicas, m.isr,
            since(5, m.offline));
    }
  };

  struct Topic {
    ErrorCode error = ErrorCode::None;
    std::optional<std::string> name;
    TopicId id;
    bool is_internal = false;
    std::vector<Partition> partitions;
    std::int32_t operations = operations_omitted;

    static void fields(auto& m, auto& field) {
      field(m.error, nullable_since(12, m.name), since(10, m.id), since(1, m.is_internal),
            m.partitions, since(8, m.operations));
    }
  };

  MetadataOpening opening;
  std::optional<std::string> cluster_id;
  BrokerId controller{-1};
  std::vector<Topic> topics;
  std::int32_t operations = operations_omitted;

  static void fields(auto& m, auto& field) {
    MetadataOpening::fields(m.opening, field);
    field(since(2, m.cluster_id), since(1, m.controller), m.topics, between(8, 10, m.operations));
  }
};

struct DescribeClusterRequest {
  static constexpr Api api = describe_cluster_api;

  bool include_operations = false;
  std::int8_t endpoint_type = 1;

  static void fields(auto& m, auto& field) {
    field(m.include_operations, since(1, m.endpoint_type));
  }
};

struct DescribeClusterResponse {
  static constexpr Api api = describe_cluster_api;

  DescribeClusterOpening opening;
  std::int32_t operations = operations_omitted;

  static void fields(auto& m, auto& field) {
    DescribeClusterOpening::fields(m.opening, field);
    field(m.operations);
  }
};

struct FindCoordinatorRequest {
  static constexpr Api api = find_coordinator_api;

  enum class Kind : std::int8_t { Group = 0, Transaction = 1 };

  std::string key;
  Kind kind = Kind::Group;
  std::vector<std::string> keys;

  static void fields(auto& m, auto& field) {
    field(until(3, m.key), since(1, m.kind), since(4, m.keys));
  }
};

/// It ends with its last address.
using FindCoordinatorResponse = FindCoordinatorOpening;

} // namespace regent::wire
