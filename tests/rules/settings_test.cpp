#include "messages/settings.hpp"

#include <catch2/catch.hpp>

namespace regent {

using namespace std::chrono_literals;

TEST_CASE("protocol versions are read in each of Kafka's forms") {
  for (const auto* text : {"3.7", "3.7.1", "3.7-IV4", " 3.7-IV0\t"}) {
    CHECK(*parse_protocol_version(text) == ProtocolVersion{3, 7});
  }
  CHECK(to_string(*parse_protocol_version("0.10.2-IV0")) == "0.10");
  for (const auto* text : {"", "3", "3.10", "2.9", "3.7-IV5", "3.7-IV", "3.7x", "4.0", "3.7.",
                           "3.7..", "3.7-IV0.", "0.10.2."}) {
    CAPTURE(text);
    CHECK_FALSE(parse_protocol_version(text));
  }
}

TEST_CASE("given settings take effect, in Kafka's spellings") {
  const ConfigMap given{{"inter.broker.protocol.version", "2.6"},
                        {"delete.topic.enable", " False "},
                        {"unclean.leader.election.enable", "TRUE"},
                        {"auto.leader.rebalance.enable", "false"},
                        {"leader.imbalance.check.interval.seconds", "7"},
                        {"leader.imbalance.per.broker.percentage", "0"},
                        {"num.partitions", " +12 "},
                        {"default.replication.factor", "3"},
                        {"delegation.token.expiry.check.interval.ms", "50"},
                        {"watch.partition.state", "true"},
                        {"controller.socket.timeout.ms", "1000"},
                        {"request.timeout.ms", "2000"},
                        {"zookeeper.session.timeout.ms", "3000"},
                        {"zookeeper.set.acl", "false"},
                        {"inter.broker.listener.name", "internal"},
                        {"advertised.listeners", "INTERNAL://a:1"},
                        {"broker.rack", " east"}};
  for (const auto& [key, value] : given) {
    CHECK(check_setting(key, value).message.empty());
  }
  CHECK(resolve_settings(given, {}) == Settings{.protocol = ProtocolVersion{2, 6},
                                                .control_listener = "INTERNAL",
                                                .delete_topic_enable = false,
                                                .unclean_leader_election_enable = true,
                                                .auto_leader_rebalance_enable = false,
                                                .leader_imbalance_check_interval = 7s,
                                                .leader_imbalance_per_broker_percentage = 0,
                                                .num_partitions = 12,
                                                .default_replication_factor = 3,
                                                .delegation_token_expiry_check_interval = 50ms,
                                                .watch_partition_state = true,
                                                .controller_socket_timeout = 1s,
                                                .request_timeout = 2s,
                                                .zookeeper_session_timeout = 3s,
                                                .advertised_listeners = "INTERNAL://a:1",
                                                .rack = "east"});
  CHECK(resolve_settings({}, {}) == Settings{});
}

TEST_CASE("a refused setting is named with the reason") {
  const auto [key, value, reason] = GENERATE(table<std::string, std::string, std::string>({
      {"num.partition", "1", "nearest known one is num.partitions"},
      {"num.partitions", "0", "from 1 to 2147483647"},
      {"num.partitions", "2147483648", "from 1 to 2147483647"},
      {"num.partitions", "1.5", "whole number"},
      {"delete.topic.enable", "yes", "true or false"},
      {"inter.broker.protocol.version", "2.5", "from 2.6 to 3.9"},
      {"inter.broker.protocol.version", "4.0", "from 2.6 to 3.9"},
      {"security.inter.broker.protocol", "TLS", "one of PLAINTEXT"},
      {"control.plane.listener.name", " ", "name of a listener"},
      {"zookeeper.set.acl", "yes", "true or false"},
      {"controlled.shutdown.max.retries", "3", "set it on the brokers"},
  }));
  const auto error = check_setting(key, value);
  CHECK(error.code == ErrorCode::InvalidConfig);
  CHECK_THAT(error.message, Catch::Contains(key) && Catch::Contains(reason));
}

TEST_CASE("where brokers differ the cautious value wins, unless one is given") {
  const ConfigMap bold{
      {"inter.broker.protocol.version", "3.9-IV0"}, {"delete.topic.enable", "true"},
      {"unclean.leader.election.enable", "true"},   {"num.partitions", "4"},
      {"zookeeper.session.timeout.ms", "1"},        {"broker.rack", "east"}};
  const ConfigMap wary{{"inter.broker.protocol.version", "2.8"},
                       {"delete.topic.enable", "false"},
                       {"unclean.leader.election.enable", "false"},
                       {"num.partitions", "2"}};
  for (const auto& brokers : {std::vector{bold, wary}, std::vector{wary, bold}}) {
    CHECK(resolve_settings({}, brokers) == Settings{.protocol = ProtocolVersion{2, 8},
                                                    .delete_topic_enable = false,
                                                    .num_partitions = brokers[0] == bold ? 4 : 2,
                                                    .broker_config = brokers[0]});
    CHECK(resolve_settings({{"delete.topic.enable", "true"}}, brokers).delete_topic_enable);
  }
  CHECK(resolve_settings({}, {bold}).unclean_leader_election_enable);
}

TEST_CASE("the control plane's listener comes before the inter-broker one") {
  ConfigMap broker{{"security.inter.broker.protocol", "PLAINTEXT"},
                   {"control.plane.listener.name", ""}};
  CHECK(resolve_settings({}, {broker}).control_listener == "PLAINTEXT");
  broker["inter.broker.listener.name"] = "internal";
  CHECK(resolve_settings({}, {broker}).control_listener == "INTERNAL");
  broker["control.plane.listener.name"] = "control";
  CHECK(resolve_settings({}, {broker}).control_listener == "CONTROL");
}

TEST_CASE("an interval that means never fits a clock") {
  const auto settings =
      resolve_settings({{"leader.imbalance.check.interval.seconds", "9223372036854775807"}}, {});
  CHECK(settings.leader_imbalance_check_interval == std::chrono::years{100});
}

} // namespace regent
