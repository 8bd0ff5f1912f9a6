// One controller, Kafka's or Regent, with recording brokers on a chroot of their own.
#pragma once

#include "tests/support/controller_caller.hpp"
#include "tests/support/process.hpp"
#include "tests/support/recording_brokers.hpp"
#include "tests/support/znode_batches.hpp"
#include "tests/support/znode_client.hpp"

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace regent::test {

enum class ControllerKind : std::uint8_t { Kafka, Regent };

[[nodiscard]] std::string to_string(ControllerKind kind);

struct ControllerOptions {
  ControllerKind kind = ControllerKind::Regent;
  /// For Kafka: more options for `java`, and the level of its log.
  CommandLine jvm;
  std::string log_level = "INFO";
  std::chrono::milliseconds session_timeout = patience;
  /// Its zookeeper.connect, if it is to take another way than the test does.
  std::string zookeeper;
  /// Kafka's controller tells its own broker all that it tells the others, and that broker's work
  /// would slow it. With this, those requests too are only acknowledged.
  bool spare_host_broker = false;
  /// Where they go. RecordedCluster sets it.
  std::optional<std::uint16_t> sink_port;
  /// For Regent: the settings with which it and the brokers speak TLS, and more of its own.
  ConfigMap tls;
  ConfigMap settings;
};

/// `regent run`, or a Kafka broker that is to be given no partitions. Neither balances leaders.
class ControllerProcess : private TempDir {
public:
  ControllerProcess(const ControllerOptions& options, const std::string& zookeeper, BrokerId id);

  [[nodiscard]] BrokerId id() const { return id_; }
  [[nodiscard]] std::uint16_t port() const { return port_; }
  [[nodiscard]] Process& process() { return process_; }

private:
  BrokerId id_;
  std::uint16_t port_ = free_port();
  Process process_;
};

/// The one partition of this topic carries the barrier. Its two brokers must keep running.
inline constexpr const char* barrier_topic = "barrier";

class RecordedCluster {
public:
  /// Returns once the controller is active. The first two of `brokers` are the barrier's.
  RecordedCluster(ControllerOptions options, const std::string& server, const std::string& chroot,
                  const BrokerList& brokers);

  [[nodiscard]] ControllerKind kind() const { return options_.kind; }
  [[nodiscard]] ZnodeClient& znodes() { return znodes_; }
  [[nodiscard]] ZnodeBatches& batches() { return batches_; }
  [[nodiscard]] RecordingBrokers& brokers() { return brokers_; }
  [[nodiscard]] ControllerProcess& controller() { return *controller_; }
  [[nodiscard]] ControllerCaller& caller() { return caller_; }

  /// Another process of the same kind, which stands for election when the role is free.
  [[nodiscard]] std::unique_ptr<ControllerProcess> launch(BrokerId id);
  /// Makes `next` the one that is called, and returns the one that was.
  std::unique_ptr<ControllerProcess> replace_controller(std::unique_ptr<ControllerProcess> next);
  /// Removes /controller, and returns once it has been won again.
  void force_election();

  /// Returns once the controller has handled all that was in its queue. It does so by changing the
  /// barrier's ISR, which also makes the controller wait for ZooKeeper, and so for its watches.
  void pass_queue();
  /// The same, and waits until every broker has heard of that change, and so of all before it.
  void pass_channels();
  /// Passes the channels until that has brought no other request several times in a row.
  void settle();

private:
  [[nodiscard]] bool change_barrier();

  ControllerOptions options_;
  std::string zookeeper_;
  BrokerList barrier_brokers_;
  PartitionEpoch barrier_epoch_;
  TopicId barrier_id_;
  ZnodeClient znodes_{zookeeper_};
  ZnodeBatches batches_{zookeeper_};
  RecordingBrokers brokers_{batches_, barrier_topic, options_.tls};
  std::unique_ptr<ControllerProcess> controller_;
  ControllerCaller caller_{0};
};

/// The id of a RecordedCluster's first controller.
inline constexpr BrokerId first_controller{1000};

} // namespace regent::test
