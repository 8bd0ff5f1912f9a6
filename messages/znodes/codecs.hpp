// The content of Kafka's znodes. Encoders write what Kafka 3.9 writes. Decoders also take older
// versions and whatever leaves the meaning plain: any key order, extra keys, white space, a
// byte-order mark. Their errors name the field and what is wrong with it; the caller adds the path.
#pragma once

#include "messages/settings.hpp"
#include "messages/store.hpp"

#include <regent/cluster.hpp>
#include <regent/error.hpp>

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace regent::znodes {

using Timestamp = std::chrono::sys_time<std::chrono::milliseconds>;

struct Controller {
  enum class Kind : std::uint8_t { Broker, Regent, KRaft };

  BrokerId id;
  Kind kind = Kind::Broker;
  /// A Regent's, under the extra key "regent" by which Regents know each other.
  std::vector<Endpoint> endpoints;
  /// A Regent's too: it is stopping, and keeps the znode only until a standby has displaced it.
  bool leaving = false;
};
[[nodiscard]] std::string encode_controller(const Controller& controller, Timestamp now);
[[nodiscard]] Result<Controller> decode_controller(std::string_view data);

[[nodiscard]] std::string encode_controller_epoch(ControllerEpoch epoch);
[[nodiscard]] Result<ControllerEpoch> decode_controller_epoch(std::string_view data);

[[nodiscard]] std::string encode_broker(const BrokerInfo& broker, Timestamp now);
[[nodiscard]] Result<BrokerInfo> decode_broker(BrokerId id, BrokerEpoch epoch,
                                               std::string_view data);

/// One partition's lists, where they are not as a controller would write them.
struct OddLists {
  /// The JSON of its replicas, and of those being added and removed. Empty where there is none.
  std::array<std::string, 3> written;
  /// What is left without the oddities.
  Assignment meaning;
  std::string fault;

  [[nodiscard]] bool usable() const { return !meaning.replicas.empty(); }

  friend bool operator==(const OddLists& one, const OddLists& other) {
    return one.written == other.written;
  }
};
using OddPartitions = std::map<PartitionId, OddLists>;

struct Topic {
  TopicId id;
  /// As decoded, replica lists are never empty, and hold no repeated or negative id. `adding` and
  /// `removing` lie within them. A partition that has no usable replica is only in `odd`.
  std::map<PartitionId, Assignment> partitions;
  /// Each is written again as it was, unless `partitions` has another assignment for it.
  OddPartitions odd{};

  friend bool operator==(const Topic&, const Topic&) = default;
};
[[nodiscard]] std::string encode_topic(const Topic& topic);
/// The same without a copy of each assignment. They are in the order of their numbers.
using AssignmentViews = std::vector<std::pair<PartitionId, const Assignment*>>;
[[nodiscard]] std::string encode_topic(const TopicId& id, const AssignmentViews& partitions,
                                       const OddPartitions& odd);
/// Lists that cannot be read spoil only their partition, provided that another is usable.
[[nodiscard]] Result<Topic> decode_topic(std::string_view data);

/// The partition epoch is the znode's version, and no part of its content. A negative id stands
/// for no broker.
[[nodiscard]] std::string encode_state(const Leadership& leadership);
[[nodiscard]] Result<Leadership> decode_state(std::string_view data, store::Version version);

/// States that one term has written, for its standbys.
struct JournalPage {
  struct Topic {
    std::string name;
    /// Of the topic's znode.
    store::Zxid created;
    store::Version version;
    std::vector<std::pair<PartitionId, Leadership>> states;
  };

  /// Of /controller_epoch during that term.
  store::Version fence;
  std::vector<Topic> topics;
};
[[nodiscard]] std::string encode_journal_page(const JournalPage& page);
[[nodiscard]] Result<JournalPage> decode_journal_page(std::string_view data);

/// Of an ISR change notice and of a preferred replica election.
[[nodiscard]] std::string encode_partition_list(const std::vector<TopicPartition>& partitions);
[[nodiscard]] Result<std::vector<TopicPartition>> decode_partition_list(std::string_view data);

[[nodiscard]] std::string encode_log_dir_notice(BrokerId broker);
[[nodiscard]] Result<BrokerId> decode_log_dir_notice(std::string_view data);

/// The targets are as written: whether one can be a partition's replicas is for the caller to say.
/// Of two entries for one partition the later counts, as in Kafka.
using ReassignmentPlan = std::map<TopicPartition, BrokerList>;
[[nodiscard]] std::string encode_plan(const ReassignmentPlan& plan);
[[nodiscard]] Result<ReassignmentPlan> decode_plan(std::string_view data);

/// A znode without data is an empty config.
[[nodiscard]] std::string encode_config(const ConfigMap& config);
[[nodiscard]] Result<ConfigMap> decode_config(std::string_view data);
/// `entity` is the config's path below /config.
[[nodiscard]] std::string encode_config_notice(std::string_view entity);

/// Both ends are included.
struct ProducerIdBlock {
  BrokerId broker;
  std::int64_t first = 0;
  std::int64_t last = -1;
};
[[nodiscard]] std::string encode_producer_id_block(const ProducerIdBlock& block);
/// A znode without data is the empty block before id 0.
[[nodiscard]] Result<ProducerIdBlock> decode_producer_id_block(std::string_view data);

/// /feature with no features, in the version and with the status that brokers of `protocol` expect.
[[nodiscard]] std::string encode_empty_features(ProtocolVersion protocol);
struct Features {
  bool enabled = false;
  bool empty = true;
};
[[nodiscard]] Result<Features> decode_features(std::string_view data);

/// When a delegation token ends: the earlier of its expiry and its greatest lifetime.
[[nodiscard]] Result<Timestamp> decode_token_end(std::string_view data);

} // namespace regent::znodes
