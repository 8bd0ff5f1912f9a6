// Kafka's ACLs, and the verdicts that its AclAuthorizer draws from them.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace regent::security {

/// Both are numbered as on Kafka's wire.
enum class ResourceKind : std::uint8_t { Topic = 2, Group = 3, Cluster = 4, TransactionalId = 5 };
enum class Operation : std::uint8_t {
  All = 2,
  Read,
  Write,
  Create,
  Delete,
  Alter,
  Describe,
  ClusterAction,
  DescribeConfigs,
  AlterConfigs,
  IdempotentWrite,
  CreateTokens,
  DescribeTokens,
};

/// As the znodes spell them.
[[nodiscard]] std::string_view name_of(ResourceKind kind);
[[nodiscard]] std::string_view name_of(Operation operation);

struct Resource {
  ResourceKind kind = ResourceKind::Cluster;
  std::string_view name;
};

inline constexpr Resource the_cluster{ResourceKind::Cluster, "kafka-cluster"};

[[nodiscard]] inline Resource topic_named(std::string_view name) {
  return {ResourceKind::Topic, name};
}

/// Who is at the other end of a connection.
struct Identity {
  std::string principal = "User:ANONYMOUS";
  /// The address, as Java writes it.
  std::string host;
};

struct AclPattern {
  ResourceKind kind = ResourceKind::Topic;
  bool is_prefix = false;
  std::string name;

  friend auto operator<=>(const AclPattern&, const AclPattern&) = default;
};

struct AclEntry {
  std::string principal;
  std::string host;
  Operation operation = Operation::All;
  bool allows = false;

  friend bool operator==(const AclEntry&, const AclEntry&) = default;
};

using AclEntries = std::vector<AclEntry>;

/// Takes the place of entries that cannot be read.
[[nodiscard]] inline AclEntries deny_all() {
  return {{"User:*", "*", Operation::All, false}};
}

class AclTable {
public:
  void set(const AclPattern& pattern, AclEntries entries);

  /// Absent if the resource has no entry for anybody.
  [[nodiscard]] std::optional<bool> verdict(const Identity& who, Operation operation,
                                            Resource resource) const;

private:
  using ByName = std::map<std::string, AclEntries, std::less<>>;

  std::map<ResourceKind, ByName> literal_;
  std::map<ResourceKind, ByName> prefixed_;
};

} // namespace regent::security
