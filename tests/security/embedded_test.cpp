// An embedded cluster over mutual TLS, as its members and as strangers find it.
#include "messages/wire/schemas/configs.hpp"
#include "messages/wire/schemas/regent.hpp"
#include "runtime/shards/tcp_lines.hpp"
#include "tests/embed/values.hpp"
#include "tests/support/secure_caller.hpp"
#include "tests/support/secured_zookeeper.hpp"
#include "tests/support/znode_client.hpp"

#include <regent/regent.hpp>

#include <future>

namespace regent::test {
struct Greeting {
  using Response = std::string;
  std::string name;
  friend auto inspect(auto& f, Greeting& x) { return regent::compat::fields(f, x.name); }
};
} // namespace regent::test
REGENT_ROUTED_MESSAGE(regent::test::Greeting)

namespace regent::test {
namespace {

OwnerActorWith<Greeting>::behavior_type greeter(BrokerId /*node*/) {
  return {[](const Lead&) {}, [](StopShard) { return Done{}; },
          [](const Greeting& greeting) { return "hello " + greeting.name; }};
}

Shards greeters() {
  return shards("greetings", [](auto& actors, const ShardContext& place) {
    return actors.spawn(greeter, place.node);
  });
}

/// Whether the node's port for shards answers a caller with these settings.
bool takes_letters(BrokerInfo node, const std::string& protocol, const ConfigMap& settings) {
  node.endpoints.front().security_protocol = protocol;
  const auto reactor = std::make_shared<network::Reactor>([](std::string_view) {});
  std::promise<bool> answered;
  std::once_flag once;
  const auto tell = [&](bool outcome) {
    std::call_once(once, [&] { answered.set_value(outcome); });
  };
  const shard::Line line = shard::tcp_dialer(reactor, security_of(settings))(
      node, {[&](const shard::Letters&) { tell(true); }, [&](const std::string&) { tell(false); }});
  line({{.kind = shard::Letter::Kind::Probe, .shard = {"greetings", PartitionId(0)}}});
  const bool outcome = answered.get_future().get();
  reactor->stop();
  return outcome;
}

} // namespace

TEST_CASE("without the authority's certificate nobody manages a cluster, or instructs a node") {
  const Authority ours;
  const Authority theirs;
  SecuredZooKeeper zookeeper(ours);
  const IssuedKeys keys = ours.issue("member");
  const ConfigMap member = ours.showing(keys);
  const ConfigMap judged{{"authorizer.class.name", acl_authorizer},
                         {"super.users", "User:CN=member"}};
  const bool has_authorizer = GENERATE(false, true);
  CAPTURE(has_authorizer);
  caf::actor_system_config config;
  caf::actor_system system(config);
  const EmbeddedCluster cluster(
      system, {.zookeeper = zookeeper.tls_address(),
               .security = merged(merged(member, has_authorizer ? judged : ConfigMap()),
                                  merged(SecuredZooKeeper::over_tls(ours, keys),
                                         {{"zookeeper.set.acl", "true"}}))});
  const auto controller = value_of(cluster.start_controller({BrokerId(100)}));
  const auto node = value_of(cluster.start_node({BrokerId(1), {greeters()}}));
  value_of(cluster.admin().call(EnsureTopic{without_data("greetings", 2), 1, patience}));
  CHECK(value_of(cluster.router("greetings").call("key", Greeting{"you"})) == "hello you");

  const MembershipPtr members = value_of(cluster.admin().describe()).members;
  const BrokerInfo& broker = members->brokers.at(0);
  const auto gets_in = [&](const std::string& protocol, const ConfigMap& settings) {
    const auto state = SecureCaller(members->controller->endpoints.at(0).port, protocol, settings)
                           .ask<wire::ClusterStateResponse>(wire::ClusterStateRequest{});
    const auto told = SecureCaller(broker.endpoints.at(0).port, protocol, settings)
                          .ask<wire::DescribeConfigsResponse>(wire::DescribeConfigsRequest{});
    return std::vector{state && state->error == ErrorCode::None, static_cast<bool>(told),
                       takes_letters(broker, protocol, settings)};
  };
  CHECK(gets_in("SSL", member) == std::vector(3, true));
  CHECK(gets_in("SSL", ours.showing(ours.issue("guest"))) == std::vector(3, !has_authorizer));
  CHECK(gets_in("PLAINTEXT", {}) == std::vector(3, false));
  CHECK(gets_in("SSL", ours.trusting()) == std::vector(3, false));
  CHECK(gets_in("SSL", ours.showing(theirs.issue("member"))) == std::vector(3, false));
  CHECK_THROWS(ZnodeClient(zookeeper.address()).create("/admin/delete_topics/greetings"));
}

TEST_CASE("a fault in a cluster's security settings is the answer to all that is asked of it") {
  const auto [settings, words] = GENERATE(table<ConfigMap, std::string>({
      {{{"ssl.keystore.locaton", "x"}}, "nearest known one is ssl.keystore.location"},
      {{{"ssl.keystore.location", "/absent"}}, "needs ssl.truststore.location"},
      {{{"java.security.auth.login.config", "/absent"}}, "No such file"},
  }));
  caf::actor_system_config config;
  caf::actor_system system(config);
  const EmbeddedCluster cluster(system,
                                {.zookeeper = loopback_address(free_port()), .security = settings});
  CHECK_THAT(cluster.start_controller({BrokerId(100)}).error().message, Catch::Contains(words));
  CHECK_THAT(cluster.start_node({BrokerId(1), {greeters()}}).error().message,
             Catch::Contains(words));
}

} // namespace regent::test
