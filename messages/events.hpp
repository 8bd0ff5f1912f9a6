// What the controller's queue holds. An event about the store only says where to look: the
// controller reads the znodes when the event's turn comes, so it never acts on an outdated copy.
#pragma once

#include "messages/calls.hpp"
#include "messages/store.hpp"

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace regent {

/// Counts one controller's terms, from one.
using TermId = Strong<struct TermTag, std::int64_t>;
inline constexpr TermId any_term{0};

namespace event {

// The role. These are handled whether or not there is a term.

/// A session has opened.
struct Startup {
  store::SessionId session;
};
/// /controller has changed.
struct ControllerChange {};
/// Time to stand for election again.
struct Reelect {};
struct Expire {
  store::SessionId session;
};
/// A broker has told its config, or has failed to in good time.
struct BrokerProbed {
  BrokerId broker;
  BrokerEpoch epoch;
  std::optional<ConfigMap> config;
  /// It took no connection. A broker registers before it opens its port.
  bool unreachable = false;
};
/// One of the controller's own actors has died.
struct ActorFailed {
  std::string cause;
};
struct Shutdown {};
/// The next slice of a standby's reading ahead. Only the latest series goes on.
struct Preload {
  std::uint64_t series = 0;
};

// From listeners.

struct BrokerChange {};
struct BrokerModifications {};
struct TopicChange {};
struct PartitionModifications {
  /// Watched znodes that have changed: topics, states, and whatever was set aside.
  std::vector<std::string> paths;
};
struct TopicDeletion {};
struct IsrChangeNotification {};
struct LogDirEventNotification {};
struct PreferredReplicaElection {};
struct PartitionReassignment {};
struct ConfigChange {};

// From channels.

/// Sent only when replicas have answered KafkaStorageError.
struct LeaderAndIsrResponseReceived {
  BrokerId broker;
  BrokerEpoch epoch;
  std::vector<PartitionPtr> on_failed_disk;
};
/// Sent only for entries that delete data.
struct StopReplicaResponseReceived {
  BrokerId broker;
  BrokerEpoch epoch;
  std::vector<PartitionPtr> deleted;
  std::vector<PartitionPtr> failed;
};

// From the controller itself.

/// The next slice of long work.
struct Step {};
/// A periodic event repeats while its `series` is the term's latest. Series 0 runs once.
struct AutoLeaderBalance {
  std::uint64_t series = 0;
};
struct TokenExpiryCheck {
  std::uint64_t series = 0;
};
/// The brokers have heard of the deletions begun up to this wave.
struct DeletionAnnounced {
  std::uint64_t wave = 0;
};
/// A caller has waited as long as it wanted to.
struct CallTimeout {
  std::uint64_t waiter = 0;
};

/// A Call, with the way back to its sender.
struct Request {
  Calls::Request request;
  std::function<void(Reply)> reply;
};

} // namespace event

struct Event {
  using Body = std::variant<
      event::Startup, event::ControllerChange, event::Reelect, event::Expire, event::BrokerProbed,
      event::ActorFailed, event::Shutdown, event::Preload, event::BrokerChange,
      event::BrokerModifications, event::TopicChange, event::PartitionModifications,
      event::TopicDeletion, event::IsrChangeNotification, event::LogDirEventNotification,
      event::PreferredReplicaElection, event::PartitionReassignment, event::ConfigChange,
      event::LeaderAndIsrResponseReceived, event::StopReplicaResponseReceived, event::Step,
      event::AutoLeaderBalance, event::TokenExpiryCheck, event::DeletionAnnounced,
      event::CallTimeout, event::Request>;

  Body body;
  /// An event of a term that has ended is dropped.
  TermId term = any_term;
};

} // namespace regent
