// Versions and features, and credentials, which clients change through the controller.
#pragma once

#include "messages/wire/schema.hpp"

#include <regent/cluster.hpp>
#include <regent/error.hpp>

#include <optional>
#include <vector>

namespace regent::wire {

inline constexpr Api api_versions_api{ApiKey::ApiVersions, "ApiVersions", {0, 4}, since(3)};
inline constexpr Api update_features_api{ApiKey::UpdateFeatures, "UpdateFeatures", {0, 1}, always};
inline constexpr Api alter_user_scram_credentials_api{
    ApiKey::AlterUserScramCredentials, "AlterUserScramCredentials", {0, 0}, always};

struct ApiVersionsRequest {
  static constexpr Api api = api_versions_api;

  std::string software_name;
  std::string software_version;

  static void fields(auto& m, auto& field) {
    field(m.software_name, since(3));
    field(m.software_version, since(3));
  }
};

struct ApiVersionsResponse {
  static constexpr Api api = api_versions_api;

  struct Range {
    ApiKey key = ApiKey::Produce;
    Version min = 0;
    Version max = 0;

    static void fields(auto& m, auto& field) {
      field(m.key);
      field(m.min);
      field(m.max);
    }
  };

  ErrorCode error = ErrorCode::None;
  std::vector<Range> ranges;
  std::int32_t throttle_ms = 0;

  static void fields(auto& m, auto& field) {
    field(m.error);
    field(m.ranges);
    field(m.throttle_ms, since(1));
  }
};

struct UpdateFeaturesRequest {
  static constexpr Api api = update_features_api;

  struct Update {
    std::string feature;
    std::int16_t level = 0;
    bool allow_downgrade = false;
    std::int8_t upgrade_type = 1;

    static void fields(auto& m, auto& field) {
      field(m.feature);
      field(m.level);
      field(m.allow_downgrade, until(0));
      field(m.upgrade_type, since(1));
    }
  };

  std::int32_t timeout_ms = 0;
  std::vector<Update> updates;
  bool validate_only = false;

  static void fields(auto& m, auto& field) {
    field(m.timeout_ms);
    field(m.updates);
    field(m.validate_only, since(1));
  }
};

/// For a feature, or for a user.
struct NamedResult {
  std::string name;
  ErrorCode error = ErrorCode::None;
  std::optional<std::string> message;

  static void fields(auto& m, auto& field) {
    field(m.name);
    field(m.error);
    field(m.message);
  }
};

struct UpdateFeaturesResponse {
  static constexpr Api api = update_features_api;

  std::int32_t throttle_ms = 0;
  ErrorCode error = ErrorCode::None;
  std::optional<std::string> message;
  std::vector<NamedResult> results;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms);
    field(m.error);
    field(m.message);
    field(m.results);
  }
};

struct AlterUserScramCredentialsRequest {
  static constexpr Api api = alter_user_scram_credentials_api;

  struct Deletion {
    std::string user;
    std::int8_t mechanism = 0;

    static void fields(auto& m, auto& field) {
      field(m.user);
      field(m.mechanism);
    }
  };

  struct Upsertion {
    std::string user;
    std::int8_t mechanism = 0;
    std::int32_t iterations = 0;
    Blob salt;
    Blob salted_password;

    static void fields(auto& m, auto& field) {
      field(m.user);
      field(m.mechanism);
      field(m.iterations);
      field(m.salt);
      field(m.salted_password);
    }
  };

  std::vector<Deletion> deletions;
  std::vector<Upsertion> upsertions;

  static void fields(auto& m, auto& field) {
    field(m.deletions);
    field(m.upsertions);
  }
};

struct AlterUserScramCredentialsResponse {
  static constexpr Api api = alter_user_scram_credentials_api;

  std::int32_t throttle_ms = 0;
  std::vector<NamedResult> results;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms);
    field(m.results);
  }
};

} // namespace regent::wire
