// ACLs, quotas and credentials, which brokers manage. Regent relays these requests or refuses them
// whole, so each response is described only as far as a refusal needs.
#pragma once

#include "messages/wire/rows.hpp"
#include "messages/wire/schemas/common.hpp"

namespace regent::wire {

inline constexpr Api describe_acls_api{ApiKey::DescribeAcls, "DescribeAcls", {0, 3}, since(2)};
inline constexpr Api create_acls_api{ApiKey::CreateAcls, "CreateAcls", {0, 3}, since(2)};
inline constexpr Api delete_acls_api{ApiKey::DeleteAcls, "DeleteAcls", {0, 3}, since(2)};
inline constexpr Api describe_quotas_api{
    ApiKey::DescribeClientQuotas, "DescribeClientQuotas", {0, 1}, since(1)};
inline constexpr Api alter_quotas_api{
    ApiKey::AlterClientQuotas, "AlterClientQuotas", {0, 1}, since(1)};
inline constexpr Api describe_credentials_api{
    ApiKey::DescribeUserScramCredentials, "DescribeUserScramCredentials", {0, 0}, always};

/// An ACL, or with optional texts a filter for ACLs.
template <class Text>
struct BasicAcl {
  std::int8_t resource_kind = 0;
  Text name;
  std::int8_t pattern_kind = 3;
  Text principal;
  Text host;
  std::int8_t operation = 0;
  std::int8_t permission = 0;

  static void fields(auto& m, auto& field) {
    field(m.resource_kind, m.name, since(1, m.pattern_kind), m.principal, m.host, m.operation,
          m.permission);
  }
};

using AclFilter = BasicAcl<std::optional<std::string>>;

/// An error, and an empty list of what was asked for.
struct EmptyListing {
  ErrorCode error = ErrorCode::None;
  std::optional<std::string> message;
  std::vector<std::int8_t> none;

  static void fields(auto& m, auto& field) { field(m.error, m.message, m.none); }
};

template <const Api& Which>
struct RefusedListing {
  static constexpr Api api = Which;

  std::int32_t throttle_ms = 0;
  EmptyListing listing;

  static void fields(auto& m, auto& field) {
    field(m.throttle_ms);
    EmptyListing::fields(m.listing, field);
  }
};

template <const Api& Which, class Row>
struct RowsResponse {
  static constexpr Api api = Which;

  std::int32_t throttle_ms = 0;
  std::vector<Row> rows;

  static void fields(auto& m, auto& field) { field(m.throttle_ms, m.rows); }
};

struct DescribeAclsRequest {
  static constexpr Api api = describe_acls_api;

  AclFilter filter;

  static void fields(auto& m, auto& field) { AclFilter::fields(m.filter, field); }
  [[nodiscard]] RefusedListing<describe_acls_api> refusal(ErrorCode code) const {
    return {.listing = {code}};
  }
};

struct CreateAclsRequest {
  static constexpr Api api = create_acls_api;

  struct Outcome {
    ErrorCode error = ErrorCode::None;
    std::optional<std::string> message;

    static void fields(auto& m, auto& field) { field(m.error, m.message); }
  };

  std::vector<BasicAcl<std::string>> acls;

  static void fields(auto& m, auto& field) { field(m.acls); }
  [[nodiscard]] RowsResponse<create_acls_api, Outcome> refusal(ErrorCode code) const {
    return {.rows = std::vector(acls.size(), Outcome{code})};
  }
};

struct DeleteAclsRequest {
  static constexpr Api api = delete_acls_api;

  std::vector<AclFilter> filters;

  static void fields(auto& m, auto& field) { field(m.filters); }
  [[nodiscard]] RowsResponse<delete_acls_api, EmptyListing> refusal(ErrorCode code) const {
    return {.rows = std::vector(filters.size(), EmptyListing{code})};
  }
};

struct DescribeClientQuotasRequest {
  static constexpr Api api = describe_quotas_api;

  struct Component {
    std::string entity_kind;
    std::int8_t match_kind = 0;
    std::optional<std::string> match;

    static void fields(auto& m, auto& field) { field(m.entity_kind, m.match_kind, m.match); }
  };

  std::vector<Component> components;
  bool strict = false;

  static void fields(auto& m, auto& field) { field(m.components, m.strict); }
  [[nodiscard]] RefusedListing<describe_quotas_api> refusal(ErrorCode code) const {
    return {.listing = {code}};
  }
};

struct AlterClientQuotasRequest {
  static constexpr Api api = alter_quotas_api;

  struct Entity {
    std::string kind;
    std::optional<std::string> name;

    static void fields(auto& m, auto& field) { field(m.kind, m.name); }
  };
  struct Change {
    std::string key;
    /// The bits of a double.
    std::uint64_t value = 0;
    bool remove = false;

    static void fields(auto& m, auto& field) { field(m.key, m.value, m.remove); }
  };
  struct Entry {
    std::vector<Entity> entity;
    std::vector<Change> changes;

    static void fields(auto& m, auto& field) { field(m.entity, m.changes); }
  };
  struct Outcome {
    ErrorCode error = ErrorCode::None;
    std::optional<std::string> message;
    std::vector<Entity> entity;

    static void fields(auto& m, auto& field) { field(m.error, m.message, m.entity); }
  };

  std::vector<Entry> entries;
  bool validate_only = false;

  static void fields(auto& m, auto& field) { field(m.entries, m.validate_only); }
  [[nodiscard]] RowsResponse<alter_quotas_api, Outcome> refusal(ErrorCode code) const {
    return {.rows = convert_all(
                entries, [code](const Entry& entry) { return Outcome{code, {}, entry.entity}; })};
  }
};

struct DescribeUserScramCredentialsRequest {
  static constexpr Api api = describe_credentials_api;

  struct User {
    std::string name;

    static void fields(auto& m, auto& field) { field(m.name); }
  };

  std::optional<std::vector<User>> users;

  static void fields(auto& m, auto& field) { field(m.users); }
  [[nodiscard]] RefusedListing<describe_credentials_api> refusal(ErrorCode code) const {
    return {.listing = {code}};
  }
};

} // namespace regent::wire
