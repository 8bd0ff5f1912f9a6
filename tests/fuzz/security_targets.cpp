// The readers of what a node is told about security: by its operator, and by ZooKeeper.
#include "messages/security/jaas.hpp"
#include "messages/security/znodes.hpp"
#include "runtime/security/principals.hpp"
#include "runtime/security/stores.hpp"
#include "tests/fuzz/targets.hpp"

#include <fmt/format.h>
#include <openssl/pkcs12.h>

namespace regent::fuzz {
namespace {

std::string in_octal(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    out += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return out + "\" ";
}

bool feed_jaas(std::string_view text) {
  const bool is_value = static_cast<bool>(security::parse_login_modules(text));
  const auto file = security::parse_jaas_file(text);
  if (!file) {
    require(file.error().message.starts_with("line "), "a refusal names its line");
    require(file.error().message.size() < 80, "a refusal quotes nothing");
    return is_value;
  }
  std::string written;
  for (const auto& [name, modules] : *file) {
    written += in_octal(name) + "{";
    for (const security::LoginModule& each : modules) {
      written += in_octal(each.name) + "required ";
      for (const auto& [key, value] : each.options) {
        written += in_octal(key) + "=" + in_octal(value);
      }
      written += ";";
    }
    written += "};";
  }
  const auto again = security::parse_jaas_file(written);
  require(again && *again == *file, "a round trip loses nothing");
  return true;
}

Inputs jaas_seeds() {
  return {"// Brokers\r\nKafkaServer {\r\n a.B required user_x=\"p\\\"\\101\" /* c */ k='v';\r\n};",
          "\xEF\xBB\xBF"
          "Client { a.B optional; c.D REQUISITE debug=true; }; Other {};",
          R"(a.PlainLoginModule required username="a" password="b";)"};
}

bool feed_store(std::string_view content) {
  const auto store = security::parse_store(content, "");
  if (!store) {
    return false;
  }
  require(!store->certificates.empty(), "a store has a certificate");
  for (const security::Certificate& certificate : store->certificates) {
    require(security::subject_of(*certificate).find('\0') == std::string::npos,
            "no subject can be cut short at a zero");
  }
  return true;
}

template <class T>
std::string der_of(int (*encode)(const T*, unsigned char**), const T* object) {
  std::string der(encode(object, nullptr), '\0');
  auto* to = reinterpret_cast<unsigned char*>(der.data());
  encode(object, &to);
  return der;
}

Inputs store_seeds() {
  using security::Held;
  const std::string secret(32, 'k');
  const Held<EVP_PKEY, EVP_PKEY_free> key(
      EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, security::bytes_at(secret), 32));
  const security::Certificate certificate(X509_new());
  X509_NAME* name = X509_get_subject_name(certificate.get());
  for (const char* field : {"CN", "O", "emailAddress"}) {
    X509_NAME_add_entry_by_txt(name, field, MBSTRING_UTF8, security::bytes_at(" a,b#"), -1, -1, 0);
  }
  X509_set_issuer_name(certificate.get(), name);
  ASN1_TIME_set(X509_getm_notBefore(certificate.get()), 0);
  ASN1_TIME_set(X509_getm_notAfter(certificate.get()), 1);
  X509_set_pubkey(certificate.get(), key.get());
  X509_sign(certificate.get(), key.get(), nullptr);
  const Held<PKCS12, PKCS12_free> bundle(
      PKCS12_create("", nullptr, key.get(), certificate.get(), nullptr, -1, -1, 1, -1, 0));
  const auto block = [](const char* label, const std::string& der) {
    return fmt::format("-----BEGIN {0}-----\r\n{1}\n-----END {0}-----\n", label,
                       security::to_base64(der));
  };
  const std::string pem = block("CERTIFICATE", der_of(i2d_X509, certificate.get()));
  return {pem, block("PRIVATE KEY", der_of(i2d_PrivateKey, key.get())) + pem,
          der_of(i2d_PKCS12, bundle.get())};
}

/// The first line is a subject.
bool feed_rules(std::string_view input) {
  const auto end = std::min(input.find('\n'), input.size());
  const std::string subject(input.substr(0, end));
  const auto rules = security::MappingRules::parse(input.substr(end));
  if (rules) {
    const auto name = rules->name_for(subject);
    require(name == rules->name_for(subject), "a subject has one name");
    require(!name || name == subject || input.find("RULE:") != std::string_view::npos,
            "only a rule changes a name");
  }
  return static_cast<bool>(rules);
}

Inputs rules_seeds() {
  return {"CN=Ann,O=x\nRULE:^CN=(.*?),O=(.*)$/$1@$2/L, DEFAULT",
          "CN=a/b\nRULE:CN=(?<n>a)\\/(b)/${n}\\$$21/U,RULE:.*//", "CN=x\nDEFAULT"};
}

bool feed_rights(std::string_view data) {
  const auto entries = security::decode_acls(data);
  if (entries) {
    security::AclTable table;
    table.set({security::ResourceKind::Topic, true, "t"}, *entries);
    for (const security::AclEntry& entry : *entries) {
      const auto verdict = table.verdict({entry.principal, entry.host}, entry.operation,
                                         security::topic_named("to"));
      require(verdict && (entry.allows || !*verdict), "a Deny denies");
    }
  }
  const auto credential = security::decode_credential(data);
  if (credential) {
    require(security::decode_credential(encode_credential(*credential)) == credential,
            "a round trip loses nothing");
  }
  const std::string node = security::user_node(data);
  require(*security::decode_user_notice(security::encode_user_notice(node)) == node,
          "a notice names its user");
  const auto pattern = security::decode_acl_notice(data);
  const auto user = security::decode_user_notice(data);
  return entries || credential || (pattern && *pattern) || (user && *user);
}

Inputs rights_seeds() {
  const std::string acls =
      R"({"version":1,"acls":[{"principal":"User:a","permissionType":"Deny","operation":"All",)"
      R"("host":"*"},{"principal":"User:*","permissionType":"Allow","operation":"Read",)"
      R"("host":"::1"}]})";
  return {acls, "TRANSACTIONAL_ID:a:b",
          R"({"version":1,"resourceType":"GROUP","name":"g","patternType":"PREFIXED"})",
          security::encode_user_notice("a%20b"),
          security::encode_credential({"salt", "stored", "server", 4096})};
}

} // namespace

Target jaas_target() {
  return {"jaas", feed_jaas, jaas_seeds};
}

Target store_target() {
  return {"store", feed_store, store_seeds};
}

Target rules_target() {
  return {"rules", feed_rules, rules_seeds};
}

Target rights_target() {
  return {"rights", feed_rights, rights_seeds};
}

} // namespace regent::fuzz
