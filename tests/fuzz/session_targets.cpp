// What peers say on a connection, beyond the controller's own requests: logins, the requests that
// are judged before they are relayed, and the shards' letters.
#include "messages/wire/codec.hpp"
#include "messages/wire/schemas/discovery.hpp"
#include "messages/wire/schemas/rights.hpp"
#include "messages/wire/schemas/sasl.hpp"
#include "messages/wire/schemas/zookeeper.hpp"
#include "runtime/security/login.hpp"
#include "runtime/shards/letter.hpp"
#include "tests/fuzz/targets.hpp"

namespace regent::fuzz {
namespace {

constexpr const char* scram_256 = "SCRAM-SHA-256";
constexpr std::string_view frame_end = "\n\n\n";

const security::LoginPolicy& login_policy() {
  static const security::LoginPolicy policy = [] {
    const auto rights = std::make_shared<security::Rights>(ConfigMap());
    const auto credential = security::scram_credential(scram_256, "salt", "never told", 4096);
    rights->load({.users = {{"bob", {{scram_256, encode_credential(credential)}}}}});
    return security::LoginPolicy{{{"PLAIN", {}}, {scram_256, {}}}, {{{"ann", "secret"}}, rights}};
  }();
  return policy;
}

/// Gives the frames to a server, and as a server's tokens to a client.
bool feed_login(std::string_view input) {
  static const security::Account account(scram_256, "bob", "wrong");
  const bool has_password = input.find(std::string_view("ann\0secret", 10)) != std::string::npos;
  security::SaslClient client(account, "n");
  std::ignore = client.first();
  bool client_goes_on = true;
  security::Login login(login_policy());
  while (!input.empty()) {
    const std::string_view frame = input.substr(0, input.find(frame_end));
    input.remove_prefix(std::min(frame.size() + frame_end.size(), input.size()));
    if (client_goes_on && frame.starts_with("r=")) {
      client_goes_on = static_cast<bool>(client.answer(frame));
      continue;
    }
    if (client_goes_on && frame.starts_with("v=")) {
      require(!client.answer(frame), "no server proves what it does not know");
      return true;
    }
    const security::Login::Step step = login.take(frame);
    require(!login.user() || (login.user() == "ann" && has_password), "only a password logs in");
    if (step.error) {
      return false;
    }
    require(step.reply || login.user() ||
                wire::decode_request_header(frame)->key == wire::ApiKey::ApiVersions,
            "nothing else is served before a login");
  }
  return true;
}

Inputs login_seeds() {
  const auto frame = [](const auto& message, wire::Version version) {
    const wire::Api& api = message.api;
    return wire::request_payload(api, {api.key, version}, {*wire::encode(message, version)})
               .joined() +
           std::string(frame_end);
  };
  const std::string plain("\0ann\0secret", 11);
  return {frame(wire::SaslHandshakeRequest{"PLAIN"}, 1) +
              frame(wire::SaslAuthenticateRequest{plain}, 2) + frame(wire::MetadataRequest{}, 1),
          frame(wire::SaslHandshakeRequest{"PLAIN"}, 0) + plain,
          frame(wire::SaslHandshakeRequest{scram_256}, 0) + "n,a=bob,n=bob,r=nonce,x=y",
          frame(wire::SaslHandshakeRequest{scram_256}, 1) +
              frame(wire::SaslAuthenticateRequest{"n,,n=bob,r=n"}, 1),
          "r=nonce,s=c2FsdA==,i=4096\n\n\nv=c2FsdA=="};
}

/// What is relayed is written anew, so it must say what was read.
template <class Message>
bool round_trips(std::string_view body, wire::Version version) {
  const auto message = wire::decode<Message>(body, version);
  if (!message) {
    return false;
  }
  const auto written = wire::encode(*message, version);
  const auto again = written ? wire::decode<Message>(*written, version) : written.error();
  require(again && *wire::encode(*again, version) == *written, "a round trip loses nothing");
  return true;
}

/// The first byte chooses the message, and the second its version.
template <class... Messages>
struct MessageSet {
  static bool feed(std::string_view input) {
    constexpr std::array readers{round_trips<Messages>...};
    return input.size() >= 2 && readers.at(static_cast<unsigned char>(input[0]) %
                                           readers.size())(input.substr(2), input[1]);
  }

  static Inputs seeds() {
    Inputs all;
    char kind = 0;
    (add_seeds<Messages>(all, kind++), ...);
    return all;
  }

  template <class Message>
  static void add_seeds(Inputs& all, char kind) {
    for (char version = 0; version <= std::min<int>(Message::api.versions.max, 12); ++version) {
      if (const auto body = wire::encode(Message{}, version)) {
        all.push_back(std::string{kind, version} + *body);
      }
    }
  }
};

using GuardedMessages =
    MessageSet<wire::MetadataRequest, wire::MetadataResponse, wire::DescribeClusterRequest,
               wire::DescribeClusterResponse, wire::FindCoordinatorRequest,
               wire::FindCoordinatorResponse, wire::DescribeAclsRequest, wire::CreateAclsRequest,
               wire::DeleteAclsRequest, wire::DescribeClientQuotasRequest,
               wire::AlterClientQuotasRequest, wire::DescribeUserScramCredentialsRequest,
               wire::SaslHandshakeResponse, wire::SaslAuthenticateResponse,
               wire::zookeeper::ConnectRequest, wire::zookeeper::ConnectResponse,
               wire::zookeeper::SaslResponse>;

std::string frame_of(const shard::Letters& letters) {
  std::string frame;
  for (const shard::Letter& letter : letters) {
    append_to(frame, letter);
  }
  return frame;
}

bool feed_letters(std::string_view frame) {
  const auto letters = shard::decode_letters(frame);
  require(!letters || frame_of(*letters) == frame, "a letter has one form");
  return static_cast<bool>(letters);
}

Inputs letter_seeds() {
  const shard::Letter request{.id = 7, .shard = {"kv", PartitionId(3)}, .type = "Get", .body = "k"};
  return {frame_of({request}),
          frame_of({{.kind = shard::Letter::Kind::Yield, .claim = {9, LeaderEpoch(2)}},
                    request.reply(shard::Letter::Kind::Answer,
                                  Error{ErrorCode::InvalidRequest, "no"})})};
}

} // namespace

Target login_target() {
  return {"login", feed_login, login_seeds};
}

Target guarded_target() {
  return {"guarded", GuardedMessages::feed, GuardedMessages::seeds};
}

Target letter_target() {
  return {"letter", feed_letters, letter_seeds};
}

} // namespace regent::fuzz
