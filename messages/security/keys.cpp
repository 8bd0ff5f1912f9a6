#include "messages/security/keys.hpp"

#include "messages/config_values.hpp"
#include "messages/format.hpp"
#include "messages/security/jaas.hpp"
#include "messages/wire/security_protocol.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

namespace regent::security {
namespace {

constexpr std::string_view listener_prefix = "listener.name.";

enum class Form : std::uint8_t { Text, Secret, Jaas, Flag, Number, Choice, ProtocolMap };

struct KeyRule {
  std::string_view name;
  Form form = Form::Text;
  /// In capitals, between commas.
  std::string_view choices;
};

constexpr std::string_view store_types = "JKS, PKCS12, PEM";

constexpr auto key_rules = std::to_array<KeyRule>({
    {protocol_map_key, Form::ProtocolMap},
    {"ssl.keystore.location"},
    {"ssl.keystore.type", Form::Choice, store_types},
    {"ssl.keystore.password", Form::Secret},
    {"ssl.keystore.key", Form::Secret},
    {"ssl.keystore.certificate.chain", Form::Secret},
    {"ssl.key.password", Form::Secret},
    {"ssl.truststore.location"},
    {"ssl.truststore.type", Form::Choice, store_types},
    {"ssl.truststore.password", Form::Secret},
    {"ssl.truststore.certificates", Form::Secret},
    {"ssl.client.auth", Form::Choice, "NONE, REQUESTED, REQUIRED"},
    {"ssl.enabled.protocols"},
    {"ssl.cipher.suites"},
    {"ssl.endpoint.identification.algorithm", Form::Choice, ", HTTPS"},
    {"ssl.principal.mapping.rules"},
    {"sasl.enabled.mechanisms"},
    {"sasl.mechanism.inter.broker.protocol"},
    {"sasl.mechanism"},
    {"sasl.jaas.config", Form::Jaas},
    {"connections.max.reauth.ms", Form::Number},
    {jaas_file_key},
    {authorizer_key},
    {"super.users"},
    {"allow.everyone.if.no.acl.found", Form::Flag},
    {"zookeeper.set.acl", Form::Flag},
    {"zookeeper.ssl.client.enable", Form::Flag},
    {"zookeeper.ssl.keystore.location"},
    {"zookeeper.ssl.keystore.type", Form::Choice, store_types},
    {"zookeeper.ssl.keystore.password", Form::Secret},
    {"zookeeper.ssl.truststore.location"},
    {"zookeeper.ssl.truststore.type", Form::Choice, store_types},
    {"zookeeper.ssl.truststore.password", Form::Secret},
    {"zookeeper.ssl.enabled.protocols"},
    {"zookeeper.ssl.cipher.suites"},
    {"zookeeper.ssl.endpoint.identification.algorithm", Form::Choice, ", HTTPS"},
});

bool may_be_listeners(std::string_view name) {
  return name.starts_with("ssl.") || name.starts_with("sasl.") || name.starts_with("connections.");
}

const KeyRule* rule_of(std::string_view key) {
  const auto* found = std::ranges::find_if(key_rules, [key](const KeyRule& rule) {
    return key == rule.name || (key.starts_with(listener_prefix) && may_be_listeners(rule.name) &&
                                key.ends_with(fmt::format(".{}", rule.name)));
  });
  return found == key_rules.end() ? nullptr : found;
}

/// NAME and PROTOCOL, in capitals. The second is empty without a colon.
std::pair<std::string, std::string> split_mapping(std::string_view item) {
  const auto colon = item.rfind(':');
  return {config::listener_name(item.substr(0, colon)),
          colon == std::string_view::npos ? "" : config::listener_name(item.substr(colon + 1))};
}

bool is_protocol(std::string_view name) {
  return std::ranges::count(wire::security_protocols, name) > 0;
}

/// What the value must be, if it is not.
std::optional<std::string> fault_of(const KeyRule& rule, std::string_view value) {
  const auto unless = [](bool holds, std::string demand) {
    return holds ? std::nullopt : std::optional(std::move(demand));
  };
  switch (rule.form) {
  case Form::Flag: return unless(config::parse_bool(value).has_value(), "it must be true or false");
  case Form::Number:
    return unless(config::parse_integer(value).value_or(-1) >= 0,
                  "it must be a whole number, 0 or more");
  case Form::Choice:
    return unless(
        std::ranges::count(config::parse_list(rule.choices), config::listener_name(value)) > 0,
        fmt::format("it must be {}{}", rule.choices.starts_with(',') ? "empty" : "one of ",
                    rule.choices));
  case Form::ProtocolMap:
    return unless(std::ranges::all_of(config::parse_list(value),
                                      [](std::string_view item) {
                                        return item.empty() ||
                                               is_protocol(split_mapping(item).second);
                                      }),
                  fmt::format("each item must be NAME:PROTOCOL, with one of {}",
                              fmt::join(wire::security_protocols, ", ")));
  default: return std::nullopt;
  }
}

/// As in ${file:/etc/secrets:password}.
bool names_provider(std::string_view value) {
  const auto start = value.find("${");
  const auto end = value.find('}', start);
  return end != std::string_view::npos && value.find(':', start) < end;
}

std::optional<std::string_view> value_at(const ConfigMap& config, std::string_view key) {
  const auto found = config.find(key);
  return found == config.end() ? std::nullopt : std::optional(config::trim(found->second));
}

} // namespace

std::vector<std::string_view> keys() {
  std::vector<std::string_view> names;
  std::ranges::transform(key_rules, std::back_inserter(names), &KeyRule::name);
  return names;
}

bool is_key(std::string_view key) {
  return rule_of(key) != nullptr;
}

Error check_setting(std::string_view key, std::string_view value) {
  const KeyRule& rule = *rule_of(key);
  if (names_provider(value)) {
    return failure(ErrorCode::InvalidConfig,
                   "{} refers to a config provider, which is a Java plug-in; give the value itself",
                   key);
  }
  if (rule.form == Form::Jaas && !value.empty()) {
    const auto modules = parse_login_modules(value);
    return modules ? Error{}
                   : failure(ErrorCode::InvalidConfig, "{} is malformed: {}", key,
                             modules.error().message);
  }
  const auto fault = fault_of(rule, value);
  return fault ? failure(ErrorCode::InvalidConfig, "{} cannot be \"{}\": {}", key, value, *fault)
               : Error{};
}

bool matters_when_hidden(std::string_view key) {
  return key == "super.users" || key == "allow.everyone.if.no.acl.found" ||
         key.starts_with("delegation.token.") || key.starts_with("authorizer.") ||
         key.ends_with(".class");
}

ListenerSettings::ListenerSettings(const ConfigMap& config, std::string_view listener)
    : config_(&config),
      prefix_(fmt::format("{}{}.", listener_prefix, absl::AsciiStrToLower(std::string(listener)))) {
}

std::optional<std::string_view> ListenerSettings::find(std::string_view key) const {
  const auto value = own(key);
  return value ? value : value_at(*config_, key);
}

std::optional<std::string_view> ListenerSettings::own(std::string_view key) const {
  return value_at(*config_, prefix_ + std::string(key));
}

std::optional<std::string_view> ListenerSettings::own(std::string_view mechanism,
                                                      std::string_view key) const {
  return own(fmt::format("{}.{}", absl::AsciiStrToLower(std::string(mechanism)), key));
}

bool uses_tls(const Endpoint& endpoint) {
  return endpoint.security_protocol.ends_with("SSL");
}

bool uses_sasl(const Endpoint& endpoint) {
  return endpoint.security_protocol.starts_with("SASL");
}

bool has_authorizer(const ConfigMap& config) {
  return !config::value_of(config, authorizer_key).empty();
}

bool is_on(const ConfigMap& config, std::string_view key) {
  return config::parse_bool(config::value_of(config, key)).value_or(false);
}

bool is_guarded(const ConfigMap& config, const std::vector<Endpoint>& listeners) {
  return has_authorizer(config) || std::ranges::any_of(listeners, [](const Endpoint& each) {
           return uses_tls(each) || uses_sasl(each);
         });
}

bool is_secured(const ConfigMap& config, const std::vector<Endpoint>& listeners) {
  return is_guarded(config, listeners) || is_on(config, "zookeeper.set.acl") ||
         is_on(config, "zookeeper.ssl.client.enable") || config.contains(jaas_file_key);
}

std::optional<std::string> protocol_of(const ConfigMap& config, std::string_view listener) {
  const std::string name = config::listener_name(listener);
  for (const auto item : config::parse_list(config::value_of(config, protocol_map_key))) {
    if (auto [mapped, protocol] = split_mapping(item); mapped == name) {
      return std::move(protocol);
    }
  }
  return is_protocol(name) && name != "PLAINTEXT" ? std::optional(name) : std::nullopt;
}

std::string inter_broker_listener(const ConfigMap& config) {
  const auto named = config::value_of(config, "inter.broker.listener.name");
  return config::listener_name(
      named.empty() ? config::value_of(config, "security.inter.broker.protocol") : named);
}

ClientAuth client_auth(const ConfigMap& config, const Endpoint& listener) {
  constexpr std::string_view key = "ssl.client.auth";
  const ListenerSettings settings(config, listener.listener);
  const auto value = uses_sasl(listener) ? settings.own(key) : settings.find(key);
  const std::string word = uses_tls(listener) ? config::listener_name(value.value_or("")) : "";
  if (word == "REQUIRED") {
    return ClientAuth::Required;
  }
  return word == "REQUESTED" ? ClientAuth::Requested : ClientAuth::None;
}

std::vector<std::string> mechanisms(const ConfigMap& config, const Endpoint& listener) {
  if (!uses_sasl(listener)) {
    return {};
  }
  const auto names = config::parse_list(ListenerSettings(config, listener.listener)
                                            .find("sasl.enabled.mechanisms")
                                            .value_or("GSSAPI"));
  return {names.begin(), names.end()};
}

bool is_served_mechanism(std::string_view name) {
  return name == "PLAIN" || name == "SCRAM-SHA-256" || name == "SCRAM-SHA-512";
}

} // namespace regent::security
