// Who gets in at a secured listener, and what is relayed for those who do.
#include "messages/owned.hpp"
#include "messages/wire/calls.hpp"
#include "messages/wire/schemas/cluster.hpp"
#include "messages/wire/schemas/discovery.hpp"
#include "messages/wire/schemas/rights.hpp"
#include "messages/wire/schemas/sasl.hpp"
#include "tests/network/peers.hpp"
#include "tests/network/world.hpp"
#include "tests/support/authority.hpp"
#include "tests/support/secure_caller.hpp"

#include <catch2/catch.hpp>

#include <list>

namespace regent::test {
namespace {

using Catch::Contains;
using namespace std::chrono_literals;
using namespace std::string_literals;

/// A server whose clients come to listener B, and which relays over a plain listener A.
struct Doors : NetworkWorld {
  Doors() = default;
  Doors(const Doors&) = delete;
  Doors& operator=(const Doors&) = delete;
  ~Doors() { network.reset(); }

  void open(const std::string& protocol, const ConfigMap& settings, ConnectionLimits limits = {}) {
    security = security_of(settings, std::make_shared<spdlog::logger>("security", sink));
    server = *network->listen({.id = BrokerId(900),
                               .listeners = {{"B", loopback, 0, protocol}},
                               .limits = limits,
                               .security = security,
                               .guarded_relay = "A"});
    port = server->endpoints().at(0).port;
    const auto answering = [](const Error& error) -> CallHandler::behavior_type {
      return {[error](const Call&) { return Reply{error}; }};
    };
    controller = Owned(system.spawn(answering, Error{ErrorCode::NotController, "reached"}));
    server->serve(system, *controller);
  }

  void open_with_passwords(const ConfigMap& more = {}, ConnectionLimits limits = {}) {
    open("SASL_PLAINTEXT",
         merged(more, {{"sasl.enabled.mechanisms", "PLAIN"},
                       {"listener.name.b.plain.sasl.jaas.config",
                        login_module("PLAIN", "ann", "hush", R"(user_ann="hush")")}}),
         limits);
  }

  [[nodiscard]] SecureCaller ann(const std::string& password = "hush") const {
    return {port, "SASL_PLAINTEXT", logging_in("PLAIN", "ann", password)};
  }

  [[nodiscard]] std::string over_tls(const ConfigMap& settings) const {
    return SecureCaller(port, "SSL", settings).refusal();
  }

  [[nodiscard]] bool warned(const std::string& words) const {
    return eventually([&] {
      return std::ranges::any_of(warnings(), [&](const std::string& line) {
        return line.find(words) != std::string::npos;
      });
    });
  }

  security::SecurityPtr security;
  Owned<CallHandler> controller;
  std::optional<Server> server;
  std::uint16_t port = 0;
};

} // namespace

TEST_CASE_METHOD(Doors, "TLS refuses no certificate, an expired one and another authority's") {
  const std::string protocols = GENERATE("TLSv1.2", "TLSv1.3");
  const Authority ours;
  const Authority theirs;
  open("SSL", merged(ours.showing(ours.issue("regent")),
                     {{"ssl.client.auth", "required"},
                      {"ssl.enabled.protocols", protocols},
                      {"ssl.principal.mapping.rules", "RULE:^CN=(ann|old)$/$1/"}}));
  CHECK(over_tls(ours.showing(ours.issue("ann"))).empty());

  CHECK_FALSE(over_tls(ours.trusting()).empty());
  CHECK(warned("peer did not return a certificate"));
  CHECK_FALSE(over_tls(ours.showing(ours.issue("old", {.days = -1}))).empty());
  CHECK(warned("certificate has expired"));
  CHECK_FALSE(over_tls(ours.showing(theirs.issue("ann"))).empty());
  CHECK(warned("unable to get local issuer"));
  CHECK_FALSE(over_tls(ours.showing(ours.issue("bob"))).empty());
  CHECK(warned("no ssl.principal.mapping.rules apply to CN=bob"));
  CHECK_FALSE(SecureCaller(port, "PLAINTEXT", {}).refusal().empty());
}

TEST_CASE_METHOD(Doors, "a server with a wrong name, or of another authority, is not believed") {
  const Authority ours;
  SECTION("a wrong host name") {
    open("SSL", ours.showing(ours.issue("far", {.hosts = "DNS:far.example,IP:127.0.0.2"})));
    CHECK_THAT(over_tls(ours.trusting()), Contains("IP address mismatch"));
    CHECK(
        over_tls(merged(ours.trusting(), {{"ssl.endpoint.identification.algorithm", ""}})).empty());
  }
  SECTION("an expired certificate") {
    open("SSL", ours.showing(ours.issue("old", {.days = -1})));
    CHECK_THAT(over_tls(ours.trusting()), Contains("certificate has expired"));
  }
  SECTION("another authority") {
    open("SSL", ours.showing(ours.issue("regent")));
    CHECK_THAT(over_tls(Authority().trusting()), Contains("certificate is refused"));
    CHECK_THAT(over_tls({}), Contains("certificate is refused"));
  }
}

TEST_CASE_METHOD(Doors, "a registration cannot talk a caller out of TLS") {
  open("PLAINTEXT", {});
  CHECK(SecureCaller(port, "PLAINTEXT", {}).refusal().empty());
  CHECK_THAT(
      SecureCaller(port, "PLAINTEXT", {{"listener.security.protocol.map", "CLIENT:SSL"}}).refusal(),
      Contains("the settings here have it as SSL"));
}

TEST_CASE_METHOD(Doors, "renewed stores are taken up, and damaged ones are not") {
  const Authority first;
  const Authority second;
  const IssuedKeys keys = first.issue("regent");
  open("SSL", first.showing(keys));
  const SecureCaller early(port, "SSL", first.trusting());
  CHECK(early.refusal().empty());

  write_file(keys.pkcs12, "half written");
  CHECK(eventually([&] {
    REQUIRE(over_tls(first.trusting()).empty());
    return !warnings().empty();
  }));
  CHECK(warned("stay in use"));

  write_file(keys.pkcs12, read_file(second.issue("regent").pkcs12));
  CHECK(eventually([&] { return over_tls(second.trusting()).empty(); }));
  CHECK_FALSE(over_tls(first.trusting()).empty());
  CHECK(early.refusal().empty());
}

TEST_CASE_METHOD(Doors, "a wrong password, or a mechanism that is not enabled, is refused") {
  open_with_passwords();
  CHECK(ann().refusal().empty());
  CHECK_THAT(ann("hush-wrong").refusal(), Contains("SASL_AUTHENTICATION_FAILED"));
  CHECK(warned(R"(the password of "ann" is wrong)"));
  CHECK_THAT(
      SecureCaller(port, "SASL_PLAINTEXT", logging_in("SCRAM-SHA-256", "ann", "hush")).refusal(),
      Contains("UNSUPPORTED_SASL_MECHANISM"));
  for (const std::string& line : warnings()) {
    CHECK_THAT(line, !Contains("hush"));
  }
}

TEST_CASE_METHOD(Doors, "before a login nothing is served but ApiVersions and the login itself") {
  open_with_passwords();
  FakeBroker broker(1);
  broker.offer_everything();
  server->set_members(std::make_shared<Membership>(Membership{{broker.info()}}));
  for (int key = 0; key < 30'010; key = key == 100 ? 29'999 : key + 1) {
    CAPTURE(key);
    const auto asked = static_cast<wire::ApiKey>(key);
    if (asked == wire::ApiKey::ApiVersions || asked == wire::ApiKey::SaslHandshake) {
      continue;
    }
    // Zeros are a well-formed body of most requests.
    const wire::Bytes request = opaque_request(asked) + wire::Bytes(64, '\0');
    const Peer at_once(port);
    at_once.send(request);
    CHECK_FALSE(at_once.receive());
    if (asked != wire::ApiKey::SaslAuthenticate) {
      const Peer half_way(port);
      half_way.send(payload_of(wire::SaslHandshakeRequest{"PLAIN"}, 1));
      half_way.send(request);
      CHECK(half_way.receive<wire::SaslHandshakeResponse>(1).error == ErrorCode::None);
      CHECK_FALSE(half_way.receive());
    }
  }
  CHECK(broker.requests().empty());

  INFO("The oldest clients send bare tokens");
  const Peer old(port);
  old.send(payload_of(wire::ApiVersionsRequest{}, 0));
  CHECK(old.receive<wire::ApiVersionsResponse>(0).ranges.size() > 50);
  old.send(payload_of(wire::SaslHandshakeRequest{"PLAIN"}, 0));
  CHECK(old.receive<wire::SaslHandshakeResponse>(0).mechanisms == std::vector{"PLAIN"s});
  old.send("\0ann\0hush"s);
  CHECK(old.receive() == "");
  old.send(opaque_request(wire::ApiKey::ListGroups));
  CHECK(old.receive());
}

TEST_CASE_METHOD(Doors, "handshakes are bounded in size, time and number") {
  SECTION("size") {
    open_with_passwords({}, {.handshake_timeout = 1h});
    const Peer peer(port);
    peer.send_raw(wire::encode_size_prefix(security::max_login_frame_bytes + 1));
    CHECK_FALSE(peer.receive());
  }
  SECTION("time") {
    const Authority ours;
    open("SSL", ours.showing(ours.issue("regent")), {.handshake_timeout = 100ms});
    const Peer peer(port);
    peer.send_raw("\x16\x03\x01");
    CHECK_FALSE(peer.receive());
  }
  SECTION("number") {
    open_with_passwords({}, {.handshakes = 4, .handshake_timeout = 5s});
    const SecureCaller early = ann();
    CHECK(early.refusal().empty());
    std::list<Peer> silent;
    while (silent.size() < 8) {
      silent.emplace_back(port);
    }
    CHECK(ann().refusal().empty());
    CHECK(warned("at the limit of 4 handshakes"));
    CHECK(early.refusal().empty());
  }
}

TEST_CASE_METHOD(Doors, "Regent's own links outlive their logins") {
  open_with_passwords({{"connections.max.reauth.ms", "2000"}});
  const SecureCaller caller = ann();
  CHECK(caller.refusal().empty());
  std::this_thread::sleep_for(2100ms);
  CHECK(caller.refusal().empty());
}

TEST_CASE_METHOD(Doors, "no request is relayed but those that Regent can judge") {
  open_with_passwords();
  FakeBroker broker(1);
  broker.offer_everything();
  server->set_members(std::make_shared<Membership>(Membership{{broker.info()}}));
  const SecureCaller caller = ann();
  std::set<int> relayed;
  for (int key = 0; key < 30'010; key = key == 100 ? 29'999 : key + 1) {
    for (const wire::Version version : std::array<wire::Version, 3>{0, 1, 100}) {
      // Read with either kind of length, one of these holds one empty row or none.
      for (const wire::Bytes& body : {wire::Bytes(64, '\0'), "\0\0\0\1"s + wire::Bytes(64, '\0'),
                                      "\0\1"s + wire::Bytes(64, '\0')}) {
        const wire::Api api{static_cast<wire::ApiKey>(key), "any", wire::always, {1, 0}};
        std::ignore = caller.exchange(api, version, body);
      }
    }
  }
  for (const wire::Bytes& request : broker.requests()) {
    const auto header = *wire::decode_request_header(request);
    relayed.insert(static_cast<int>(header.key));
    CHECK(header.version < 100);
    INFO("Nothing that Regent has not read is passed on");
    CHECK(request.size() < 64);
  }
  CHECK(relayed == std::set{3, 10, 29, 30, 31, 32, 33, 44, 48, 49, 50, 60});
}

TEST_CASE_METHOD(Doors, "until the ACLs are read nobody is served, and Regent's keys need rights") {
  open_with_passwords(
      {{"authorizer.class.name", acl_authorizer}, {"allow.everyone.if.no.acl.found", "true"}});
  const SecureCaller caller = ann();
  CHECK_THAT(caller.refusal(), Contains("closed"));

  const auto outcome = [&](const Call& call) {
    const auto body = caller.exchange(*wire::api_of(call), 0, *wire::encode_call(call, 0));
    return std::get<Error>(wire::decode_reply(call, 0, *body)->response).code;
  };
  const auto allow = [&](security::Operation operation) {
    security->rights()->load({.acls = {{{security::ResourceKind::Cluster, false, "kafka-cluster"},
                                        {{"User:ann", loopback, operation, true}}}}});
  };
  constexpr ErrorCode reached = ErrorCode::NotController;
  constexpr ErrorCode denied = ErrorCode::ClusterAuthorizationFailed;
  for (const Call& call : {Call{DescribeCluster{}}, Call{FetchChanges{}}, Call{ExplainTopic{}}}) {
    allow(security::Operation::ClusterAction);
    CHECK(outcome(call) == denied);
    allow(security::Operation::Describe);
    CHECK(outcome(call) == reached);
  }
  CHECK(outcome({ModuleCall{}}) == denied);
  allow(security::Operation::Alter);
  CHECK(outcome({ModuleCall{}}) == reached);
}

} // namespace regent::test
