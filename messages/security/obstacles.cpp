#include "messages/security/obstacles.hpp"

#include "messages/config_values.hpp"
#include "messages/format.hpp"
#include "messages/security/keys.hpp"

#include <algorithm>
#include <array>

namespace regent::security {
namespace {

struct PlugIn {
  /// The key's end, as a listener and a mechanism may come before it.
  std::string_view key;
  /// Kafka's own, which Regent matches.
  std::string_view usual;
};

constexpr auto plug_ins = std::to_array<PlugIn>({
    {authorizer_key, "kafka.security.authorizer.AclAuthorizer"},
    {"principal.builder.class",
     "org.apache.kafka.common.security.authenticator.DefaultKafkaPrincipalBuilder"},
    {"ssl.engine.factory.class", "org.apache.kafka.common.security.ssl.DefaultSslEngineFactory"},
    {"sasl.server.callback.handler.class"},
    {"sasl.client.callback.handler.class"},
    {"sasl.login.callback.handler.class"},
    {"sasl.login.class"},
    {"security.providers"},
});

Error not_served(std::string_view holder, std::string_view what, std::string_view cause) {
  return failure(ErrorCode::InvalidConfig,
                 "{} has {}, and {}; remove that, or leave this cluster to Kafka's own controller",
                 holder, what, cause);
}

} // namespace

Error unserved_setting(std::string_view holder, const std::string& key, std::string_view value) {
  const auto* plug_in = std::ranges::find_if(plug_ins, [&](const PlugIn& each) {
    return key == each.key || (key.starts_with("listener.name.") && key.ends_with(each.key));
  });
  if (value.empty()) {
    return {};
  }
  if (plug_in != plug_ins.end() && value != plug_in->usual) {
    return not_served(holder, fmt::format("{}={}", key, value), "Regent runs no Java plug-in");
  }
  if (key == "authorizer.zookeeper.url") {
    return not_served(holder, key, "Regent reads ACLs only from the cluster's own ZooKeeper");
  }
  if ((key == "zookeeper.ssl.crl.enable" || key == "zookeeper.ssl.ocsp.enable") &&
      config::parse_bool(value) == true) {
    return not_served(holder, key + "=true", "Regent checks no revocation");
  }
  return {};
}

std::vector<Error> unserved(std::string_view holder, const ConfigMap& config,
                            const std::vector<Endpoint>& listeners) {
  std::vector<Error> found;
  if (!is_secured(config, listeners)) {
    return found;
  }
  for (const auto& [key, value] : config) {
    if (Error error = unserved_setting(holder, key, config::trim(value))) {
      found.push_back(std::move(error));
    }
  }
  bool has_scram = false;
  for (const Endpoint& listener : listeners) {
    for (const std::string& name : mechanisms(config, listener)) {
      has_scram = has_scram || name.starts_with("SCRAM");
      if (!is_served_mechanism(name)) {
        found.push_back(not_served(
            holder,
            fmt::format("{}{} in the sasl.enabled.mechanisms of listener {}", name,
                        name == "GSSAPI" ? " (Kerberos, the default)" : "", listener.listener),
            "Regent serves only PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512"));
      }
    }
  }
  for (const char* key : {"delegation.token.secret.key", "delegation.token.master.key"}) {
    if (has_scram && !config::value_of(config, key).empty()) {
      found.push_back(not_served(holder, key, "Regent takes no delegation token for a login"));
    }
  }
  return found;
}

std::vector<Error> laxities(const ConfigMap& own, const BrokerInfo& broker,
                            const ConfigMap& theirs) {
  std::vector<Error> found;
  const auto lacks = [&](std::string_view what, std::string_view harm) {
    found.push_back(failure(ErrorCode::InvalidConfig,
                            "broker {} has {}, and Regent has not, so it would {}; give Regent the "
                            "brokers' security settings",
                            broker.id, what, harm));
  };
  if (has_authorizer(theirs) && !has_authorizer(own)) {
    lacks(authorizer_key, "let requests past that authorizer");
  }
  for (const char* key : {"super.users", "allow.everyone.if.no.acl.found"}) {
    if (has_authorizer(theirs) && theirs.contains(key) && !own.contains(key)) {
      lacks(key, "judge requests otherwise");
    }
  }
  if (is_on(theirs, "zookeeper.set.acl") && !is_on(own, "zookeeper.set.acl")) {
    lacks("zookeeper.set.acl=true", "leave its znodes open to all");
  }
  for (const Endpoint& listener : broker.endpoints) {
    const auto rules = [&](const ConfigMap& config) {
      return ListenerSettings(config, listener.listener)
          .find("ssl.principal.mapping.rules")
          .value_or("DEFAULT");
    };
    // Regent has no such listener, or is refused for its protocol.
    if (protocol_of(own, listener.listener) != listener.security_protocol) {
      continue;
    }
    if (client_auth(theirs, listener) == ClientAuth::Required &&
        client_auth(own, listener) != ClientAuth::Required) {
      lacks(fmt::format("ssl.client.auth=required on listener {}", listener.listener),
            "admit clients without a certificate");
    }
    if (has_authorizer(theirs) && !uses_sasl(listener) && uses_tls(listener) &&
        rules(theirs) != rules(own)) {
      lacks(fmt::format("ssl.principal.mapping.rules={} on listener {}", rules(theirs),
                        listener.listener),
            "take clients for other principals");
    }
  }
  return found;
}

} // namespace regent::security
