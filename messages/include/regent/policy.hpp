// The choices that you can take over from the controller: leaders, placement, and which topics may
// be made. A module declares them: see <regent/module.hpp>.
//
// The controller checks every answer, so no policy can break a safety rule. A policy must not
// block, may be asked the same again, and must keep nothing that a question refers to.
#pragma once

#include <regent/cluster.hpp>
#include <regent/events.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace regent {

/// A module's durable state: bytes by key.
using Records = std::map<std::string, std::string, std::less<>>;

struct LeaderQuestion {
  /// As it is stored.
  const PartitionState& partition;
  /// Never None. OfflineOrUnclean means that no candidate is in sync, and that this is allowed.
  Election why;
  /// The replicas that may lead, in the order of the assignment. Never empty.
  const BrokerList& candidates;
  /// The first candidate. In a preferred election that the first replica cannot win, the leader.
  BrokerId by_default;
  const Membership& members;
  /// Of the policy's module. In an ElectLeaders that it proposes, with that proposal's edits.
  const Records& records;
};

/// Gives one of the candidates. For anything else, or an exception, the default leads. It runs on
/// the partition state machine's actor, and for a WhatIf on another thread at the same time.
using LeaderPolicy = std::function<BrokerId(const LeaderQuestion&)>;

struct PlacementQuestion {
  struct Broker {
    BrokerInfo info;
    /// That it holds, with those placed earlier in this request.
    std::int64_t replicas = 0;
    bool shutting_down = false;
  };

  const std::string& topic;
  /// The number of the first partition to place. Above zero when a topic grows.
  PartitionId first;
  /// A replica list for each partition to place.
  const std::vector<BrokerList>& by_default;
  /// Those that are registered and not closed, by rising id.
  const std::vector<Broker>& brokers;
  const Records& records;
};

/// Gives as many lists as the default has, each as long, of registered brokers, none twice.
/// Anything else, or an exception, refuses the topic. It is not asked where the caller has chosen.
using PlacementPolicy = std::function<std::vector<BrokerList>(const PlacementQuestion&)>;

/// A topic as it would be stored, when it is created or grows.
struct AdmissionQuestion {
  const std::string& topic;
  /// By partition number.
  const std::vector<BrokerList>& replicas;
  /// The topic's own settings.
  const ConfigMap& config;
  /// How many partitions it has so far: none if it is new.
  std::int32_t existing_partitions;
  const Records& records;
};

/// Gives nothing for yes, or the reason for no, which the caller gets as PolicyViolation. An
/// exception is a no. Topics that are written straight to the store, as brokers do when they
/// auto-create one, are not asked about.
using AdmissionPolicy = std::function<std::optional<std::string>(const AdmissionQuestion&)>;

/// A broker asks for a controlled shutdown.
struct ShutdownQuestion {
  struct Partition {
    PartitionPtr state;
    /// The members of its ISR that would be left, and are not shutting down themselves.
    std::int32_t in_sync = 0;
    /// Its min.insync.replicas. Absent if a config that may set it cannot be read.
    std::optional<std::int64_t> min_isr;
  };

  BrokerId broker;
  /// Those with data of whose ISR it is a member.
  const std::vector<Partition>& partitions;
  const Records& records;
};

/// Gives the partitions for which the shutdown must wait. After an exception it waits for none.
using ShutdownPolicy = std::function<std::vector<TopicPartition>(const ShutdownQuestion&)>;

} // namespace regent
