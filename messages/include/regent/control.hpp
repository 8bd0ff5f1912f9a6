// The three requests with which a controller tells a broker what to do, and their answer.
#pragma once

#include <regent/cluster.hpp>
#include <regent/error.hpp>

#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

namespace regent {

/// A broker refuses a request from an older controller, or for an earlier life of its own.
struct ControlHeader {
  BrokerId controller_id;
  ControllerEpoch controller_epoch;
  BrokerEpoch broker_epoch = unknown_broker_epoch;

  friend bool operator==(const ControlHeader&, const ControlHeader&) = default;
};

/// Lead or follow these partitions. An entry applies only if its leader epoch is a higher one.
struct LeaderAndIsr {
  struct Entry {
    PartitionPtr partition;
    /// The broker is not expected to have a log for it yet.
    bool is_new = false;
  };

  ControlHeader header;
  std::vector<Entry> partitions;
  /// Where the leaders are. Never null.
  MembershipPtr members;
};

/// What every broker knows of the cluster. Members replace those known; partitions are merged.
struct UpdateMetadata {
  struct Partitions {
    std::vector<PartitionPtr> changed;
    /// To be forgotten, with their consumer offsets. No topic is in both lists.
    std::vector<PartitionPtr> deleted;
  };

  ControlHeader header;
  /// Never null, and shared by all the brokers that are told the same.
  std::shared_ptr<const Partitions> partitions;
  /// Never null.
  MembershipPtr members;
};

/// Stop leading or following these partitions.
struct StopReplica {
  enum class Mode : std::uint8_t {
    /// Keep the data. Fenced by the partition's leader epoch.
    Keep,
    /// The replica has moved elsewhere: delete the local data. Fenced likewise.
    DeleteReplica,
    /// Delete all data, tiered too, whatever the leader epoch. For a broker that was away when the
    /// topic went, the partition's state holds only its name and number.
    DeleteTopic,
  };

  struct Entry {
    PartitionPtr partition;
    Mode mode = Mode::Keep;
  };

  ControlHeader header;
  std::vector<Entry> partitions;
};

using ControlRequest = std::variant<LeaderAndIsr, UpdateMetadata, StopReplica>;

/// A default-constructed response accepts the whole request.
struct ControlResponse {
  struct Failure {
    TopicPartition partition;
    ErrorCode error = ErrorCode::None;
  };

  ErrorCode error = ErrorCode::None;
  /// Only the partitions that failed. KafkaStorageError takes that replica offline.
  std::vector<Failure> failures;
};

} // namespace regent
