// What users write: JAAS files, stores, mapping rules, and the settings that Regent refuses.
#include "messages/security/obstacles.hpp"
#include "runtime/node.hpp"
#include "runtime/security/stores.hpp"
#include "tests/support/authority.hpp"
#include "tests/support/secure_caller.hpp"

#include <absl/strings/str_replace.h>
#include <catch2/catch.hpp>

namespace regent::test {
namespace {

using Catch::Contains;

/// As editors and other systems save a text.
std::vector<std::string> resavings(const std::string& text) {
  return {text, "\xEF\xBB\xBF" + text, absl::StrReplaceAll(text, {{"\n", "\r\n"}}),
          absl::StrReplaceAll(text, {{"\n", " \t\n"}}), text.substr(0, text.size() - 1)};
}

std::string objection_to(const std::string& protocol, const ConfigMap& settings) {
  const std::vector<Endpoint> listeners{{"IN", loopback, 9092, protocol}};
  return check_node_setup({.zookeeper = "127.0.0.1:2181",
                           .id = BrokerId(900),
                           .listeners = {listeners, listeners},
                           .settings = settings,
                           .log = std::make_shared<spdlog::logger>("silent")})
      .message;
}

} // namespace

TEST_CASE("a JAAS file is read as Java reads it, however it was saved") {
  const std::string text = "// The brokers' own\n"
                           "KafkaServer {\n"
                           "  a.PlainLoginModule REQUIRED /* two\n lines */ username=admin\n"
                           "  password = \"a \\\"b\\\\ //c;\\101\" 'user_x@y'='z';\n"
                           "  b.Other optional;\n"
                           "};\n"
                           "Client { };\n";
  const security::JaasFile expected{
      {"KafkaServer",
       {{"a.PlainLoginModule",
         {{"username", "admin"}, {"password", "a \"b\\ //c;A"}, {"user_x@y", "z"}}},
        {"b.Other"}}},
      {"Client", {}}};
  for (const std::string& saved : resavings(text)) {
    CHECK(*security::parse_jaas_file(saved) == expected);
  }
}

TEST_CASE("a fault in a JAAS file is named by its line, and nothing is quoted") {
  const auto [text, words] = GENERATE(table<std::string, std::string>({
      {"A {\n M required password=\"hush\"\n};", "line 3: expected an option, or ';'"},
      {"A {\n M required password=\"hush;\n};", "line 2: expected a closing quote"},
      {"A { M hush; };", "required, requisite"},
      {"A { M required password=hush; }", "expected ';'"},
      {"A {}; A {};", "only once"},
      {"/* hush", "the end of a comment"},
      {std::string("\xFF\xFE"
                   "A\0",
                   4),
       "UTF-16"},
  }));
  CHECK_THAT(security::parse_jaas_file(text).error().message, Contains(words) && !Contains("hush"));
}

TEST_CASE("stores are PEM or PKCS#12, and any other gets the command that converts it") {
  const Authority authority;
  const IssuedKeys keys = authority.issue("node");
  const std::string pem = read_file(keys.pem);
  auto texts = resavings(pem);
  texts.push_back(absl::StrReplaceAll(pem, {{"\n", ""}}));
  texts.push_back(read_file(keys.pkcs12));
  texts.push_back(output_of({"openssl", "pkcs8", "-topk8", "-in", keys.pem, "-passout",
                             fmt::format("pass:{}", store_password)}) +
                  pem.substr(pem.find("-----BEGIN CERT")));
  for (const std::string& text : texts) {
    const auto store = security::parse_store(text, store_password);
    REQUIRE(store);
    CHECK(X509_check_private_key(store->certificates.at(0).get(), store->key.get()) == 1);
  }
  const auto fault = [](const std::string& text) {
    return security::parse_store(text, "wrong").error().message;
  };
  CHECK_THAT(fault(texts.back()), Contains("password"));
  CHECK_THAT(fault(read_file(keys.pkcs12)), Contains("password"));
  CHECK_THAT(fault("\xFE\xED\xFE\xED...."), Contains("keytool -importkeystore"));
  CHECK_THAT(fault(pem.substr(0, pem.size() - 40)), Contains("cut short"));
  CHECK_THAT(fault(""), Contains("neither PEM nor PKCS#12"));
}

TEST_CASE("a mapping rule that cannot tell in time lets nobody in") {
  const auto rules = *security::MappingRules::parse("RULE:^(a+)+[b-c]$/x/, DEFAULT");
  CHECK(rules.name_for("aab") == "x");
  CHECK(rules.name_for("other") == "other");
  CHECK_FALSE(rules.name_for(std::string(60, 'a') + "!b"));
  for (const char* text : {"RULE:(/x/", "RULE:a/b", "RULE:a/b/X", "default"}) {
    CHECK_FALSE(security::MappingRules::parse(text));
  }
}

TEST_CASE("a node that its peers would not let in is refused before it starts") {
  const Authority authority;
  const ConfigMap tls = authority.showing(authority.issue("regent"));
  const ConfigMap judged{{"authorizer.class.name", acl_authorizer},
                         {"ssl.client.auth", "required"}};
  CHECK(objection_to("SSL", tls).empty());
  CHECK(
      objection_to("SSL", merged(merged(tls, judged), {{"super.users", "User:a; User:CN=regent"}}))
          .empty());

  const auto refused = [&](const std::string& protocol, const ConfigMap& settings,
                           const std::string& words) {
    CHECK_THAT(objection_to(protocol, merged(settings, tls)), Contains(words) && !Contains("hush"));
  };
  refused("SSL", judged, "Regent is User:CN=regent, and super.users");
  refused("SSL", {{"ssl.keystore.location", ""}}, "needs ssl.keystore.location");
  refused("SSL", {{"listener.name.in.ssl.keystore.location", "/absent"}}, "No such file");
  refused("SSL", {{"ssl.keystore.location", "/dev/zero"}}, "larger than 4 MiB");
  refused("SSL", {{"ssl.keystore.password", "hush-wrong"}}, "password given");
  refused("SSL", {{"ssl.keystore.location", authority.certificate()}}, "no private key");
  refused("SSL", {{"ssl.client.auth", "required"}, {"ssl.truststore.location", ""}},
          "to say whose");
  refused("SSL", {{"ssl.enabled.protocols", "TLSv1.1"}}, "neither TLSv1.2 nor TLSv1.3");
  refused("SSL", authority.showing(authority.issue("old", {.days = -1})), "has expired");
  refused("SSL", authority.showing(authority.issue("far", {.hosts = "DNS:far"})),
          "not for 127.0.0.1");
  refused("SASL_SSL", {}, "GSSAPI (Kerberos, the default)");
  refused("SASL_SSL", {{"sasl.enabled.mechanisms", "PLAIN,OAUTHBEARER"}}, "OAUTHBEARER");
  refused("SASL_SSL", {{"sasl.enabled.mechanisms", "PLAIN"}}, "PLAIN has no user");
  refused("SASL_SSL", {{"sasl.enabled.mechanisms", "SCRAM-SHA-256"}}, "and not GSSAPI");
  refused("SASL_SSL",
          {{"sasl.enabled.mechanisms", "SCRAM-SHA-256"},
           {"sasl.mechanism.inter.broker.protocol", "SCRAM-SHA-256"}},
          "listener.name.in.scram-sha-256.sasl.jaas.config");
  refused("PLAINTEXT", {{"authorizer.class.name", "some.Authorizer"}}, "Java plug-in");
  refused("PLAINTEXT", {{"zookeeper.set.acl", "true"}}, "the brokers' identity");
}

TEST_CASE("Regent is never laxer than a broker, and names what it does not serve") {
  const BrokerInfo broker{.id = BrokerId(1), .endpoints = {{"SSL", "k", 1, "SSL"}}};
  const ConfigMap theirs{{"authorizer.class.name", acl_authorizer},
                         {"super.users", security::hidden_value},
                         {"allow.everyone.if.no.acl.found", security::hidden_value},
                         {"zookeeper.set.acl", "true"},
                         {"listener.name.ssl.ssl.client.auth", "required"},
                         {"ssl.principal.mapping.rules", "RULE:CN=(.*)/$1/"}};
  CHECK(security::laxities(theirs, broker, theirs).empty());
  for (const auto& [key, value] : theirs) {
    ConfigMap own = theirs;
    own.erase(key);
    const auto found = security::laxities(own, broker, theirs);
    REQUIRE(found.size() == 1);
    CHECK_THAT(found[0].message, Contains(key.substr(key.size() - 10)));
  }

  const std::vector<Endpoint> scram{{"A", "k", 1, "SASL_SSL"}};
  const ConfigMap served{{"sasl.enabled.mechanisms", "SCRAM-SHA-512"}};
  CHECK(security::unserved("it", served, scram).empty());
  for (const char* key : {"delegation.token.secret.key", "authorizer.zookeeper.url",
                          "principal.builder.class", "listener.name.a.sasl.login.class"}) {
    const auto found = security::unserved("it", merged({{key, "x"}}, served), scram);
    REQUIRE(found.size() == 1);
    CHECK_THAT(found[0].message, Contains(key));
  }
}

} // namespace regent::test
