#include "actors/controller/rules/preflight.hpp"

#include <catch2/catch.hpp>

namespace regent {
namespace {

using Catch::Contains;

ControllerSetup controller_at(std::vector<Endpoint> endpoints) {
  return {.id = BrokerId(100), .endpoints = std::move(endpoints), .local_hosts = {"this-host"}};
}

std::string objection(std::vector<Endpoint> ours, std::vector<Endpoint> theirs) {
  return check_registration(controller_at(std::move(ours)),
                            {.id = BrokerId(1), .endpoints = std::move(theirs)})
      .message;
}

} // namespace

TEST_CASE("a controller that no broker could use is refused") {
  CHECK_FALSE(check_self(controller_at({})));
  CHECK_FALSE(check_self(controller_at({{"A", "::1", 1}, {"B", "host", 2}})));
  for (const auto* host : {"", "0.0.0.0", "::", "[::]", "0:0:0:0:0:0:0:0", "::ffff:0.0.0.0"}) {
    CHECK_THAT(check_self(controller_at({{"A", host, 1}})).message, Contains("wildcard"));
  }
  CHECK_THAT(check_self(controller_at({{"A", "h", 0}})).message, Contains("port 0"));
  CHECK_FALSE(check_self(controller_at({{"A", "h", 1, "SSL"}})));
  CHECK_THAT(check_self(controller_at({{"A", "h", 1}, {"a", "h", 2}})).message, Contains("twice"));
  CHECK_THAT(check_self({.id = BrokerId(-1)}).message, Contains("negative"));
  CHECK_THAT(check_self({.id = BrokerId(6), .settings = {{"reserved.broker.max.id", "5"}}}).message,
             Contains("at most 5"));
}

TEST_CASE("a broker's id, listener names and security are held against the controller's") {
  CHECK(objection({}, {}).empty());
  CHECK(objection({{"a", "r", 1}, {"B", "r", 2}}, {{"b", "k", 1}, {"A", "k", 2}}).empty());
  CHECK_THAT(check_registration(controller_at({}), {.id = BrokerId(100)}).message,
             Contains("id 100 is in use"));
  CHECK_THAT(objection({{"A", "r", 1}}, {{"A", "k", 1}, {"B", "k", 2}}),
             Contains("[A, B], but Regent's are [A]"));
  CHECK_THAT(objection({}, {{"A", "k", 1}}), Contains("listener names"));
  CHECK_THAT(objection({{"A", "r", 1}}, {{"A", "k", 1, "SASL_PLAINTEXT"}}),
             Contains("SASL_PLAINTEXT"));
  CHECK(objection({{"A", "r", 1, "SSL"}, {"B", "r", 2}}, {{"A", "k", 1, "SSL"}}).empty());
}

TEST_CASE("a controller that serves bears with a new listener, unless brokers call it there") {
  const ControllerSetup self = controller_at({{"A", "r", 1}});
  const BrokerInfo broker{.id = BrokerId(1), .endpoints = {{"A", "k", 1}, {"B", "k", 2, "SSL"}}};
  CHECK_FALSE(check_newcomer(self, broker));
  CHECK_FALSE(check_broker_config(self, broker, {{"inter.broker.listener.name", "A"}}));
  CHECK_THAT(check_broker_config(self, broker, {{"inter.broker.listener.name", "B"}}).message,
             Contains("on listener B, which Regent lacks"));
  CHECK(check_newcomer(self, {.id = BrokerId(1), .endpoints = {{"B", "k", 2}}}));
  CHECK(check_newcomer(self, {.id = BrokerId(1), .endpoints = {{"A", "k", 1, "SSL"}}}));
}

TEST_CASE("an address must be the controller's own, and within the brokers' reach") {
  CHECK_THAT(objection({{"A", "Kafka", 1}}, {{"A", "kafka", 1}}), Contains("address of broker 1"));
  CHECK_THAT(objection({{"A", "localhost", 1}}, {{"A", "127.0.0.1", 1}}),
             Contains("address of broker 1"));
  for (const auto* loopback : {"localhost", "127.0.0.2", "::1"}) {
    CHECK_THAT(objection({{"A", loopback, 1}}, {{"A", "other-host", 2}}), Contains("loopback"));
    CHECK(objection({{"A", loopback, 1}}, {{"A", "This-Host", 2}}).empty());
    CHECK(objection({{"A", loopback, 1}}, {{"A", "127.0.0.1", 2}}).empty());
  }
  CHECK(objection({{"A", "127.example.com", 1}}, {{"A", "other-host", 2}}).empty());
}

TEST_CASE("a cluster that cannot be served safely is refused by its setting") {
  const ConfigMap plain{{"authorizer.class.name", ""},
                        {"zookeeper.metadata.migration.enable", "false"},
                        {"zookeeper.set.acl", "false"},
                        {"inter.broker.protocol.version", "2.6-IV0"}};
  CHECK_FALSE(check_broker_config(controller_at({}), {.id = BrokerId(1)}, plain));
  CHECK_FALSE(check_broker_config(controller_at({}), {.id = BrokerId(1)}, {}));
  for (const auto& [key, value] : ConfigMap{{"authorizer.class.name", "some.Authorizer"},
                                            {"create.topic.policy.class.name", "some.Policy"},
                                            {"zookeeper.metadata.migration.enable", "TRUE"},
                                            {"zookeeper.set.acl", "true"},
                                            {"inter.broker.protocol.version", "2.5"}}) {
    auto config = plain;
    config[key] = value;
    CHECK_THAT(check_broker_config(controller_at({}), {.id = BrokerId(1)}, config).message,
               Contains("broker 1 has " + key));
  }
}

} // namespace regent
