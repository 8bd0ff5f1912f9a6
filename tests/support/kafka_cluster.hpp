// Unmodified Kafka brokers on loopback, from the jars that ./dev test puts in .cache/kafka/SERIES.
// REGENT_KAFKA_DIR names another place for the SERIES folders.
#pragma once

#include "tests/support/znode_client.hpp"
#include "tests/support/zookeeper_server.hpp"

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace regent::test {

inline constexpr const char* newest_kafka = "3.9";
inline constexpr const char* oldest_kafka = "3.0";

/// If not, it says that the test is skipped, and the caller returns. Under CI=true it throws.
[[nodiscard]] bool kafka_available(const std::string& series = newest_kafka);

/// `java` for the newest Kafka, up to the main class. Its log's settings are put in `folder`.
[[nodiscard]] CommandLine kafka_jvm(const TempDir& folder, const std::string& log_level);

/// Runs one of the newest Kafka's tools, named by its class.
[[nodiscard]] Outcome kafka_tool(const std::string& main_class, const CommandLine& arguments);

/// The two listeners of a broker or a Regent: INTERNAL among themselves, EXTERNAL for clients.
struct ListenerPorts {
  std::uint16_t internal = free_port();
  std::uint16_t external = free_port();

  /// As the value of `listeners`.
  [[nodiscard]] std::string listeners() const;
  [[nodiscard]] std::string for_clients() const { return loopback_address(external); }
};

struct KafkaOptions {
  std::string series = newest_kafka;
  /// Numbered from 1, each in a rack of its own.
  int brokers = 3;
  /// Of server.properties.
  std::map<std::string, std::string> overrides;
  /// More options for `java`, and the level of the brokers' logs.
  CommandLine jvm;
  std::string log_level = "INFO";
  /// Of ZooKeeper.
  bool fsync = false;
  /// The servers to use. Where empty, the cluster starts one of its own.
  std::string zookeeper_servers;
  /// Called with zookeeper.connect before the brokers start.
  std::function<void(const std::string&)> prepare;
};

/// Brokers and their ZooKeeper. All are running, and know each other, once it is constructed.
class KafkaCluster {
public:
  explicit KafkaCluster(KafkaOptions options = {});

  /// The value of zookeeper.connect, which has a chroot.
  [[nodiscard]] std::string zookeeper() const { return servers_ + "/kafka"; }
  [[nodiscard]] ZnodeClient& znodes() { return znodes_; }

  [[nodiscard]] std::vector<int> running() const;
  /// For clients: of one broker, and of all.
  [[nodiscard]] std::string address(int id) const { return brokers_.at(id).ports.for_clients(); }
  [[nodiscard]] std::string bootstrap() const;

  [[nodiscard]] const ListenerPorts& ports(int id) const { return brokers_.at(id).ports; }
  /// Its server.properties, as of its latest start.
  [[nodiscard]] std::filesystem::path config_file(int id) const;
  /// For the starts that follow.
  void set(const std::string& key, const std::string& value) { options_.overrides[key] = value; }

  /// Waits for its old registration to go, and then until it serves.
  void start(int id);
  void kill(int id);
  /// SIGTERM, which begins a controlled shutdown. Returns when the broker has ended.
  void stop(int id);
  /// Of one that has been neither killed nor stopped.
  [[nodiscard]] Process& process(int id) { return brokers_.at(id).process.value(); }

  /// Of its latest start.
  [[nodiscard]] std::string log(int id) const;
  /// Each ERROR and FATAL entry that any broker has logged, with its stack trace.
  [[nodiscard]] std::vector<std::string> logged_errors() const;

private:
  struct Broker {
    ListenerPorts ports;
    int starts = 0;
    std::optional<Process> process;
  };

  [[nodiscard]] std::filesystem::path log_file(int id, int start) const;
  [[nodiscard]] std::string properties(int id) const;
  [[nodiscard]] std::string provide_zookeeper();
  void launch(int id);
  void await_start(int id);
  void await_metadata(int id) const;

  KafkaOptions options_;
  TempDir folder_{"kafka"};
  std::optional<ZooKeeperServer> server_;
  std::string servers_ = provide_zookeeper();
  ZnodeClient znodes_{zookeeper()};
  std::map<int, Broker> brokers_;
};

} // namespace regent::test
