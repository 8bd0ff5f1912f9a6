// Creating, growing and deleting topics.
#pragma once

#include "messages/wire/schemas/common.hpp"

namespace regent::wire {

inline constexpr Api create_topics_api{ApiKey::CreateTopics, "CreateTopics", {0, 7}, since(5)};
inline constexpr Api create_partitions_api{
    ApiKey::CreatePartitions, "CreatePartitions", {0, 3}, since(2)};
inline constexpr Api delete_topics_api{ApiKey::DeleteTopics, "DeleteTopics", {0, 6}, since(4)};

void fields_of(Is<NewTopic::Placement> auto& m, auto& field) {
  field(m.partition, m.replicas);
}

struct CreateTopicsRequest {
  static constexpr Api api = create_topics_api;

  struct Topic {
    std::string name;
    std::int32_t partitions = -1;
    std::int16_t replication_factor = -1;
    std::vector<NewTopic::Placement> placements;
    std::vector<NewTopic::Config> configs;

    static void fields(auto& m, auto& field) {
      field(m.name, m.partitions, m.replication_factor, m.placements, m.configs);
    }
  };

  std::vector<Topic> topics;
  std::chrono::milliseconds timeout{0};
  bool validate_only = false;

  static void fields(auto& m, auto& field) {
    field(m.topics, m.timeout, since(1, m.validate_only));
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
      field(m.key, m.value, m.read_only, m.source, m.is_sensitive);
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
    /// The caller may not see the last three.
    bool configs_denied = false;

    /// One field, with tag 0 and two bytes of error code.
    [[nodiscard]] Bytes tagged() const {
      return configs_denied
                 ? Bytes{1, 0, 2, 0, static_cast<char>(ErrorCode::TopicAuthorizationFailed)}
                 : Bytes(1, 0);
    }

    static void fields(auto& m, auto& field) {
      field(m.name, since(7, m.id), m.error, since(1, m.message), since(5, m.partitions),
            since(5, m.replication_factor), since(5, m.configs));
    }
  };

  std::int32_t throttle_ms = 0;
  std::vector<Topic> topics;

  static void fields(auto& m, auto& field) { field(since(2, m.throttle_ms), m.topics); }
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

    static void fields(auto& m, auto& field) { field(m.name, m.count, m.placements); }
  };

  std::vector<Topic> topics;
  std::chrono::milliseconds timeout{0};
  bool validate_only = false;

  static void fields(auto& m, auto& field) { field(m.topics, m.timeout, m.validate_only); }
};

struct CreatePartitionsResponse {
  static constexpr Api api = create_partitions_api;

  std::int32_t throttle_ms = 0;
  std::vector<NamedResult> topics;

  static void fields(auto& m, auto& field) { field(m.throttle_ms, m.topics); }
};

void fields_of(Is<DeleteTopics::Target> auto& m, auto& field) {
  field(m.name, m.id);
}

struct DeleteTopicsRequest {
  static constexpr Api api = delete_topics_api;

  std::vector<DeleteTopics::Target> topics;
  std::vector<std::string> names;
  std::chrono::milliseconds timeout{0};

  static void fields(auto& m, auto& field) {
    field(since(6, m.topics), until(5, m.names), m.timeout);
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
      field(nullable_since(6, m.name), since(6, m.id), m.error, since(5, m.message));
    }
  };

  std::int32_t throttle_ms = 0;
  std::vector<Topic> topics;

  static void fields(auto& m, auto& field) { field(since(1, m.throttle_ms), m.topics); }
};

} // namespace regent::wire
