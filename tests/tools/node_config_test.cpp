#include "tools/config/node_config.hpp"

#include "messages/settings.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/temp_dir.hpp"

#include <catch2/catch.hpp>

namespace regent::tools {
namespace {

constexpr const char* brokers_file = R"(# A broker's own.
broker.id=1
listeners=INSIDE://:9092,CONTROL://:9093
advertised.listeners=INSIDE://kafka1:9092,CONTROL://kafka1:9093
listener.security.protocol.map=INSIDE:PLAINTEXT,CONTROL:plaintext,SSL:SSL
inter.broker.listener.name=inside
control.plane.listener.name=CONTROL
zookeeper.connect : zk1:2181,\
    zk2:2181/kafka
log.dirs=/var/lib/kafka
zookeeper.max.in.flight.requests=20
controlled.shutdown.max.retries=5
authorizer.class.name=
num.partitions=many
num.partitions=6
)";

/// `more` begins on line 16.
ConfigSources beside_broker(const std::string& more = {}) {
  return {.id = BrokerId(900),
          .listeners = "INSIDE://regent:1,CONTROL://regent:2",
          .file = ConfigFile{"server.properties", brokers_file + more}};
}

std::string faults_of(const ConfigSources& sources) {
  const auto resolved = resolve_node_config(sources);
  return resolved ? "" : resolved.error().message;
}

NodeConfig sound_config(const ConfigSources& sources) {
  REQUIRE(faults_of(sources).empty());
  return *resolve_node_config(sources);
}

} // namespace

TEST_CASE("a broker's file serves, and its addresses never become Regent's beside --listeners") {
  const auto node = sound_config(beside_broker("unclean.leader.election.enable = TRUE  \r\n"));
  CHECK(node.zookeeper == "zk1:2181,zk2:2181/kafka");
  const std::vector<Endpoint> own{{"INSIDE", "regent", 1}, {"CONTROL", "regent", 2}};
  CHECK(node.listeners.bound == own);
  CHECK(node.listeners.advertised == own);
  CHECK(resolve_settings(node.settings, {}) == Settings{.control_listener = "CONTROL",
                                                        .unclean_leader_election_enable = true,
                                                        .num_partitions = 6});
}

TEST_CASE("flags come before --set, and --set before the file") {
  auto sources = beside_broker("default.replication.factor=bad");
  sources.zookeeper = "flag:1";
  sources.assignments = {"num.partitions=7", "default.replication.factor = 2",
                         "zookeeper.connect=set:1", "advertised.listeners=INSIDE://outside:3"};
  const auto node = sound_config(sources);
  CHECK(node.zookeeper == "flag:1");
  CHECK(node.settings.at("num.partitions") == "7");
  CHECK(node.settings.at("default.replication.factor") == "2");
  CHECK(node.listeners.advertised.at(0).host == "outside");
  CHECK(node.listeners.advertised.at(1).host == "regent");
}

TEST_CASE("without --listeners the file's are bound and advertised, unless it is a broker's") {
  auto sources = beside_broker();
  sources.listeners.clear();
  for (const char* mark : {"broker.id", "log.dirs"}) {
    CHECK_THAT(faults_of(sources), Catch::StartsWith("server.properties:3: listeners") &&
                                       Catch::Contains("--listeners"));
    sources.file->text.insert(sources.file->text.find(mark), "#");
  }
  const auto listeners = sound_config(sources).listeners;
  CHECK(listeners.bound.at(1) == Endpoint{"CONTROL", "0.0.0.0", 9093});
  CHECK(listeners.advertised.at(1) == Endpoint{"CONTROL", "kafka1", 9093});

  sources.file->text += "advertised.listeners=INSIDE://0.0.0.0:1";
  CHECK_THAT(faults_of(sources), Catch::StartsWith("server.properties:16: advertised.listeners") &&
                                     Catch::Contains("wildcard"));
}

TEST_CASE("a bad value, or one that rules the cluster out, is named with its file and line") {
  const auto [line, cause] = GENERATE(table<std::string, std::string>({
      {"num.partitions=3 # three", "whole number"},
      {"delete.topic.enable=yes", "true or false"},
      {"zookeeper.connect=zk:port", "port"},
      {"inter.broker.protocol.version=2.5", "from 2.6"},
      {"control.plane.listener.name=OTHER", "not among Regent's listeners"},
      {"log.dirs=C:\\users", "four hex digits"},
      {"broker.id=900", "is a broker's id"},
      {"process.roles=broker", "KRaft"},
      {"zookeeper.metadata.migration.enable=TRUE", "KRaft migration"},
      {"zookeeper.metadata.migration.enable=1", "true or false"},
      {"authorizer.class.name=some.Authorizer", "Java plug-in"},
      {"create.topic.policy.class.name=some.Policy", "without that policy"},
      {"zookeeper.set.acl=yes", "true or false"},
      {"zookeeper.ssl.ocsp.enable=true", "revocation"},
      {"security.inter.broker.protocol=TLS", "SASL_SSL"},
      {"listener.name.inside.plain.sasl.server.callback.handler.class=a.B", "Java plug-in"},
      {"listener.name.inside.ssl.client.auth=true", "REQUIRED"},
      {"ssl.key.password=${file:/etc/secrets:key}", "config provider"},
      {"listener.security.protocol.map=INSIDE", "NAME:PROTOCOL"},
  }));
  CAPTURE(line);
  CHECK_THAT(faults_of(beside_broker(line + "\nzookeeper.ssl.client.enable=true")),
             Catch::StartsWith("server.properties:16") &&
                 Catch::Contains(line.substr(0, line.find('='))) && Catch::Contains(cause));
}

TEST_CASE("a broker's security settings become Regent's, and no fault quotes a secret") {
  const auto node = sound_config(beside_broker("listener.security.protocol.map=INSIDE:SASL_SSL\n"
                                               "listener.name.inside.ssl.key.password=hush \r\n"));
  CHECK(node.listeners.advertised.at(0).security_protocol == "SASL_SSL");
  CHECK(node.listeners.bound.at(1).security_protocol == "PLAINTEXT");
  CHECK(node.settings.at("listener.name.inside.ssl.key.password") == "hush");

  auto sources = beside_broker(
      "sasl.jaas.config=a.Module required password=\"hush\" hush;\nzookeeper.set.acl=true");
  sources.assignments = {"ssl.key.password:hush", "ssl.key.pasword=hush"};
  CHECK_THAT(faults_of(sources), Catch::Contains("sasl.jaas.config is malformed") &&
                                     Catch::Contains("KEY=VALUE") &&
                                     Catch::Contains("nearest known one is ssl.key.password") &&
                                     !Catch::Contains("hush"));
}

TEST_CASE("a plain cluster's file may have security settings that Regent could not take") {
  const auto node = sound_config(beside_broker("ssl.key.password=${file:/etc/secrets:key}\n"
                                               "ssl.keystore.type=BCFKS\n"
                                               "principal.builder.class=some.Builder"));
  CHECK_FALSE(node.settings.contains("ssl.key.password"));
}

TEST_CASE("all faults are told at once, in printable words") {
  auto sources = beside_broker("num.partitions=\\u001b[2J1\nprocess.roles=broker");
  sources.assignments = {"auto.leader.rebalance.enabled=true"};
  CHECK_THAT(faults_of(sources),
             Catch::Contains("[2J1") && !Catch::Contains("\x1b") &&
                 Catch::Contains("server.properties:17") &&
                 Catch::Contains("nearest known one is auto.leader.rebalance.enable"));
  CHECK_THAT(faults_of({}), Catch::Contains("--zookeeper is required") &&
                                Catch::Contains("--listeners is required"));
}

TEST_CASE("ids are reserved only where brokers generate them") {
  const std::string key = "reserved.broker.max.id";
  CHECK(sound_config(beside_broker(key + "=5")).settings.contains(key));
  CHECK_FALSE(sound_config(beside_broker(key + "=5\nbroker.id.generation.enable=false"))
                  .settings.contains(key));
}

TEST_CASE("a file that cannot be read is named with the cause") {
  const test::TempDir folder;
  CHECK_THAT(read_config_file(folder / "absent").error().message,
             Catch::Contains("absent: No such file"));
  CHECK_THAT(read_config_file(folder.path()).error().message, Catch::Contains("Is a directory"));
  test::write_file(folder / "huge", std::string(5'000'000, '#'));
  CHECK_THAT(read_config_file(folder / "huge").error().message, Catch::Contains("larger than"));
}

TEST_CASE("the packaged properties are sound") {
  const auto file = read_config_file(test::source_dir() / "packaging/regent.properties");
  REQUIRE(file);
  CHECK_THAT(sound_config({.listeners = "PLAINTEXT://regent:1", .file = *file}).zookeeper,
             Catch::EndsWith("/kafka"));
}

} // namespace regent::tools
