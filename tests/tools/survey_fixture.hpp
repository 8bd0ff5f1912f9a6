#pragma once

#include "messages/znodes/codecs.hpp"
#include "messages/znodes/paths.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/recorded_cluster.hpp"
#include "tests/support/zookeeper_server.hpp"
#include "tests/tools/views.hpp"

#include <catch2/catch.hpp>

namespace regent::test {

using Catch::Contains;

inline std::string own_listener() {
  return "PLAINTEXT://" + loopback_address(free_port());
}

/// Three brokers on the chroot /kafka, with broker 3 as their controller.
struct SurveyFixture {
  SurveyFixture() {
    root.create("/kafka/brokers/ids");
    for (const BrokerId id : broker_ids({1, 2, 3})) {
      brokers.start(id);
    }
    znodes.become_controller(znodes::encode_controller({BrokerId(3)}, {}));
  }

  /// The first of the ISR leads.
  void store_topic(const std::string& name, const std::vector<int>& replicas,
                   const std::vector<int>& isr, const ConfigMap& settings = {}) {
    znodes.create(paths::topic_config(name), znodes::encode_config(settings));
    znodes.create(paths::topic(name),
                  znodes::encode_topic({{}, {{PartitionId(0), {broker_ids(replicas)}}}}));
    znodes.create(paths::partition_state({name, PartitionId(0)}),
                  znodes::encode_state({.leader = BrokerId(isr.front()),
                                        .leader_epoch = LeaderEpoch(0),
                                        .isr = broker_ids(isr)}));
  }

  /// Recording brokers do not tell theirs.
  void set_default_min_isr() {
    znodes.create(paths::default_broker_config,
                  znodes::encode_config({{"min.insync.replicas", "1"}}));
  }

  [[nodiscard]] Leadership stored_state(const std::string& topic) const {
    return *znodes::decode_state(*znodes.get(paths::partition_state({topic, PartitionId(0)})), {});
  }

  /// Runs a command that must leave every znode as it was.
  [[nodiscard]] Outcome look(const CommandLine& command) const {
    const auto before = root.snapshot();
    Outcome outcome = run(joined({regent_program()}, command));
    CHECK(root.snapshot() == before);
    return outcome;
  }

  void expect(const CommandLine& command, int status, const std::string& words) const {
    const Outcome outcome = look(command);
    CAPTURE(command, outcome.output, outcome.errors);
    CHECK(outcome.status == status);
    CHECK_THAT(status == 2 ? outcome.errors : outcome.output, Contains(words));
  }

  ZooKeeperServer server;
  std::string address = server.address() + "/kafka";
  ZnodeClient root{server.address()};
  ZnodeClient znodes{address};
  ZnodeBatches batches{address};
  RecordingBrokers brokers{batches, "none"};
};

} // namespace regent::test
