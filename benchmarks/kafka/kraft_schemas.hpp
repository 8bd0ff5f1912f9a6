// What a KRaft broker asks of its controller, each in one version.
#pragma once

#include "messages/wire/schema.hpp"

#include <regent/error.hpp>
#include <regent/ids.hpp>

#include <chrono>
#include <optional>

namespace regent::versus {

/// A place in KRaft's metadata log.
using LogOffset = Strong<struct LogOffsetTag, std::int64_t>;
/// Rises with each election among KRaft's controllers.
using QuorumEpoch = Strong<struct QuorumEpochTag, std::int32_t>;
/// The codec knows Kafka's UUIDs as topic ids.
using Uuid = TopicId;

struct BrokerRegistration {
  static constexpr wire::Api api{wire::ApiKey{62}, "BrokerRegistration", {2, 2}, wire::always};

  struct Listener {
    std::string name;
    std::string host;
    std::uint16_t port = 0;
    std::int16_t security_protocol = 0;

    static void fields(auto& m, auto& field) { field(m.name, m.host, m.port, m.security_protocol); }
  };

  struct Feature {
    std::string name;
    std::int16_t oldest = 0;
    std::int16_t newest = 0;

    static void fields(auto& m, auto& field) { field(m.name, m.oldest, m.newest); }
  };

  struct Response {
    static constexpr wire::Api api = BrokerRegistration::api;

    std::int32_t throttle_ms = 0;
    ErrorCode error = ErrorCode::None;
    BrokerEpoch epoch;

    static void fields(auto& m, auto& field) { field(m.throttle_ms, m.error, m.epoch); }
  };

  BrokerId broker;
  std::string cluster;
  Uuid incarnation;
  std::vector<Listener> listeners;
  std::vector<Feature> features;
  std::optional<std::string> rack;
  bool is_migrating = false;
  std::vector<Uuid> log_folders;

  static void fields(auto& m, auto& field) {
    field(m.broker, m.cluster, m.incarnation, m.listeners, m.features, m.rack, m.is_migrating,
          m.log_folders);
  }
};

struct BrokerHeartbeat {
  static constexpr wire::Api api{wire::ApiKey{63}, "BrokerHeartbeat", {0, 0}, wire::always};

  struct Response {
    static constexpr wire::Api api = BrokerHeartbeat::api;

    std::int32_t throttle_ms = 0;
    ErrorCode error = ErrorCode::None;
    bool is_caught_up = false;
    bool is_fenced = false;
    bool may_shut_down = false;

    static void fields(auto& m, auto& field) {
      field(m.throttle_ms, m.error, m.is_caught_up, m.is_fenced, m.may_shut_down);
    }
  };

  BrokerId broker;
  BrokerEpoch epoch;
  LogOffset reached;
  bool wants_fence = false;
  bool wants_shutdown = false;

  static void fields(auto& m, auto& field) {
    field(m.broker, m.epoch, m.reached, m.wants_fence, m.wants_shutdown);
  }
};

struct Fetch {
  static constexpr wire::Api api{wire::ApiKey{1}, "Fetch", {13, 13}, wire::always};
  static constexpr std::int32_t most_bytes = 8 << 20;

  template <class Row>
  struct Topic {
    TopicId id;
    std::vector<Row> partitions;

    static void fields(auto& m, auto& field) { field(m.id, m.partitions); }
  };

  struct Position {
    PartitionId partition;
    QuorumEpoch current_epoch;
    LogOffset offset;
    QuorumEpoch last_fetched_epoch;
    LogOffset log_start{-1};
    std::int32_t max_bytes = most_bytes;

    static void fields(auto& m, auto& field) {
      field(m.partition, m.current_epoch, m.offset, m.last_fetched_epoch, m.log_start, m.max_bytes);
    }
  };

  struct Aborted {
    std::int64_t producer = 0;
    LogOffset first;

    static void fields(auto& m, auto& field) { field(m.producer, m.first); }
  };

  struct Fetched {
    PartitionId partition;
    ErrorCode error = ErrorCode::None;
    LogOffset high_watermark;
    LogOffset last_stable;
    LogOffset log_start;
    std::optional<std::vector<Aborted>> aborted;
    BrokerId preferred_replica;
    wire::Bytes batches;

    static void fields(auto& m, auto& field) {
      field(m.partition, m.error, m.high_watermark, m.last_stable, m.log_start, m.aborted,
            m.preferred_replica, wire::blob(m.batches));
    }
  };

  struct Response {
    static constexpr wire::Api api = Fetch::api;

    std::int32_t throttle_ms = 0;
    ErrorCode error = ErrorCode::None;
    std::int32_t session = 0;
    std::vector<Topic<Fetched>> topics;

    static void fields(auto& m, auto& field) { field(m.throttle_ms, m.error, m.session, m.topics); }
  };

  BrokerId replica;
  std::chrono::milliseconds max_wait{0};
  std::vector<Topic<Position>> topics;
  std::int32_t min_bytes = 0;
  std::int32_t max_bytes = most_bytes;
  std::int8_t isolation = 0;
  std::int32_t session = 0;
  std::int32_t session_epoch = -1;
  std::vector<Topic<PartitionId>> forgotten;
  std::string rack;

  static void fields(auto& m, auto& field) {
    field(m.replica, m.max_wait, m.min_bytes, m.max_bytes, m.isolation, m.session, m.session_epoch,
          m.topics, m.forgotten, m.rack);
  }
};

} // namespace regent::versus
