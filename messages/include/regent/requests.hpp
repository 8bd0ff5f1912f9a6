// What operators and brokers ask of the controller. Each request names its `Response`, which has
// one row for each item asked about. A request that fails as a whole gets an Error instead.
#pragma once

#include <regent/cluster.hpp>
#include <regent/error.hpp>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace regent {

/// How long a request waits for its effect. The work goes on after a timeout; with a timeout of
/// zero or less it is started, and the answer is RequestTimedOut at once.
inline constexpr std::chrono::milliseconds default_request_timeout{30'000};

struct TopicOutcome {
  std::string name;
  TopicId id;
  Error error;
};

struct PartitionOutcome {
  TopicPartition partition;
  Error error;
};

/// One setting of a topic as it takes effect.
struct EffectiveConfig {
  /// Numbered as on Kafka's wire.
  enum class Source : std::uint8_t { Topic = 1, ClusterDefault = 3, Broker = 4, Default = 5 };

  std::string key;
  std::optional<std::string> value;
  Source source = Source::Default;
};

struct NewTopic {
  struct Placement {
    PartitionId partition;
    BrokerList replicas;
  };
  struct Config {
    std::string key;
    std::optional<std::string> value;
  };

  std::string name;
  /// Both default to the cluster's settings, and neither goes with `placements`.
  std::optional<std::int32_t> partitions;
  std::optional<std::int32_t> replication_factor;
  std::vector<Placement> placements;
  std::vector<Config> configs;
};

struct CreateTopics {
  struct Outcome {
    std::string name;
    TopicId id;
    Error error;
    std::int32_t partitions = -1;
    std::int32_t replication_factor = -1;
    std::vector<EffectiveConfig> configs;
  };
  struct Response {
    std::vector<Outcome> topics;
  };

  std::vector<NewTopic> topics;
  std::chrono::milliseconds timeout = default_request_timeout;
  bool validate_only = false;
};

struct CreatePartitions {
  struct Growth {
    std::string topic;
    /// The new total.
    std::int32_t count = 0;
    /// The replicas of each added partition, if the caller chooses them.
    std::optional<std::vector<BrokerList>> placements;
  };
  struct Response {
    std::vector<TopicOutcome> topics;
  };

  std::vector<Growth> topics;
  std::chrono::milliseconds timeout = default_request_timeout;
  bool validate_only = false;
};

/// Answered once the topics have left the brokers' metadata; their data may go later.
struct DeleteTopics {
  /// By name or by id, not both.
  struct Target {
    std::optional<std::string> name;
    TopicId id;
  };
  struct Response {
    std::vector<TopicOutcome> topics;
  };

  std::vector<Target> topics;
  std::chrono::milliseconds timeout = default_request_timeout;
};

struct ElectLeaders {
  /// Unclean gives a leaderless partition any live replica, which may lose acknowledged data.
  enum class Kind : std::uint8_t { Preferred = 0, Unclean = 1 };
  struct Response {
    std::vector<PartitionOutcome> partitions;
  };

  Kind kind = Kind::Preferred;
  /// Absent means all, and leaves those that need no election out of the response.
  std::optional<std::vector<TopicPartition>> partitions;
  std::chrono::milliseconds timeout = default_request_timeout;
};

/// Answered once the moves have begun.
struct AlterPartitionReassignments {
  struct Move {
    TopicPartition partition;
    /// Absent cancels the move under way.
    std::optional<BrokerList> target;
  };
  struct Response {
    std::vector<PartitionOutcome> partitions;
  };

  std::vector<Move> moves;
};

struct ListPartitionReassignments {
  struct Response {
    std::vector<PartitionPtr> moving;
  };

  /// Absent means all.
  std::optional<std::vector<TopicPartition>> partitions;
};

/// Moves leadership off a broker that is about to stop.
struct ControlledShutdown {
  struct Response {
    /// Replicated partitions that it still leads, for want of another in-sync replica.
    std::vector<TopicPartition> remaining;
  };

  BrokerId broker;
  BrokerEpoch broker_epoch = unknown_broker_epoch;
};

/// A leader's proposal to change the ISR of its partitions.
struct AlterPartition {
  struct Proposal {
    /// The topic is found by `topic_id` where the name is empty.
    TopicPartition partition;
    TopicId topic_id;
    /// The epochs that the leader knows, on which the proposal rests.
    LeaderEpoch leader_epoch;
    PartitionEpoch partition_epoch;
    BrokerList isr;
    LeaderRecovery recovery = LeaderRecovery::Recovered;
  };
  struct Outcome {
    Error error;
    /// As stored, if there is no error.
    Leadership leadership;
  };
  struct Response {
    /// In the order of the proposals.
    std::vector<Outcome> partitions;
  };

  BrokerId broker;
  BrokerEpoch broker_epoch = unknown_broker_epoch;
  std::vector<Proposal> proposals;
};

struct AllocateProducerIds {
  struct Response {
    std::int64_t first = 0;
    std::int32_t count = 0;
  };

  BrokerId broker;
  BrokerEpoch broker_epoch = unknown_broker_epoch;
};

} // namespace regent
