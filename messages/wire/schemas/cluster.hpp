// Versions and features, and credentials, which clients change through the controller.
#pragma once

#include "messages/wire/schemas/common.hpp"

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
    field(since(3, m.software_name), since(3, m.software_version));
  }
};

struct ApiVersionsResponse {
  static constexpr Api api = api_versions_api;

  struct Range {
    ApiKey key = ApiKey::Produce;
    Version min = 0;
    Version max = 0;

    static void fields(auto& m, auto& field) { field(m.key, m.min, m.max); }
  };

  ErrorCode error = ErrorCode::None;
  std::vector<Range> ranges;
  std::int32_t throttle_ms = 0;

  static void fields(auto& m, auto& field) { field(m.error, m.ranges, since(1, m.throttle_ms)); }
};

struct UpdateFeaturesRequest {
  static constexpr Api api = update_features_api;

  struct Update {
    std::string feature;
    std::int16_t level = 0;
    bool allow_downgrade = false;
    std::int8_t upgrade_type = 1;

    static void fields(auto& m, auto& field) {
      field(m.feature, m.level, until(0, m.allow_downgrade), since(1, m.upgrade_type));
    }
  };

  std::chrono::milliseconds timeout{0};
  std::vector<Update> updates;
  bool validate_only = false;

  static void fields(auto& m, auto& field) {
    field(m.timeout, m.updates, since(1, m.validate_only));
  }
};

struct UpdateFeaturesResponse {
  static constexpr Api api = update_features_api;

  std::int32_t throttle_ms = 0;
  ErrorCode error = ErrorCode::None;
  std::optional<std::string> message;
  std::vector<NamedResult> results;

  static void fields(auto& m, auto& field) { field(m.throttle_ms, m.error, m.message, m.results); }
};

struct AlterUserScramCredentialsRequest {
  static constexpr Api api = alter_user_scram_credentials_api;

  struct Deletion {
    std::string user;
    std::int8_t mechanism = 0;

    static void fields(auto& m, auto& field) { field(m.user, m.mechanism); }
  };

  struct Upsertion {
    std::string user;
    std::int8_t mechanism = 0;
    std::int32_t iterations = 0;
    Bytes salt;
    Bytes salted_password;

    static void fields(auto& m, auto& field) {
      field(m.user, m.mechanism, m.iterations, blob(m.salt), blob(m.salted_password));
    }
  };

  std::vector<Deletion> deletions;
  std::vector<Upsertion> upsertions;

  static void fields(auto& m, auto& field) { field(m.deletions, m.upsertions); }
};

struct AlterUserScramCredentialsResponse {
  static constexpr Api api = alter_user_scram_credentials_api;

  std::int32_t throttle_ms = 0;
  std::vector<NamedResult> results;

  static void fields(auto& m, auto& field) { field(m.throttle_ms, m.results); }
};

} // namespace regent::wire
