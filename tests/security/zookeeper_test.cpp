// The daemon on a ZooKeeper that asks who is calling, with the ACLs and credentials kept there.
#include "messages/wire/schemas/cluster.hpp"
#include "messages/wire/schemas/topics.hpp"
#include "messages/wire/schemas/zookeeper.hpp"
#include "messages/znodes/codecs.hpp"
#include "runtime/store/zookeeper_tunnel.hpp"
#include "tests/network/peers.hpp"
#include "tests/support/regent_process.hpp"
#include "tests/support/secure_caller.hpp"
#include "tests/support/secured_zookeeper.hpp"
#include "tests/support/znode_client.hpp"
#include "tools/visitor.hpp"

#include <catch2/catch.hpp>

namespace regent::test {
namespace {

using Catch::Contains;
using store::Op;
using store::Status;

constexpr const char* scram_512 = "SCRAM-SHA-512";

struct Guarded {
  [[nodiscard]] tools::Visitor visitor(const ConfigMap& as) {
    return *tools::Visitor::connect(system, zookeeper.address(), patience, nullptr,
                                    security_of(as));
  }

  [[nodiscard]] CommandLine config_flags(const ConfigMap& more) const {
    write_file(folder / "regent.properties", properties_of(merged(more, identity)));
    return {"--config", folder / "regent.properties"};
  }

  void start(const std::string& address, const ConfigMap& more) {
    regent.emplace(
        address, 900, "PLAINTEXT://" + loopback_address(port),
        joined(config_flags(more), {"--log-level", "debug", "--http", fmt::format(":{}", http)}));
  }

  void require_active() {
    REQUIRE(eventually([&] { return regent->logged("elected controller") || !regent->running(); }));
    INFO(regent->log());
    REQUIRE(regent->running());
  }

  /// With SCRAM for clients, and the super user admin.
  void start_judging() {
    start(zookeeper.address(),
          {{"listener.security.protocol.map", "PLAINTEXT:SASL_PLAINTEXT"},
           {"sasl.enabled.mechanisms", "PLAIN,SCRAM-SHA-512"},
           {"sasl.mechanism.inter.broker.protocol", "PLAIN"},
           {"listener.name.plaintext.plain.sasl.jaas.config",
            login_module("PLAIN", "admin", "hush", R"(user_admin="hush" user_ann="hush")")},
           {"authorizer.class.name", acl_authorizer},
           {"super.users", "User:admin"},
           {"allow.everyone.if.no.acl.found", "true"},
           {"delete.topic.enable", "true"}});
    require_active();
  }

  [[nodiscard]] SecureCaller caller(const std::string& mechanism, const std::string& user,
                                    const std::string& password = "hush") const {
    return {port, "SASL_PLAINTEXT", logging_in(mechanism, user, password)};
  }

  Authority authority;
  SecuredZooKeeper zookeeper{authority};
  TempDir folder{"guarded"};
  ConfigMap identity{{security::jaas_file_key, zookeeper.jaas_file()},
                     {"zookeeper.set.acl", "true"}};
  std::uint16_t port = free_port();
  std::uint16_t http = free_port();
  caf::actor_system_config config;
  caf::actor_system system{config};
  std::optional<RegentProcess> regent;
};

wire::AlterUserScramCredentialsRequest::Upsertion password_for(const std::string& user,
                                                               const std::string& password) {
  return {user, 2, 4096, "salt", security::salt_password(scram_512, password, "salt", 4096)};
}

} // namespace

TEST_CASE_METHOD(Guarded, "over TLS and SASL, Regent's znodes are the brokers' and nobody else's") {
  start(zookeeper.tls_address() + "/kafka",
        SecuredZooKeeper::over_tls(authority, authority.issue("regent")));
  require_active();

  const auto brokers = visitor(identity);
  for (const ConfigMap& as :
       {ConfigMap(), ConfigMap{{security::jaas_file_key, zookeeper.jaas_file("stranger")}}}) {
    const auto stranger = visitor(as);
    const auto reads = [&](const std::string& path) {
      return stranger.read({{{store::Read::Kind::Data, "/kafka" + path}}}).nodes.at(0).status;
    };
    for (const std::string path :
         {"/regent", "/regent/ids", "/brokers/topics", "/controller_epoch"}) {
      CHECK(reads(path) == Status::Ok);
      CHECK(stranger.write({{Op::create("/kafka" + path + "/x")}}).status == Status::Rejected);
      CHECK(brokers.write({{Op::check_absent("/kafka" + path + "/x")}}).status == Status::Ok);
    }
    CHECK(reads("/config/users") == Status::Rejected);
    CHECK(reads("/config/brokers") == Status::Rejected);
    CHECK(stranger.write({{Op::check_absent("/kafka/consumers/x")}}).status == Status::Ok);
  }

  INFO("The session outlasts its connection, and logs in again");
  zookeeper.server().restart();
  REQUIRE(eventually([&] { return regent->logged("Connected to ZooKeeper again"); }));
  CHECK(regent->terminate() == 0);
  CHECK_FALSE(ZnodeClient(zookeeper.address()).exists("/kafka/controller"));
  CHECK_THAT(regent->log(), !Contains("hush") && !Contains("forbid"));
}

TEST_CASE_METHOD(Guarded, "a login to ZooKeeper that fails says why, and changes nothing") {
  const auto before = ZnodeClient(zookeeper.address()).snapshot();
  const Authority other;
  std::string words;
  SECTION("a wrong password") {
    start(zookeeper.address(),
          {{security::jaas_file_key, zookeeper.jaas_file("kafka", "hush-no")}});
    words = "the login as kafka has failed";
  }
  SECTION("a server of another authority") {
    start(zookeeper.tls_address(), SecuredZooKeeper::over_tls(other, authority.issue("regent")));
    words = "the peer's certificate is refused";
  }
  CHECK(eventually([&] { return regent->logged(words); }));
  CHECK_THAT(regent->log(), !Contains("hush"));
  CHECK(ZnodeClient(zookeeper.address()).snapshot() == before);
}

TEST_CASE_METHOD(Guarded, "the tunnel lends Regent's identity to no other process") {
  const store::ZooKeeperTunnel tunnel(*parse_zookeeper_address(zookeeper.address()),
                                      security_of(identity)->zookeeper().passport);
  const auto is_admitted = [&](const std::string& password) {
    const Peer peer(tunnel.entrances().servers.at(0).port);
    peer.send(*wire::encode(wire::zookeeper::ConnectRequest{0, 0, 4000, 0, password}, 0));
    return peer.receive().has_value();
  };
  CHECK_FALSE(is_admitted(std::string(16, '\0')));
  CHECK_FALSE(is_admitted(""));
  CHECK(is_admitted(tunnel.password()));
  CHECK_FALSE(is_admitted(std::string(16, '\0')));
}

TEST_CASE_METHOD(Guarded, "a /regent that a stranger may write is refused by check and by run") {
  REQUIRE(visitor(identity)
              .write({{Op::create("/brokers"), Op::create("/brokers/ids"),
                       Op::create("/brokers/topics")}})
              .status == Status::Ok);
  ZnodeClient(zookeeper.address()).create("/regent");
  const Outcome checked =
      run(joined({regent_program(), "check", "--zookeeper", zookeeper.address(), "--id", "900",
                  "--listeners", "PLAINTEXT://" + loopback_address(port)},
                 config_flags({})));
  CHECK(checked.status == 1);
  CHECK_THAT(checked.output, Contains("world:anyone may write /regent"));

  start(zookeeper.address(), {});
  REQUIRE(eventually([&] { return regent->logged("world:anyone may write /regent"); }));
  CHECK_FALSE(ZnodeClient(zookeeper.address()).exists("/controller"));
  ZnodeClient(zookeeper.address()).remove("/regent");
  require_active();
}

TEST_CASE_METHOD(Guarded, "SCRAM passwords are set, changed and removed while Regent runs") {
  using Request = wire::AlterUserScramCredentialsRequest;
  start_judging();
  const std::string user = "a=b,c d*/\xC3\xA9";
  const std::string path = "/config/users/a%3Db%2Cc%20d%2A%2F%C3%A9";
  const auto brokers = visitor(identity);
  REQUIRE(brokers.write({{Op::create(path, znodes::encode_config({{"producer_byte_rate", "5"}}))}})
              .status == Status::Ok);
  const auto alter = [admin = std::make_shared<SecureCaller>(port, "SASL_PLAINTEXT",
                                                             logging_in("PLAIN", "admin", "hush"))](
                         const Request& request) {
    return admin->ask<wire::AlterUserScramCredentialsResponse>(request)->results.at(0).error;
  };
  const auto refusal = [&](const std::string& password) {
    return caller(scram_512, user, password).refusal();
  };

  CHECK(alter({{}, {password_for(user, "hush-1")}}) == ErrorCode::None);
  CHECK(eventually([&] { return refusal("hush-1").empty(); }));
  CHECK_THAT(refusal("hush-2"), Contains("SASL_AUTHENTICATION_FAILED"));
  CHECK(alter({{}, {password_for(user, "hush-2")}}) == ErrorCode::None);
  CHECK(eventually([&] { return refusal("hush-2").empty(); }));
  CHECK_THAT(refusal("hush-1"), Contains("SASL_AUTHENTICATION_FAILED"));

  CHECK(alter({{{user, 1}}}) == ErrorCode::ResourceNotFound);
  CHECK(alter({{{user, 2}}, {password_for(user, "x")}}) == ErrorCode::DuplicateResource);
  CHECK(alter({{}, {password_for("", "x")}}) == ErrorCode::UnacceptableCredential);
  CHECK(alter({{}, {{user, 2, 16'385}}}) == ErrorCode::UnacceptableCredential);
  CHECK(refusal("hush-2").empty());

  CHECK(alter({{{user, 2}}}) == ErrorCode::None);
  CHECK(eventually([&] { return !refusal("hush-2").empty(); }));
  CHECK_THAT(refusal("hush-2"), Contains("SASL_AUTHENTICATION_FAILED"));
  CHECK(brokers.read({{{store::Read::Kind::Data, path}}}).nodes.at(0).data ==
        znodes::encode_config({{"producer_byte_rate", "5"}}));

  CHECK_THAT(regent->log(), !Contains("hush") && !Contains("stored_key") &&
                                Contains("Serving HTTP on " + loopback_address(http)));
  CHECK_THAT(output_of({regent_program(), "status", "--json", "--http", loopback_address(http)}),
             Contains("900") && !Contains("hush"));
}

TEST_CASE_METHOD(Guarded, "ACLs are followed, and one that cannot be read lets nobody in") {
  start_judging();
  const auto brokers = visitor(identity);
  const std::string id_text = "AAAAAAAAAAAAAAAAAAAAAQ";
  REQUIRE(brokers
              .write({{Op::create("/brokers/topics/orders",
                                  R"({"version":3,"partitions":{"0":[1]},"topic_id":")" + id_text +
                                      "\"}"),
                       Op::create("/kafka-acl"), Op::create("/kafka-acl/Topic"),
                       Op::create("/kafka-acl-changes")}})
              .status == Status::Ok);
  const std::string path = "/kafka-acl/Topic/orders";
  const auto store_acl = [&](const std::string& data) {
    std::ignore = brokers.write({{Op::remove(path)}});
    REQUIRE(brokers.write({{Op::create(path, data)}}).status == Status::Ok);
    REQUIRE(
        brokers.write({{Op::create_sequential("/kafka-acl-changes/acl_changes_", "TOPIC:orders")}})
            .status == Status::Ok);
  };
  const auto allowing = [](const std::string& operation) {
    return R"({"version":1,"acls":[{"principal":"User:ann","permissionType":"Allow","host":"*",)"
           R"("operation":")" +
           operation + "\"}]}";
  };
  const SecureCaller ann = caller("PLAIN", "ann");
  const auto comes_to_grow = [&](bool expected) {
    return eventually([&] {
      const auto response = ann.ask<wire::CreatePartitionsResponse>(
          wire::CreatePartitionsRequest{{{"orders", 2}}, {}, true});
      return response &&
             expected == (response->topics.at(0).error != ErrorCode::TopicAuthorizationFailed);
    });
  };
  const auto deletion = [&](const std::string& id) {
    return ann
        .ask<wire::DeleteTopicsResponse>(
            wire::DeleteTopicsRequest{{{{}, parse_topic_id(id).value()}}})
        ->topics.at(0);
  };

  CHECK(comes_to_grow(true));
  store_acl(R"({"version":1,"acls":[)");
  CHECK(comes_to_grow(false));
  CHECK(regent->logged(path + " cannot be read or is malformed"));
  REQUIRE(eventually([&] { return deletion(id_text).error != ErrorCode::UnknownTopicId; }));
  CHECK(deletion(id_text).error == ErrorCode::TopicAuthorizationFailed);
  CHECK_FALSE(deletion(id_text).name);
  CHECK(deletion("AAAAAAAAAAAAAAAAAAAAAg").error == ErrorCode::UnknownTopicId);

  store_acl(allowing("Alter"));
  CHECK(comes_to_grow(true));
  CHECK(deletion(id_text).error == ErrorCode::TopicAuthorizationFailed);
  CHECK(deletion(id_text).name == "orders");
  CHECK(regent->logged("Denied Delete on Topic orders to User:ann from 127.0.0.1"));
  CHECK(ZnodeClient(zookeeper.address()).children("/admin/delete_topics").empty());

  store_acl(allowing("Delete"));
  CHECK(comes_to_grow(false));
  CHECK(deletion(id_text).error != ErrorCode::TopicAuthorizationFailed);
  CHECK(regent->logged("marked for deletion"));
}

} // namespace regent::test
