// Reading and changing the settings of topics and nodes.
#pragma once

#include "messages/wire/schemas/common.hpp"

namespace regent::wire {

inline constexpr Api describe_configs_api{
    ApiKey::DescribeConfigs, "DescribeConfigs", {0, 4}, since(4)};
inline constexpr Api alter_configs_api{ApiKey::AlterConfigs, "AlterConfigs", {0, 2}, since(2)};
inline constexpr Api incremental_alter_configs_api{
    ApiKey::IncrementalAlterConfigs, "IncrementalAlterConfigs", {0, 1}, since(1)};

enum class ResourceType : std::int8_t { Topic = 2, Broker = 4, BrokerLogger = 8 };

enum class ConfigSource : std::int8_t {
  Absent = -1,
  Topic = 1,
  DynamicBroker = 2,
  DynamicDefault = 3,
  StaticBroker = 4,
  Default = 5,
};

struct DescribeConfigsRequest {
  static constexpr Api api = describe_configs_api;

  struct Resource {
    ResourceType type = ResourceType::Topic;
    std::string name;
    std::optional<std::vector<std::string>> keys;

    static void fields(auto& m, auto& field) { field(m.type, m.name, m.keys); }
  };

  std::vector<Resource> resources;
  bool include_synonyms = false;
  bool include_documentation = false;

  static void fields(auto& m, auto& field) {
    field(m.resources, since(1, m.include_synonyms), since(3, m.include_documentation));
  }
};

struct DescribeConfigsResponse {
  static constexpr Api api = describe_configs_api;

  struct Synonym {
    std::string key;
    std::optional<std::string> value;
    ConfigSource source = ConfigSource::Absent;

    static void fields(auto& m, auto& field) { field(m.key, m.value, m.source); }
  };

  struct Config {
    std::string key;
    std::optional<std::string> value;
    bool read_only = false;
    bool is_default = false;
    ConfigSource source = ConfigSource::Absent;
    bool is_sensitive = false;
    std::vector<Synonym> synonyms;
    std::int8_t type = 0;
    std::optional<std::string> documentation;

    static void fields(auto& m, auto& field) {
      field(m.key, m.value, m.read_only, until(0, m.is_default), since(1, m.source), m.is_sensitive,
            since(1, m.synonyms), since(3, m.type), since(3, m.documentation));
    }
  };

  struct Resource {
    ErrorCode error = ErrorCode::None;
    std::optional<std::string> message;
    ResourceType type = ResourceType::Topic;
    std::string name;
    std::vector<Config> configs;

    static void fields(auto& m, auto& field) {
      field(m.error, m.message, m.type, m.name, m.configs);
    }
  };

  std::int32_t throttle_ms = 0;
  std::vector<Resource> resources;

  static void fields(auto& m, auto& field) { field(m.throttle_ms, m.resources); }
};

template <const Api& Which, class Config>
struct BasicAlterConfigsRequest {
  static constexpr Api api = Which;

  struct Resource {
    ResourceType type = ResourceType::Topic;
    std::string name;
    std::vector<Config> configs;

    static void fields(auto& m, auto& field) { field(m.type, m.name, m.configs); }
  };

  std::vector<Resource> resources;
  bool validate_only = false;

  static void fields(auto& m, auto& field) { field(m.resources, m.validate_only); }
};

template <const Api& Which>
struct BasicAlterConfigsResponse {
  static constexpr Api api = Which;

  struct Resource {
    ErrorCode error = ErrorCode::None;
    std::optional<std::string> message;
    ResourceType type = ResourceType::Topic;
    std::string name;

    static void fields(auto& m, auto& field) { field(m.error, m.message, m.type, m.name); }
  };

  std::int32_t throttle_ms = 0;
  std::vector<Resource> resources;

  static void fields(auto& m, auto& field) { field(m.throttle_ms, m.resources); }
};

struct ConfigOperation {
  std::string key;
  std::int8_t operation = 0;
  std::optional<std::string> value;

  static void fields(auto& m, auto& field) { field(m.key, m.operation, m.value); }
};

using AlterConfigsRequest = BasicAlterConfigsRequest<alter_configs_api, NewTopic::Config>;
using AlterConfigsResponse = BasicAlterConfigsResponse<alter_configs_api>;
using IncrementalAlterConfigsRequest =
    BasicAlterConfigsRequest<incremental_alter_configs_api, ConfigOperation>;
using IncrementalAlterConfigsResponse = BasicAlterConfigsResponse<incremental_alter_configs_api>;

} // namespace regent::wire
