// Requests about what one node holds: groups, transactions and logs.
#pragma once

#include "messages/wire/schema.hpp"
#include "messages/wire/schemas/partitions.hpp"

#include <regent/cluster.hpp>
#include <regent/error.hpp>

#include <optional>
#include <vector>

namespace regent::wire {

inline constexpr Api produce_api{ApiKey::Produce, "Produce", always, since(9)};
inline constexpr Api list_groups_api{ApiKey::ListGroups, "ListGroups", {0, 5}, since(3)};
inline constexpr Api list_transactions_api{
    ApiKey::ListTransactions, "ListTransactions", {0, 1}, always};
inline constexpr Api describe_log_dirs_api{
    ApiKey::DescribeLogDirs, "DescribeLogDirs", {0, 4}, since(2)};
inline constexpr Api alter_replica_log_dirs_api{
    ApiKey::AlterReplicaLogDirs, "AlterReplicaLogDirs", {0, 2}, since(2)};

/// The first fields of a Produce request, which tell whether it will be answered.
struct ProduceOpening {
  static constexpr Api api = produce_api;

  std::optional<std::string> transactional_id;
  std::int16_t acks = 0;

  static void fields(auto& m, auto& field) {
    field(m.transactional_id, since(3));
    field(m.acks);
  }
};

struct ListGroupsRequest {
  static constexpr Api api = list_groups_api;

  std::vector<std::string> states;
  std::vector<std::string> types;

  static void fields(auto& m, auto& field) {
    field(m.states, since(4));
    field(m.types, since(5));
  }
};

struct ListGroupsResponse {
  static constexpr Api api = list_groups_api;

  struct Group {
    std::string id;
    std::string protocol_type;
    std::string state;
    std::string type;

    static void fields(auto& m, auto& field) {
      field(m.id);
      field(m.protocol_type);
      field(m.state, since(4));
      field(m.type, since(5));
    }
  };

  std::int32_t throttle_ms = 0;
  ErrorCode error = ErrorCode::None;
  std::vector<Group> groups;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms, since(1));
    field(m.error);
    field(m.groups);
  }
};

struct ListTransactionsRequest {
  static constexpr Api api = list_transactions_api;

  std::vector<std::string> states;
  std::vector<std::int64_t> producer_ids;
  std::int64_t min_duration_ms = -1;

  static void fields(auto& m, auto& field) {
    field(m.states);
    field(m.producer_ids);
    field(m.min_duration_ms, since(1));
  }
};

struct ListTransactionsResponse {
  static constexpr Api api = list_transactions_api;

  struct Transaction {
    std::string id;
    std::int64_t producer_id = 0;
    std::string state;

    static void fields(auto& m, auto& field) {
      field(m.id);
      field(m.producer_id);
      field(m.state);
    }
  };

  std::int32_t throttle_ms = 0;
  ErrorCode error = ErrorCode::None;
  std::vector<std::string> unknown_states;
  std::vector<Transaction> transactions;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms);
    field(m.error);
    field(m.unknown_states);
    field(m.transactions);
  }
};

struct DescribeLogDirsRequest {
  static constexpr Api api = describe_log_dirs_api;

  std::optional<std::vector<TopicPartitions>> topics;

  static void fields(auto& m, auto& field) { field(m.topics); }
};

struct DescribeLogDirsResponse {
  static constexpr Api api = describe_log_dirs_api;

  struct Partition {
    PartitionId index;
    std::int64_t bytes = 0;
    std::int64_t offset_lag = 0;
    bool is_future = false;

    static void fields(auto& m, auto& field) {
      field(m.index);
      field(m.bytes);
      field(m.offset_lag);
      field(m.is_future);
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

  struct Directory {
    ErrorCode error = ErrorCode::None;
    std::string path;
    std::vector<Topic> topics;
    std::int64_t total_bytes = -1;
    std::int64_t usable_bytes = -1;

    static void fields(auto& m, auto& field) {
      field(m.error);
      field(m.path);
      field(m.topics);
      field(m.total_bytes, since(4));
      field(m.usable_bytes, since(4));
    }
  };

  std::int32_t throttle_ms = 0;
  ErrorCode error = ErrorCode::None;
  std::vector<Directory> directories;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms);
    field(m.error, since(3));
    field(m.directories);
  }
};

struct AlterReplicaLogDirsRequest {
  static constexpr Api api = alter_replica_log_dirs_api;

  struct Directory {
    std::string path;
    std::vector<TopicPartitions> topics;

    static void fields(auto& m, auto& field) {
      field(m.path);
      field(m.topics);
    }
  };

  std::vector<Directory> directories;

  static void fields(auto& m, auto& field) { field(m.directories); }
};

struct AlterReplicaLogDirsResponse {
  static constexpr Api api = alter_replica_log_dirs_api;

  struct Partition {
    PartitionId index;
    ErrorCode error = ErrorCode::None;

    static void fields(auto& m, auto& field) {
      field(m.index);
      field(m.error);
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
  std::vector<Topic> topics;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms);
    field(m.topics);
  }
};

} // namespace regent::wire
