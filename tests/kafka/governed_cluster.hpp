#pragma once

#include "tests/kafka/clients.hpp"
#include "tests/support/kafka_cluster.hpp"
#include "tests/support/regent_process.hpp"

#include <functional>
#include <optional>
#include <string>

namespace regent::test {

inline constexpr int regent_id = 100;
/// Of an auto-created topic.
inline constexpr int default_partitions = 6;

/// Real brokers, and the Regent that takes them over.
class GovernedCluster : public KafkaCluster {
public:
  using KafkaCluster::KafkaCluster;

  /// Starts `regent run --take-over`, and requires that every broker comes to name it.
  void take_over(const CommandLine& more = {});
  [[nodiscard]] RegentProcess& regent() { return regent_.value(); }
  [[nodiscard]] const ListenerPorts& regent_ports() const { return regent_ports_; }
  [[nodiscard]] std::string regent_address() const { return regent_ports_.for_clients(); }

  /// Requires that the metadata of each running broker comes to satisfy the condition.
  void require_seen(const std::string& what,
                    const std::function<bool(const SeenCluster&)>& condition) const;
  /// Requires that every partition comes to have a running leader, and just its running replicas in
  /// sync.
  void require_healthy() const;

  /// Stops a broker, and requires that it handed its partitions over at the first attempt.
  void stop_cleanly(int id);

  /// In ZooKeeper, where the brokers put it when they auto-create a topic.
  void check_no_replica_on_regent();
  /// By any broker, or by Regent.
  void check_no_errors_logged();

private:
  ListenerPorts regent_ports_;
  std::optional<RegentProcess> regent_;
};

} // namespace regent::test
