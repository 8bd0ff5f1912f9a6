// Reading and changing the settings of topics and nodes.
#pragma once

#include "messages/wire/schema.hpp"

#include <regent/cluster.hpp>
#include <regent/error.hpp>

#include <optional>
#include <vector>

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

    static void fields(auto& m, auto& field) {
      field(m.type);
      field(m.name);
      field(m.keys);
    }
  };

  std::vector<Resource> resources;
  bool include_synonyms = false;
  bool include_documentation = false;

  static void fields(auto& m, auto& field) {
    field(m.resources);
    field(m.include_synonyms, since(1));
    field(m.include_documentation, since(3));
  }
};

struct DescribeConfigsResponse {
  static constexpr Api api = describe_configs_api;

  struct Synonym {
    std::string key;
    std::optional<std::string> value;
    ConfigSource source = ConfigSource::Absent;

    static void fields(auto& m, auto& field) {
      field(m.key);
      field(m.value);
      field(m.source);
    }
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
      field(m.key);
      field(m.value);
      field(m.read_only);
      field(m.is_default, until(0));
      field(m.source, since(1));
      field(m.is_sensitive);
      field(m.synonyms, since(1));
      field(m.type, since(3));
      field(m.documentation, since(3));
    }
  };

  struct Resource {
    ErrorCode error = ErrorCode::None;
    std::optional<std::string> message;
    ResourceType type = ResourceType::Topic;
    std::string name;
    std::vector<Config> configs;

    static void fields(auto& m, auto& field) {
      field(m.error);
      field(m.message);
      field(m.type);
      field(m.name);
      field(m.configs);
    }
  };

  std::int32_t throttle_ms = 0;
  std::vector<Resource> resources;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms);
    field(m.resources);
  }
};

struct AlteredResource {
  ErrorCode error = ErrorCode::None;
  std::optional<std::string> message;
  ResourceType type = ResourceType::Topic;
  std::string name;

  static void fields(auto& m, auto& field) {
    field(m.error);
    field(m.message);
    field(m.type);
    field(m.name);
  }
};

struct AlterConfigsRequest {
  static constexpr Api api = alter_configs_api;

  struct Config {
    std::string key;
    std::optional<std::string> value;

    static void fields(auto& m, auto& field) {
      field(m.key);
      field(m.value);
    }
  };

  struct Resource {
    ResourceType type = ResourceType::Topic;
    std::string name;
    std::vector<Config> configs;

    static void fields(auto& m, auto& field) {
      field(m.type);
      field(m.name);
      field(m.configs);
    }
  };

  std::vector<Resource> resources;
  bool validate_only = false;

  static void fields(auto& m, auto& field) {
    field(m.resources);
    field(m.validate_only);
  }
};

struct AlterConfigsResponse {
  static constexpr Api api = alter_configs_api;

  std::int32_t throttle_ms = 0;
  std::vector<AlteredResource> resources;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms);
    field(m.resources);
  }
};

struct IncrementalAlterConfigsRequest {
  static constexpr Api api = incremental_alter_configs_api;

  struct Config {
    std::string key;
    std::int8_t operation = 0;
    std::optional<std::string> value;

    static void fields(auto& m, auto& field) {
      field(m.key);
      field(m.operation);
      field(m.value);
    }
  };

  struct Resource {
    ResourceType type = ResourceType::Topic;
    std::string name;
    std::vector<Config> configs;

    static void fields(auto& m, auto& field) {
      field(m.type);
      field(m.name);
      field(m.configs);
    }
  };

  std::vector<Resource> resources;
  bool validate_only = false;

  static void fields(auto& m, auto& field) {
    field(m.resources);
    field(m.validate_only);
  }
};

struct IncrementalAlterConfigsResponse {
  static constexpr Api api = incremental_alter_configs_api;

  std::int32_t throttle_ms = 0;
  std::vector<AlteredResource> resources;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms);
    field(m.resources);
  }
};

} // namespace regent::wire
