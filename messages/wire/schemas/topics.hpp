// Creating, growing and deleting topics.
#pragma once

#include "messages/wire/schema.hpp"

#include <regent/cluster.hpp>
#include <regent/error.hpp>

#include <optional>
#include <vector>

namespace regent::wire {

inline constexpr Api create_topics_api{ApiKey::CreateTopics, "CreateTopics", {0, 7}, since(5)};
inline constexpr Api create_partitions_api{
    ApiKey::CreatePartitions, "CreatePartitions", {0, 3}, since(2)};
inline constexpr Api delete_topics_api{ApiKey::DeleteTopics, "DeleteTopics", {0, 6}, since(4)};

struct CreateTopicsRequest {
  static constexpr Api api = create_topics_api;

  struct Placement {
    PartitionId index;
    BrokerList replicas;

    static void fields(auto& m, auto& field) {
      field(m.index);
      field(m.replicas);
    }
  };

  struct Config {
    std::string key;
    std::optional<std::string> value;

    static void fields(auto& m, auto& field) {
      field(m.key);
      field(m.value);
    }
  };

  struct Topic {
    std::string name;
    std::int32_t partitions = -1;
    std::int16_t replication_factor = -1;
    std::vector<Placement> placements;
    std::vector<Config> configs;

    static void fields(auto& m, auto& field) {
      field(m.name);
      field(m.partitions);
      field(m.replication_factor);
      field(m.placements);
      field(m.configs);
    }
  };

  std::vector<Topic> topics;
  std::int32_t timeout_ms = 0;
  bool validate_only = false;

  static void fields(auto& m, auto& field) {
    field(m.topics);
    field(m.timeout_ms);
    field(m.validate_only, since(1));
  }
};

struct CreateTopicsResponse {
  static constexpr Api api = create_topics_api;

  struct Config {
    std::string key;
    std::optional<std::string> value;
    bool read_only = false;
    std::uint8_t source = 0;
    bool is_sensitive = false;

    static void fields(auto& m, auto& field) {
      field(m.key);
      field(m.value);
      field(m.read_only);
      field(m.source);
      field(m.is_sensitive);
    }
  };

  struct Topic {
    std::string name;
    TopicId id;
    ErrorCode error = ErrorCode::None;
    std::optional<std::string> message;
    std::int32_t partitions = -1;
    std::int16_t replication_factor = -1;
    std::optional<std::vector<Config>> configs;

    static void fields(auto& m, auto& field) {
      field(m.name);
      field(m.id, since(7));
      field(m.error);
      field(m.message, since(1));
      field(m.partitions, since(5));
      field(m.replication_factor, since(5));
      field(m.configs, since(5));
    }
  };

  std::int32_t throttle_ms = 0;
  std::vector<Topic> topics;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms, since(2));
    field(m.topics);
  }
};

struct CreatePartitionsRequest {
  static constexpr Api api = create_partitions_api;

  struct Placement {
    BrokerList replicas;

    static void fields(auto& m, auto& field) { field(m.replicas); }
  };

  struct Topic {
    std::string name;
    std::int32_t count = 0;
    std::optional<std::vector<Placement>> placements;

    static void fields(auto& m, auto& field) {
      field(m.name);
      field(m.count);
      field(m.placements);
    }
  };

  std::vector<Topic> topics;
  std::int32_t timeout_ms = 0;
  bool validate_only = false;

  static void fields(auto& m, auto& field) {
    field(m.topics);
    field(m.timeout_ms);
    field(m.validate_only);
  }
};

struct CreatePartitionsResponse {
  static constexpr Api api = create_partitions_api;

  struct Topic {
    std::string name;
    ErrorCode error = ErrorCode::None;
    std::optional<std::string> message;

    static void fields(auto& m, auto& field) {
      field(m.name);
      field(m.error);
      field(m.message);
    }
  };

  std::int32_t throttle_ms = 0;
  std::vector<Topic> topics;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms);
    field(m.topics);
  }
};

struct DeleteTopicsRequest {
  static constexpr Api api = delete_topics_api;

  struct Topic {
    std::optional<std::string> name;
    TopicId id;

    static void fields(auto& m, auto& field) {
      field(m.name);
      field(m.id);
    }
  };

  std::vector<Topic> topics;
  std::vector<std::string> names;
  std::int32_t timeout_ms = 0;

  static void fields(auto& m, auto& field) {
    field(m.topics, since(6));
    field(m.names, until(5));
    field(m.timeout_ms);
  }
};

struct DeleteTopicsResponse {
  static constexpr Api api = delete_topics_api;

  struct Topic {
    std::optional<std::string> name;
    TopicId id;
    ErrorCode error = ErrorCode::None;
    std::optional<std::string> message;

    static void fields(auto& m, auto& field) {
      field(m.name, always, /*nullable=*/since(6));
      field(m.id, since(6));
      field(m.error);
      field(m.message, since(5));
    }
  };

  std::int32_t throttle_ms = 0;
  std::vector<Topic> topics;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms, since(1));
    field(m.topics);
  }
};

} // namespace regent::wire
