// Where Kafka keeps ACLs and SCRAM credentials in ZooKeeper, and in what form.
#pragma once

#include "messages/security/acl.hpp"

#include <regent/error.hpp>

#include <array>

namespace regent::security {

inline constexpr const char* literal_notices = "/kafka-acl-changes";
inline constexpr const char* prefixed_notices = "/kafka-acl-extended-changes";
inline constexpr const char* users_path = "/config/users";

/// Those on which Regent is ever asked for a verdict.
inline constexpr std::array resource_kinds{ResourceKind::Topic, ResourceKind::Group,
                                           ResourceKind::Cluster, ResourceKind::TransactionalId};

/// With an empty name, the parent of all of its kind.
[[nodiscard]] std::string path_of(const AclPattern& pattern);
[[nodiscard]] Result<AclEntries> decode_acls(std::string_view data);
/// Takes the notices of both kinds. Absent for a resource that is not among `resource_kinds`.
[[nodiscard]] Result<std::optional<AclPattern>> decode_acl_notice(std::string_view data);

/// A user's name as its znode has it.
[[nodiscard]] std::string user_node(std::string_view user);
[[nodiscard]] std::string encode_user_notice(std::string_view node);
/// The name of the user's znode. Absent for a notice of anything else.
[[nodiscard]] Result<std::optional<std::string>> decode_user_notice(std::string_view data);

struct ScramCredential {
  std::string salt;
  std::string stored_key;
  std::string server_key;
  std::int32_t iterations = 0;

  friend bool operator==(const ScramCredential&, const ScramCredential&) = default;
};

inline constexpr std::int32_t least_iterations = 4096;

[[nodiscard]] std::string encode_credential(const ScramCredential& credential);
[[nodiscard]] std::optional<ScramCredential> decode_credential(std::string_view text);

[[nodiscard]] std::string to_base64(std::string_view bytes);
[[nodiscard]] std::optional<std::string> from_base64(std::string_view text);

/// Who may do what with a new znode where zookeeper.set.acl is on. Its creator may do all.
enum class Exposure : std::uint8_t { Open, Readable, Private };

[[nodiscard]] Exposure exposure_of(std::string_view path);

} // namespace regent::security
