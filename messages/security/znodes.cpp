#include "messages/security/znodes.hpp"

#include "messages/config_values.hpp"
#include "messages/znodes/codecs.hpp"
#include "messages/znodes/json.hpp"
#include "messages/znodes/paths.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>

namespace regent::security {
namespace {

namespace json = znodes::json;

/// Kafka writes "TransactionalId" in one place, and "TRANSACTIONAL_ID" in another.
std::string folded(std::string_view name) {
  std::string plain = absl::AsciiStrToLower(std::string(name));
  std::erase(plain, '_');
  return plain;
}

Operation operation_in(const json::Field& field) {
  const std::string name = folded(field.text());
  for (auto code = static_cast<int>(Operation::All);
       code <= static_cast<int>(Operation::DescribeTokens); ++code) {
    if (const auto operation = static_cast<Operation>(code); folded(name_of(operation)) == name) {
      return operation;
    }
  }
  field.mismatch("an operation");
}

AclEntry entry_in(const json::Field& item) {
  const json::Field principal = item.at("principal");
  if (principal.text().find(':') == std::string_view::npos) {
    principal.mismatch("TYPE:NAME");
  }
  const json::Field permission = item.at("permissionType");
  const std::string word = folded(permission.text());
  if (word != "allow" && word != "deny") {
    permission.mismatch("Allow or Deny");
  }
  return {std::string(principal.text()), std::string(item.at("host").text()),
          operation_in(item.at("operation")), word == "allow"};
}

std::optional<AclPattern> pattern_of(std::string_view kind, bool is_prefix, std::string_view name) {
  for (const ResourceKind known : resource_kinds) {
    if (folded(name_of(known)) == folded(kind) && !name.empty()) {
      return AclPattern{known, is_prefix, std::string(name)};
    }
  }
  return std::nullopt;
}

} // namespace

std::string path_of(const AclPattern& pattern) {
  return fmt::format("{}/{}{}{}", pattern.is_prefix ? "/kafka-acl-extended/prefixed" : "/kafka-acl",
                     name_of(pattern.kind), pattern.name.empty() ? "" : "/", pattern.name);
}

Result<AclEntries> decode_acls(std::string_view data) {
  if (data.empty()) {
    return AclEntries{};
  }
  return json::decode(data, [](const json::Field& root) {
    std::ignore = root.at("version").integer({"version 1", 1, 1});
    AclEntries entries;
    root.at("acls").each_item([&](const json::Field& item) { entries.push_back(entry_in(item)); });
    return entries;
  });
}

Result<std::optional<AclPattern>> decode_acl_notice(std::string_view data) {
  if (json::trimmed(data).starts_with('{')) {
    return json::decode(data, [](const json::Field& root) {
      return pattern_of(root.at("resourceType").text(),
                        folded(root.at("patternType").text()) == "prefixed",
                        root.at("name").text());
    });
  }
  const auto colon = data.find(':');
  if (colon == std::string_view::npos) {
    return json::malformed("it is neither JSON nor TYPE:NAME");
  }
  return pattern_of(data.substr(0, colon), false, data.substr(colon + 1));
}

std::string user_node(std::string_view user) {
  std::string node;
  for (const char c : user) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain = absl::ascii_isalnum(byte) || c == '.' || c == '-' || c == '_';
    node += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return node;
}

std::string encode_user_notice(std::string_view node) {
  return znodes::encode_config_notice(fmt::format("users/{}", node));
}

Result<std::optional<std::string>> decode_user_notice(std::string_view data) {
  return json::decode(data, [](const json::Field& root) -> std::optional<std::string> {
    constexpr std::string_view prefix = "users/";
    const auto field = root.find("entity_path");
    const std::string_view path = field ? field->text() : "";
    if (!path.starts_with(prefix) || path.find('/', prefix.size()) != std::string_view::npos) {
      return std::nullopt;
    }
    return std::string(path.substr(prefix.size()));
  });
}

std::string encode_credential(const ScramCredential& credential) {
  return fmt::format("salt={},stored_key={},server_key={},iterations={}",
                     to_base64(credential.salt), to_base64(credential.stored_key),
                     to_base64(credential.server_key), credential.iterations);
}

std::optional<ScramCredential> decode_credential(std::string_view text) {
  ConfigMap parts;
  for (const std::string_view part : config::parse_list(text)) {
    const auto equals = part.find('=');
    parts.emplace(part.substr(0, equals), part.substr(equals + 1));
  }
  const auto salt = from_base64(parts["salt"]);
  const auto stored_key = from_base64(parts["stored_key"]);
  const auto server_key = from_base64(parts["server_key"]);
  const auto iterations = json::parse_integer(parts["iterations"], {"a count", least_iterations});
  if (!salt || !stored_key || !server_key || !iterations || stored_key->empty() ||
      server_key->empty()) {
    return std::nullopt;
  }
  return ScramCredential{*salt, *stored_key, *server_key, static_cast<std::int32_t>(*iterations)};
}

std::string to_base64(std::string_view bytes) {
  return absl::Base64Escape({bytes.data(), bytes.size()});
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes;
  return absl::Base64Unescape({text.data(), text.size()}, &bytes) ? std::optional(std::move(bytes))
                                                                  : std::nullopt;
}

Exposure exposure_of(std::string_view path) {
  if (path == "/consumers") {
    return Exposure::Open;
  }
  const bool is_sensitive = path.starts_with(users_path) || path.starts_with("/config/brokers") ||
                            path.starts_with(paths::tokens);
  return is_sensitive ? Exposure::Private : Exposure::Readable;
}

} // namespace regent::security
