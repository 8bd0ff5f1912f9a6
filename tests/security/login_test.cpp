// SASL, frame by frame.
#include "messages/wire/schemas/cluster.hpp"
#include "messages/wire/schemas/sasl.hpp"
#include "runtime/security/login.hpp"
#include "tests/network/peers.hpp"

#include <catch2/catch.hpp>

namespace regent::test {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

struct Logins {
  Logins() {
    const std::string salt = *security::from_base64("W22ZaJ0SNY7soEsUEjb6gQ==");
    const std::string stored = encode_credential(security::scram_credential(
        scram, salt, security::salt_password(scram, "pencil", salt, 4096), 4096));
    policy.accounts.rights->load({.users = {{"user", {{scram, stored}}}}});
  }

  security::Login::Step as(const std::string& user) {
    REQUIRE_FALSE(login.take(payload_of(wire::SaslHandshakeRequest{"PLAIN"}, 1), now).error);
    return login.take(payload_of(wire::SaslAuthenticateRequest{'\0' + user + "\0hush"s}, 2), now);
  }

  bool passes(const wire::Bytes& frame) {
    const auto step = login.take(frame, now);
    return !step.error && !step.reply;
  }

  const std::string scram = "SCRAM-SHA-256";
  security::LoginPolicy policy{
      {{"PLAIN", 1000ms}, {scram, 0ms}},
      {{{"ann", "hush"}, {"bob", "hush"}}, std::make_shared<security::Rights>(ConfigMap())}};
  security::Login login{policy};
  security::Login::Clock::time_point now;
};

} // namespace

TEST_CASE_METHOD(Logins, "both ends of SCRAM say what RFC 7677 has them say") {
  const std::string nonce = "%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
  const security::Account account(scram, "user", "pencil");
  security::SaslClient client(account, "rOprNGfwEbeRWgbNEkqO");
  security::SaslServer server(scram, policy.accounts, nonce);
  const std::string first = client.first();
  CHECK(first == "n,,n=user,r=rOprNGfwEbeRWgbNEkqO");
  const std::string last = (*client.answer(*server.answer(first))).value();
  CHECK_THAT(last, Catch::EndsWith(",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ="));
  CHECK_FALSE(server.user());
  const std::string proof = *server.answer(last);
  CHECK(proof == "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
  CHECK(server.user() == "user");
  CHECK_FALSE(client.answer("v=" + security::to_base64(std::string(32, 'x'))));
  CHECK_FALSE(*client.answer(proof));

  INFO("What was overheard is of no use to another");
  security::SaslServer other(scram, policy.accounts);
  REQUIRE(other.answer(first));
  CHECK_FALSE(other.answer(last));
  CHECK_FALSE(other.user());
}

TEST_CASE_METHOD(Logins, "nobody logs in as another, or by a token") {
  for (const char* first : {"n,a=root,n=user,r=x", "n,,n=user,r=x,tokenauth=true",
                            "n,,n=nobody,r=x", "p=tls-unique,,n=user,r=x", ""}) {
    CHECK_FALSE(security::SaslServer(scram, policy.accounts).answer(first));
  }
  for (const auto& token : {"bob\0ann\0hush"s, "\0ann\0"s, "\0nobody\0"s, "\0ann\0hush\0"s}) {
    CHECK_FALSE(security::SaslServer("PLAIN", policy.accounts).answer(token));
  }
}

TEST_CASE_METHOD(Logins, "ApiVersions is answered once before a login") {
  CHECK(passes(opaque_request(wire::ApiKey::ApiVersions, 0, 99)));
  CHECK(passes(payload_of(wire::ApiVersionsRequest{}, 3)));
  CHECK_FALSE(passes(payload_of(wire::ApiVersionsRequest{}, 3)));
}

TEST_CASE_METHOD(Logins, "a login ends with its lifetime, unless the same user renews it") {
  const wire::Bytes request = opaque_request(wire::ApiKey::Metadata);
  const wire::Bytes reply = as("ann").reply.value().joined();
  CHECK(wire::decode<wire::SaslAuthenticateResponse>(
            *wire::response_body(wire::sasl_authenticate_api, 2, reply), 2)
            ->lifetime_ms == 1000);
  now += 999ms;
  CHECK(passes(request));
  CHECK_FALSE(as("ann").error);
  now += 999ms;
  CHECK(passes(request));
  SECTION("it expires") {
    now += 1ms;
    CHECK_FALSE(passes(request));
  }
  SECTION("another user") {
    CHECK(as("bob").error.code == ErrorCode::SaslAuthenticationFailed);
    CHECK(login.user() == "ann");
  }
  SECTION("another mechanism") {
    CHECK(login.take(payload_of(wire::SaslHandshakeRequest{scram}, 1), now).error);
  }
}

} // namespace regent::test
