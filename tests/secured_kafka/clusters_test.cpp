// Regent takes secured clusters of unmodified brokers over, runs them, and hands them back.
#include "tests/kafka/governed_cluster.hpp"
#include "tests/support/secure_caller.hpp"
#include "tests/support/secured_zookeeper.hpp"

#include <catch2/catch.hpp>

namespace regent::test {
namespace {

using Catch::Contains;

constexpr const char* topic_tool = "org.apache.kafka.tools.TopicCommand";
constexpr const char* config_tool = "kafka.admin.ConfigCommand";
constexpr const char* acl_tool = "kafka.admin.AclCommand";

/// One of Kafka's tools with a client's settings. It is told only of Regent.
Outcome use_tool(GovernedCluster& cluster, const ConfigMap& client, const std::string& tool,
                 const CommandLine& arguments, const std::string& input = {}) {
  const TempDir folder("tool");
  write_file(folder / "client.properties", properties_of(client));
  const bool is_producer = tool.ends_with("Producer");
  std::string flag = tool.ends_with("ElectionCommand") ? "--admin.config" : "--command-config";
  flag = is_producer ? "--producer.config" : flag;
  return run(joined(joined(kafka_jvm(folder, "WARN"),
                           {tool, "--bootstrap-server", cluster.regent_address(), flag,
                            folder / "client.properties"}),
                    arguments),
             input, 3 * patience);
}

std::string succeeded(const Outcome& outcome) {
  INFO(outcome.output << outcome.errors);
  REQUIRE(outcome.status == 0);
  return outcome.output;
}

/// `regent COMMAND`, with the settings of a broker.
Outcome command(GovernedCluster& cluster, const CommandLine& access, const CommandLine& words) {
  return run(joined(joined({regent_program()}, words),
                    joined({"--zookeeper", cluster.zookeeper()}, access)),
             {}, 3 * patience);
}

/// All that a secured cluster must do as any other does. `meanwhile` is what is special to it.
void govern(GovernedCluster& cluster, const CommandLine& access, const ConfigMap& java,
            const ConfigMap& librdkafka, const std::function<void()>& meanwhile) {
  Load inherited(cluster.bootstrap(), "inherited");
  inherited.require_progress(default_partitions);
  CHECK_THAT(
      succeeded(command(cluster, access,
                        {"check", "--id", "100", "--listeners", ListenerPorts().listeners()})),
      Contains("Regent can take this cluster over"));
  cluster.take_over(access);
  const int epoch = cluster.znodes().controller_epoch();

  INFO("Kafka's tools and librdkafka, which move on when Regent gives them no producer id");
  CHECK_THAT(succeeded(use_tool(cluster, java, topic_tool, {"--create", "--topic", "made"})),
             Contains("Created topic made"));
  Load made(cluster.regent_address(), "made");
  succeeded(use_tool(cluster, java, "kafka.tools.ConsoleProducer", {"--topic", "typed", "--sync"},
                     "a\nb\n"));
  CHECK(consume_as_group(cluster.regent_address(), "typed", "readers") == Lines{"a", "b"});
  CommandLine admin{"/usr/bin/python3", source_dir() / "tests/kafka/admin_client.py",
                    cluster.regent_address(), "by-librdkafka", "readers"};
  succeeded(run(joined(admin, lines_of(properties_of(librdkafka)))));
  meanwhile();
  CHECK_THAT(succeeded(command(cluster, access, {"what-if", "--lose", "2"})), Contains("Safe"));

  INFO("Broker 2 is killed under the producers, and comes back");
  const auto require_service = [&] {
    cluster.require_healthy();
    inherited.require_progress(default_partitions);
    made.require_progress(default_partitions);
  };
  require_service();
  cluster.kill(2);
  require_service();
  cluster.start(2);
  require_service();
  CHECK_THAT(succeeded(use_tool(cluster, java, "org.apache.kafka.tools.LeaderElectionCommand",
                                {"--election-type", "PREFERRED", "--all-topic-partitions"})),
             Contains("Successfully completed leader election"));
  succeeded(command(cluster, access,
                    {"balance", "--topic", "typed", "--replication-factor", "2", "--execute",
                     "--throttle", "50000000"}));
  succeeded(command(cluster, access, {"forget-broker", "9"}));
  cluster.stop_cleanly(3);
  inherited.require_progress(default_partitions);
  cluster.start(3);
  CHECK(cluster.znodes().controller_epoch() == epoch);

  INFO("The cluster is handed back, and Kafka's own controller works with Regent's znodes");
  CHECK_THAT(succeeded(command(cluster, access, {"hand-back"})), !Contains("cannot be asked"));
  CHECK(cluster.regent().wait() == 0);
  CHECK(cluster.znodes().controller().value() < regent_id);
  require_service();
  admin.at(2) = cluster.address(1);
  succeeded(run(joined(admin, lines_of(properties_of(librdkafka)))));
  cluster.stop_cleanly(cluster.znodes().controller() == 1 ? 2 : 1);
  require_service();

  inherited.require_nothing_lost(cluster.bootstrap());
  made.require_nothing_lost(cluster.bootstrap());
  cluster.check_no_replica_on_regent();
  CHECK_THAT(cluster.regent().log(), !Contains("hush") && !Contains(" error   "));
}

} // namespace

TEST_CASE("Regent takes over, runs and hands back a cluster with mutual TLS", "[.slow]") {
  if (!kafka_available()) {
    return;
  }
  const Authority authority;
  const IssuedKeys client = authority.issue("client");
  const ConfigMap librdkafka{{"security.protocol", "SSL"},
                             {"ssl.ca.location", authority.certificate()},
                             {"ssl.key.location", client.pem},
                             {"ssl.certificate.location", client.pem}};
  const KcatSettings kcat_settings(librdkafka);
  const ConfigMap settings =
      merged(authority.showing(authority.issue("broker")),
             {{"listener.security.protocol.map", "INTERNAL:SSL,EXTERNAL:SSL"},
              {"ssl.client.auth", "required"}});
  GovernedCluster cluster({.overrides = {settings.begin(), settings.end()}});
  const CommandLine access{"--config", cluster.config_file(1), "--set",
                           "ssl.keystore.location=" + authority.issue("regent").pem.native()};

  INFO("With another authority's certificate, Regent leaves the cluster alone");
  const Authority other;
  const auto before = cluster.znodes().get("/controller_epoch");
  {
    RegentProcess stranger(
        cluster.zookeeper(), regent_id, ListenerPorts().listeners(),
        joined(access, {"--take-over", "--set", "inter.broker.protocol.version=3.9", "--set",
                        "ssl.keystore.location=" + other.issue("regent").pem.native()}));
    REQUIRE(eventually([&] {
      return stranger.logged("only once a broker has let it in") &&
             stranger.logged("Cannot get in");
    }));
  }
  CHECK(cluster.znodes().get("/controller_epoch") == before);

  govern(cluster, access, merged(authority.showing(client), {{"security.protocol", "SSL"}}),
         librdkafka, [&] {
           CHECK_FALSE(SecureCaller(cluster.regent_ports().external, "SSL", authority.trusting())
                           .refusal()
                           .empty());
         });
}

TEST_CASE("Regent does the same with SASL_SSL, SCRAM, an authorizer and ACLs in ZooKeeper") {
  if (!kafka_available()) {
    return;
  }
  const Authority authority;
  SecuredZooKeeper zookeeper(authority, {.tick = std::chrono::milliseconds(500)});
  const std::string jaas =
      "java.security.auth.login.config=" +
      zookeeper.jaas_file("kafka", zookeeper_password,
                          "KafkaServer { " + login_module("SCRAM", "kafka", "hush-kafka") + " };");
  const ConfigMap librdkafka{{"security.protocol", "SASL_SSL"},
                             {"ssl.ca.location", authority.certificate()},
                             {"sasl.mechanism", "SCRAM-SHA-256"},
                             {"sasl.username", "kafka"},
                             {"sasl.password", "hush-kafka"}};
  const KcatSettings kcat_settings(librdkafka);
  const ConfigMap settings =
      merged(authority.showing(authority.issue("broker")),
             {{"listener.security.protocol.map", "INTERNAL:SASL_SSL,EXTERNAL:SASL_SSL"},
              {"sasl.enabled.mechanisms", "SCRAM-SHA-256,SCRAM-SHA-512"},
              {"sasl.mechanism.inter.broker.protocol", "SCRAM-SHA-512"},
              {"connections.max.reauth.ms", "20000"},
              {"authorizer.class.name", acl_authorizer},
              {"super.users", "User:kafka"},
              {"zookeeper.set.acl", "true"}});
  const auto first_password = [&](const std::string& connect) {
    const TempDir folder("first-password");
    output_of(joined(kafka_jvm(folder, "WARN"),
                     {"-D" + jaas, config_tool, "--zookeeper", connect, "--alter", "--entity-type",
                      "users", "--entity-name", "kafka", "--add-config",
                      "SCRAM-SHA-256=[password=hush-kafka],SCRAM-SHA-512=[password=hush-kafka]"}));
  };
  GovernedCluster cluster({.overrides = {settings.begin(), settings.end()},
                           .jvm = {"-D" + jaas},
                           .zookeeper_servers = zookeeper.address(),
                           .prepare = first_password});
  const auto as = [&](const std::string& user) {
    return merged(merged(authority.trusting(), {{"security.protocol", "SASL_SSL"}}),
                  logging_in("SCRAM-SHA-512", user, "hush-" + user));
  };

  govern(cluster, {"--config", cluster.config_file(1), "--set", jaas}, as("kafka"), librdkafka,
         [&] {
           INFO("A user is made through Regent, is given one prefix, and is removed");
           const CommandLine alter_ann{"--alter", "--entity-type", "users", "--entity-name", "ann"};
           succeeded(
               use_tool(cluster, as("kafka"), config_tool,
                        joined(alter_ann, {"--add-config", "SCRAM-SHA-512=[password=hush-ann]"})));
           succeeded(use_tool(cluster, as("kafka"), acl_tool,
                              {"--add", "--allow-principal", "User:ann", "--operation", "Create",
                               "--topic", "ann-", "--resource-pattern-type", "prefixed"}));
           succeeded(use_tool(cluster, as("ann"), topic_tool, {"--create", "--topic", "ann-1"}));
           const Outcome denied =
               use_tool(cluster, as("ann"), topic_tool, {"--create", "--topic", "bob"});
           CHECK_THAT(denied.output + denied.errors, Contains("TopicAuthorizationException"));

           const auto refusals = [&] {
             return std::ranges::count_if(
                 std::array{cluster.regent_ports().external, cluster.ports(1).external},
                 [&](auto port) {
                   return !SecureCaller(port, "SASL_SSL", as("ann")).refusal().empty();
                 });
           };
           CHECK(refusals() == 0);
           succeeded(use_tool(cluster, as("kafka"), config_tool,
                              joined(alter_ann, {"--delete-config", "SCRAM-SHA-512"})));
           CHECK(eventually([&] { return refusals() == 2; }));

           CHECK_THROWS(cluster.znodes().set("/brokers/topics/made/partitions/0/state", "{}"));
           CHECK_THROWS(cluster.znodes().get("/config/users/ann"));
         });
}

TEST_CASE("a running cluster turns TLS on under Regent, broker by broker", "[.slow]") {
  if (!kafka_available()) {
    return;
  }
  const Authority authority;
  const ConfigMap tls = merged(
      authority.showing(authority.issue("node")),
      {{"ssl.client.auth", "required"},
       {"listener.security.protocol.map", "INTERNAL:PLAINTEXT,EXTERNAL:PLAINTEXT,SECURE:SSL"}});
  GovernedCluster cluster;
  cluster.take_over();
  Load load(cluster.bootstrap(), "orders");
  const auto roll = [&](const std::function<void(int)>& change) {
    const int epoch = cluster.znodes().controller_epoch();
    for (const int id : cluster.running()) {
      cluster.stop_cleanly(id);
      change(id);
      cluster.start(id);
      cluster.require_healthy();
      load.require_progress(default_partitions);
    }
    CHECK(cluster.znodes().controller_epoch() == epoch);
  };
  std::map<int, std::string> secure;
  for (const int id : {1, 2, 3, regent_id + 1}) {
    secure[id] = ",SECURE://" + loopback_address(free_port());
  }
  const auto add_listener = [&](int id) {
    cluster.set("listeners", cluster.ports(id).listeners() + secure.at(id));
  };

  INFO("Each broker gains a listener that Regent lacks");
  for (const auto& [key, value] : tls) {
    cluster.set(key, value);
  }
  roll(add_listener);
  CHECK(cluster.regent().logged("clients on the others cannot reach the controller"));

  INFO("A Regent that has it takes the role, and the brokers turn to it one by one");
  RegentProcess next(
      cluster.zookeeper(), regent_id + 1, ListenerPorts().listeners() + secure.at(regent_id + 1),
      {"--config", cluster.config_file(3), "--set", "inter.broker.listener.name=SECURE"});
  REQUIRE(eventually([&] { return next.logged("warm"); }));
  CHECK(cluster.regent().terminate() == 0);
  cluster.require_seen("the next Regent",
                       [](const SeenCluster& seen) { return seen.controller == regent_id + 1; });
  cluster.set("inter.broker.listener.name", "SECURE");
  roll(add_listener);
  load.require_nothing_lost(cluster.bootstrap());
}

} // namespace regent::test
