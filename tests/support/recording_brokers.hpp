// Brokers that hold no data. They register in ZooKeeper, and acknowledge and keep what a controller
// sends them over TCP. What that comes to is worked out only on demand, so that they cost a
// controller under measurement next to nothing.
#pragma once

#include "tests/support/znode_batches.hpp"

#include <regent/cluster.hpp>
#include <regent/control.hpp>

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <chrono>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

namespace regent::network {
class Reactor;
}

namespace regent::test {

/// The name of the one listener that recording brokers have, and that their controller needs.
inline constexpr const char* recording_listener = "PLAINTEXT";

/// What a broker that obeyed the requests would know. It skips what their epochs make stale.
struct BrokerKnowledge {
  /// From UpdateMetadata, by topic and partition number. Null where it has heard of none.
  std::map<std::string, std::vector<PartitionPtr>, std::less<>> metadata;
  BrokerList live_brokers;
  ControllerEpoch controller_epoch;
  /// From LeaderAndIsr: the partitions that it leads or follows.
  absl::btree_map<TopicPartition, PartitionPtr> roles;
  /// When it was last given a role, by topic.
  std::map<std::string, std::chrono::steady_clock::time_point> last_new_role;
  /// The partitions for which it would have data. Unlike the rest, these outlast a restart.
  absl::btree_set<TopicPartition> logs;

  /// Null if it has heard of none.
  [[nodiscard]] const PartitionState* find(const TopicPartition& id) const;
};

/// Used from one thread. They answer on a thread of their own.
class RecordingBrokers {
public:
  using Clock = std::chrono::steady_clock;

  /// Requests about `quiet_topic` alone are not counted as news. With `tls` settings their
  /// one listener is SSL instead.
  RecordingBrokers(ZnodeBatches& znodes, std::string quiet_topic, ConfigMap tls = {});
  RecordingBrokers(const RecordingBrokers&) = delete;
  RecordingBrokers& operator=(const RecordingBrokers&) = delete;
  ~RecordingBrokers();

  /// With sound disks. One that is running is bounced: its registration is replaced in one step.
  void start(BrokerId id);
  void kill(BrokerId id);
  /// The port of one more, which is not registered, and of which nothing is recorded.
  [[nodiscard]] std::uint16_t open_sink();
  /// Forgets all that it has been told, its logs too.
  void wipe(BrokerId id);
  /// Until its next start, it answers KafkaStorageError for these. The notice is not written.
  void fail_disk(BrokerId id, const std::set<TopicPartition>& partitions);
  /// As a leader does with the answer to its AlterPartition.
  void adopt(BrokerId id, const TopicPartition& partition, const Leadership& leadership);

  [[nodiscard]] BrokerList running() const;
  /// Of its latest registration.
  [[nodiscard]] BrokerEpoch epoch(BrokerId id) const;
  /// When any control request last arrived. This alone is cheap.
  [[nodiscard]] Clock::time_point last_arrival() const;

  /// Works through what has arrived. What follows is as of the last call. Throws if a request was
  /// malformed.
  void digest();
  [[nodiscard]] const BrokerKnowledge& knowledge(BrokerId id) const;
  [[nodiscard]] Clock::time_point last_news() const { return last_news_; }

private:
  struct Broker;

  ZnodeBatches* znodes_;
  std::string quiet_topic_;
  ConfigMap tls_;
  Clock::time_point last_news_;
  std::shared_ptr<network::Reactor> reactor_;
  std::map<BrokerId, std::unique_ptr<Broker>> brokers_;
  std::vector<std::unique_ptr<Broker>> sinks_;
};

} // namespace regent::test
