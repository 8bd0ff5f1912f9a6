// Requests about what one node holds: groups, transactions and logs.
#pragma once

#include "messages/wire/rows.hpp"
#include "messages/wire/schemas/common.hpp"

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

  static void fields(auto& m, auto& field) { field(since(3, m.transactional_id), m.acks); }
};

struct ListGroupsRequest {
  static constexpr Api api = list_groups_api;

  std::vector<std::string> states;
  std::vector<std::string> types;

  static void fields(auto& m, auto& field) { field(since(4, m.states), since(5, m.types)); }
};

struct ListGroupsResponse {
  static constexpr Api api = list_groups_api;

  struct Group {
    std::string id;
    std::string protocol_type;
    std::string state;
    std::string type;

    static void fields(auto& m, auto& field) {
      field(m.id, m.protocol_type, since(4, m.state), since(5, m.type));
    }
  };

  std::int32_t throttle_ms = 0;
  ErrorCode error = ErrorCode::None;
  std::vector<Group> groups;

  static void fields(auto& m, auto& field) { field(since(1, m.throttle_ms), m.error, m.groups); }
};

struct ListTransactionsRequest {
  static constexpr Api api = list_transactions_api;

  std::vector<std::string> states;
  std::vector<std::int64_t> producer_ids;
  std::int64_t min_duration_ms = -1;

  static void fields(auto& m, auto& field) {
    field(m.states, m.producer_ids, since(1, m.min_duration_ms));
  }
};

struct ListTransactionsResponse {
  static constexpr Api api = list_transactions_api;

  struct Transaction {
    std::string id;
    std::int64_t producer_id = 0;
    std::string state;

    static void fields(auto& m, auto& field) { field(m.id, m.producer_id, m.state); }
  };

  std::int32_t throttle_ms = 0;
  ErrorCode error = ErrorCode::None;
  std::vector<std::string> unknown_states;
  std::vector<Transaction> transactions;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms, m.error, m.unknown_states, m.transactions);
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

    static void fields(auto& m, auto& field) { field(m.index, m.bytes, m.offset_lag, m.is_future); }
  };

  struct Directory {
    ErrorCode error = ErrorCode::None;
    std::string path;
    std::vector<TopicRows<Partition>> topics;
    std::int64_t total_bytes = -1;
    std::int64_t usable_bytes = -1;

    static void fields(auto& m, auto& field) {
      field(m.error, m.path, m.topics, since(4, m.total_bytes), since(4, m.usable_bytes));
    }
  };

  std::int32_t throttle_ms = 0;
  ErrorCode error = ErrorCode::None;
  std::vector<Directory> directories;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms, since(3, m.error), m.directories);
  }
};

struct AlterReplicaLogDirsResponse {
  static constexpr Api api = alter_replica_log_dirs_api;

  struct Partition {
    PartitionId index;
    ErrorCode error = ErrorCode::None;

    static void fields(auto& m, auto& field) { field(m.index, m.error); }
  };

  std::int32_t throttle_ms = 0;
  std::vector<TopicRows<Partition>> topics;

  static void fields(auto& m, auto& field) { field(m.throttle_ms, m.topics); }
};

struct AlterReplicaLogDirsRequest {
  static constexpr Api api = alter_replica_log_dirs_api;

  struct Directory {
    std::string path;
    std::vector<TopicPartitions> topics;

    static void fields(auto& m, auto& field) { field(m.path, m.topics); }
  };

  std::vector<Directory> directories;

  static void fields(auto& m, auto& field) { field(m.directories); }

  [[nodiscard]] AlterReplicaLogDirsResponse refusal(ErrorCode code) const {
    const auto refuse = [code](PartitionId index) {
      return AlterReplicaLogDirsResponse::Partition{index, code};
    };
    AlterReplicaLogDirsResponse response;
    for (const Directory& directory : directories) {
      for (const TopicPartitions& topic : directory.topics) {
        response.topics.push_back({topic.name, convert_all(topic.partitions, refuse)});
      }
    }
    return response;
  }
};

} // namespace regent::wire
