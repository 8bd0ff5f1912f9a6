// What the controller's queue holds, and the transitions that follow from it.
//
// An event about the store only says where to look: the controller reads the znodes when the
// event's turn comes, so it never acts on an outdated copy.
#pragma once

#include <regent/cluster.hpp>

#include <any>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

// Visible, so that a program and its shared libraries agree on each event's Kind.
#pragma GCC visibility push(default)

namespace regent {

/// What a controller is busy with, named and numbered as in Kafka's metrics.
enum class ControllerState : std::uint8_t {
  Idle = 0,
  ControllerChange = 1,
  BrokerChange = 2,
  TopicChange = 3,
  TopicDeletion = 4,
  PartitionReassignment = 5,
  AutoLeaderBalance = 6,
  ManualLeaderBalance = 7,
  ControlledShutdown = 8,
  IsrChange = 9,
  LeaderAndIsrResponseReceived = 10,
  LogDirChange = 11,
  ControllerShutdown = 12,
  UncleanLeaderElectionEnable = 13,
  TopicUncleanLeaderElectionEnable = 14,
  ListPartitionReassignment = 15,
  UpdateFeatures = 17,
};

/// The type's own name, without its namespaces.
[[nodiscard]] std::string unqualified_name(const std::type_info& type);

/// An event of any copyable class: one of those below, one that Regent keeps to itself, or yours.
/// If the class has a member `std::string details() const`, that is printed after its name.
class ControllerEvent {
public:
  /// There is one for each class.
  struct Kind {
    std::string name;
    ControllerState state = ControllerState::Idle;
    /// It only says where to look, so a second in the queue would find just what the first will.
    bool coalesces = false;
    std::string (*details)(const std::any&) = nullptr;
    /// Makes one. Null unless it carries nothing.
    ControllerEvent (*make)() = nullptr;
  };

  template <class T>
    requires(std::is_class_v<T> && !std::same_as<T, ControllerEvent>)
  ControllerEvent(T event) : kind_(&kind_of<T>()), value_(std::move(event)) {}

  template <class T>
  [[nodiscard]] static const Kind& kind_of() {
    static const Kind kind = [] {
      Kind made{unqualified_name(typeid(T))};
      if constexpr (requires { T::controller_state; }) {
        made.state = T::controller_state;
        made.coalesces = std::is_empty_v<T>;
      }
      if constexpr (requires(const T& event) { event.details(); }) {
        made.details = [](const std::any& value) -> std::string {
          return std::any_cast<const T&>(value).details();
        };
      }
      if constexpr (std::is_empty_v<T> && std::default_initializable<T>) {
        made.make = [] { return ControllerEvent(T{}); };
      }
      return made;
    }();
    return kind;
  }

  [[nodiscard]] const Kind& kind() const { return *kind_; }
  /// The name, and then the details.
  [[nodiscard]] std::string text() const;

  /// Null if it is of another class.
  template <class T>
  [[nodiscard]] const T* get_if() const {
    return kind_ == &kind_of<T>() ? std::any_cast<T>(&value_) : nullptr;
  }
  template <class T>
  [[nodiscard]] T* get_if() {
    return kind_ == &kind_of<T>() ? std::any_cast<T>(&value_) : nullptr;
  }

private:
  const Kind* kind_;
  std::any value_;
};

using SessionId = Strong<struct SessionIdTag, std::int64_t>;

namespace event {

// The role. A standby handles these too.

/// A session with the store has opened.
struct Startup {
  static constexpr auto controller_state = ControllerState::ControllerChange;
  SessionId session;
};
/// /controller has changed.
struct ControllerChange {
  static constexpr auto controller_state = ControllerState::ControllerChange;
};
/// Time to stand for election again.
struct Reelect {
  static constexpr auto controller_state = ControllerState::ControllerChange;
};
struct Expire {
  static constexpr auto controller_state = ControllerState::ControllerChange;
  SessionId session;
};
struct Shutdown {
  static constexpr auto controller_state = ControllerState::ControllerShutdown;
};
struct BrokerChange {
  static constexpr auto controller_state = ControllerState::BrokerChange;
};
struct BrokerModifications {
  static constexpr auto controller_state = ControllerState::BrokerChange;
};

// From a term's listeners and timers.

struct TopicChange {
  static constexpr auto controller_state = ControllerState::TopicChange;
};
struct PartitionModifications {
  static constexpr auto controller_state = ControllerState::TopicChange;
  /// Watched znodes that have changed: topics, states, and whatever was set aside.
  std::vector<std::string> paths;

  [[nodiscard]] std::string details() const;
};
struct TopicDeletion {
  static constexpr auto controller_state = ControllerState::TopicDeletion;
};
struct IsrChangeNotification {
  static constexpr auto controller_state = ControllerState::IsrChange;
};
struct LogDirEventNotification {
  static constexpr auto controller_state = ControllerState::LogDirChange;
};
struct PreferredReplicaElection {
  static constexpr auto controller_state = ControllerState::ManualLeaderBalance;
};
struct PartitionReassignment {
  static constexpr auto controller_state = ControllerState::PartitionReassignment;
};
struct ConfigChange {
  static constexpr auto controller_state = ControllerState::TopicUncleanLeaderElectionEnable;
};
struct AutoLeaderBalance {
  static constexpr auto controller_state = ControllerState::AutoLeaderBalance;
};
/// From a listener of one of your modules.
struct ZnodeChange {
  std::string path;

  [[nodiscard]] std::string details() const { return path; }
};

// From channels.

/// Only when replicas have answered KafkaStorageError.
struct LeaderAndIsrResponseReceived {
  static constexpr auto controller_state = ControllerState::LeaderAndIsrResponseReceived;
  BrokerId broker;
  BrokerEpoch epoch;
  std::vector<PartitionPtr> on_failed_disk;

  [[nodiscard]] std::string details() const;
};
/// Only for entries that delete data.
struct StopReplicaResponseReceived {
  static constexpr auto controller_state = ControllerState::TopicDeletion;
  BrokerId broker;
  BrokerEpoch epoch;
  std::vector<PartitionPtr> deleted;
  std::vector<PartitionPtr> failed;

  [[nodiscard]] std::string details() const;
};

// News for your modules, queued only for those that handle it. By its turn the controller has
// acted, and more may have happened. A failover drops what is queued: TermStarted is the moment
// to look at how things stand.

/// A module's first event.
struct TermStarted {};
/// A broker that restarts is first in one, and then in the other.
struct BrokersFailed {
  BrokerList brokers;

  [[nodiscard]] std::string details() const;
};
struct BrokersStarted {
  BrokerList brokers;

  [[nodiscard]] std::string details() const;
};
/// As one commit of this controller has left them.
struct PartitionsChanged {
  std::vector<PartitionPtr> partitions;

  [[nodiscard]] std::string details() const;
};
/// The topic is no longer served.
struct DeletionBegun {
  std::string topic;

  [[nodiscard]] std::string details() const { return topic; }
};
struct SettingsChanged {};

} // namespace event

enum class PartitionStatus : std::uint8_t {
  NonExistentPartition,
  NewPartition,
  OnlinePartition,
  OfflinePartition,
};

enum class ReplicaStatus : std::uint8_t {
  NonExistentReplica,
  NewReplica,
  OnlineReplica,
  OfflineReplica,
  ReplicaDeletionStarted,
  ReplicaDeletionSuccessful,
  ReplicaDeletionIneligible,
};

/// How a partition that goes online gets its leader.
enum class Election : std::uint8_t {
  /// It has one already.
  None,
  /// It has never had one, so any live replica will do.
  Initial,
  /// Its leader is gone.
  Offline,
  /// As Offline, but any live replica will do if none in the ISR is.
  OfflineOrUnclean,
  /// A move takes its leader's replica away.
  Reassign,
  /// On request, or for balance.
  Preferred,
  ControlledShutdown,
};

struct PartitionTransition {
  TopicPartition partition;
  PartitionStatus from = PartitionStatus::NonExistentPartition;
  PartitionStatus to = PartitionStatus::NonExistentPartition;

  friend bool operator==(const PartitionTransition&, const PartitionTransition&) = default;
};

struct ReplicaTransition {
  TopicPartition partition;
  BrokerId broker;
  ReplicaStatus from = ReplicaStatus::NonExistentReplica;
  ReplicaStatus to = ReplicaStatus::NonExistentReplica;

  friend bool operator==(const ReplicaTransition&, const ReplicaTransition&) = default;
};

[[nodiscard]] std::string_view to_string(PartitionStatus status);
[[nodiscard]] std::string_view to_string(ReplicaStatus status);

} // namespace regent

#pragma GCC visibility pop
