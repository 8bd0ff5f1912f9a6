// Regent's own requests, for what Kafka's cannot say. Only Regents and the brokers that they host
// exchange them, and they carry Regent's values whole.
#pragma once

#include "messages/wire/schema.hpp"

#include <regent/control.hpp>
#include <regent/explain.hpp>
#include <regent/observe.hpp>

#include <vector>

namespace regent::wire {

inline constexpr Api cluster_state_api{ApiKey::RegentState, "RegentState", {0, 0}, always};
inline constexpr Api changes_api{ApiKey::RegentChanges, "RegentChanges", {0, 0}, always};
inline constexpr Api explain_api{ApiKey::RegentExplain, "RegentExplain", {0, 0}, always};
inline constexpr Api module_call_api{ApiKey::RegentModule, "RegentModule", {0, 0}, always};
inline constexpr Api hosted_control_api{ApiKey::RegentControl, "RegentControl", {0, 0}, always};

/// Stands for a structure that may be absent: it holds one or none.
template <class T>
using AtMostOne = std::vector<T>;

struct WholePartition : PartitionState {
  static void fields(auto& m, auto& field) {
    field(m.id.topic);
    field(m.id.partition);
    field(m.topic_id);
    field(m.assignment.replicas);
    field(m.assignment.adding);
    field(m.assignment.removing);
    field(m.leadership.leader);
    field(m.leadership.leader_epoch);
    field(m.leadership.isr);
    field(m.leadership.recovery);
    field(m.leadership.controller_epoch);
    field(m.leadership.partition_epoch);
    field(m.offline_replicas);
  }
};

struct WholeMembership {
  struct Listener : Endpoint {
    static void fields(auto& m, auto& field) {
      field(m.listener);
      field(m.host);
      field(m.port);
      field(m.security_protocol);
    }
  };

  struct Broker {
    BrokerId id;
    BrokerEpoch epoch;
    std::vector<Listener> endpoints;
    std::optional<std::string> rack;
    std::string address;

    static void fields(auto& m, auto& field) {
      field(m.id);
      field(m.epoch);
      field(m.endpoints);
      field(m.rack);
      field(m.address);
    }
  };

  std::vector<Broker> brokers;
  AtMostOne<Broker> controller;

  static void fields(auto& m, auto& field) {
    field(m.brokers);
    field(m.controller);
  }
};

struct WholeCluster {
  struct Aside : SetAside {
    static void fields(auto& m, auto& field) {
      field(m.path);
      field(m.cause);
    }
  };

  BrokerId controller_id;
  Cursor cursor;
  WholeMembership members;
  BrokerList shutting_down;
  std::vector<WholePartition> partitions;
  std::vector<std::string> deleting;
  std::vector<Aside> set_aside;
  Statistics statistics;

  static void fields(auto& m, auto& field) {
    field(m.controller_id);
    field(m.cursor.epoch);
    field(m.cursor.position);
    field(m.members);
    field(m.shutting_down);
    field(m.partitions);
    field(m.deleting);
    field(m.set_aside);
    field(m.statistics.topics);
    field(m.statistics.partitions);
    field(m.statistics.offline_partitions);
    field(m.statistics.under_replicated_partitions);
    field(m.statistics.preferred_replica_imbalance);
    field(m.statistics.moving_partitions);
    field(m.statistics.topics_to_delete);
    field(m.statistics.replicas_to_delete);
    field(m.statistics.topics_ineligible_to_delete);
    field(m.statistics.replicas_ineligible_to_delete);
    field(m.statistics.events);
    field(m.statistics.leader_elections);
    field(m.statistics.unclean_leader_elections);
    field(m.statistics.refused_transitions);
  }
};

struct ClusterStateRequest {
  static constexpr Api api = cluster_state_api;

  static void fields(auto& /*m*/, auto& /*field*/) {}
};

struct ClusterStateResponse {
  static constexpr Api api = cluster_state_api;

  ErrorCode error = ErrorCode::None;
  std::optional<std::string> message;
  WholeCluster state;

  static void fields(auto& m, auto& field) {
    field(m.error);
    field(m.message);
    field(m.state);
  }
};

struct ChangesRequest {
  static constexpr Api api = changes_api;

  Cursor after;
  std::int32_t max_wait_ms = 0;

  static void fields(auto& m, auto& field) {
    field(m.after.epoch);
    field(m.after.position);
    field(m.max_wait_ms);
  }
};

struct ChangesResponse {
  static constexpr Api api = changes_api;

  /// Holds one partition or one membership. Of a removed partition only the id counts.
  struct Row {
    AtMostOne<WholePartition> partition;
    bool removed = false;
    AtMostOne<WholeMembership> members;

    static void fields(auto& m, auto& field) {
      field(m.partition);
      field(m.removed);
      field(m.members);
    }
  };

  ErrorCode error = ErrorCode::None;
  std::optional<std::string> message;
  AtMostOne<WholeCluster> snapshot;
  std::vector<Row> changes;
  Cursor next;

  static void fields(auto& m, auto& field) {
    field(m.error);
    field(m.message);
    field(m.snapshot);
    field(m.changes);
    field(m.next.epoch);
    field(m.next.position);
  }
};

struct ExplainRequest {
  static constexpr Api api = explain_api;

  std::string topic;
  AtMostOne<PartitionId> partition;

  static void fields(auto& m, auto& field) {
    field(m.topic);
    field(m.partition);
  }
};

struct ExplainResponse {
  static constexpr Api api = explain_api;

  struct PastChange {
    std::int64_t at_ms = 0;
    WholePartition partition;
    BrokerId leader_before;
    BrokerList isr_before;
    std::string cause;

    static void fields(auto& m, auto& field) {
      field(m.at_ms);
      field(m.partition);
      field(m.leader_before);
      field(m.isr_before);
      field(m.cause);
    }
  };

  struct Wait {
    Explanation::Wait::Kind kind{};
    AtMostOne<PartitionId> partition;
    std::string waits_for;
    std::string remedy;

    static void fields(auto& m, auto& field) {
      field(m.kind);
      field(m.partition);
      field(m.waits_for);
      field(m.remedy);
    }
  };

  ErrorCode error = ErrorCode::None;
  std::optional<std::string> message;
  ControllerEpoch epoch;
  std::int64_t history_begins_ms = 0;
  bool history_has_dropped = false;
  std::vector<WholePartition> partitions;
  std::vector<PastChange> changes;
  std::vector<Wait> waits;

  static void fields(auto& m, auto& field) {
    field(m.error);
    field(m.message);
    field(m.epoch);
    field(m.history_begins_ms);
    field(m.history_has_dropped);
    field(m.partitions);
    field(m.changes);
    field(m.waits);
  }
};

struct ModuleCallRequest {
  static constexpr Api api = module_call_api;

  std::string module;
  std::string request;
  Blob body;

  static void fields(auto& m, auto& field) {
    field(m.module);
    field(m.request);
    field(m.body);
  }
};

struct ModuleCallResponse {
  static constexpr Api api = module_call_api;

  ErrorCode error = ErrorCode::None;
  std::optional<std::string> message;
  Blob body;

  static void fields(auto& m, auto& field) {
    field(m.error);
    field(m.message);
    field(m.body);
  }
};

struct HostedControlRequest {
  static constexpr Api api = hosted_control_api;

  struct Entry {
    WholePartition partition;
    /// By the kind of request: whether it is new, whether it is deleted, or the mode of its stop.
    std::uint8_t flag = 0;

    static void fields(auto& m, auto& field) {
      field(m.partition);
      field(m.flag);
    }
  };

  /// LeaderAndIsr, UpdateMetadata or StopReplica.
  ApiKey kind{};
  ControlHeader header;
  std::vector<Entry> entries;
  WholeMembership members;

  static void fields(auto& m, auto& field) {
    field(m.kind);
    field(m.header.controller_id);
    field(m.header.controller_epoch);
    field(m.header.broker_epoch);
    field(m.entries);
    field(m.members);
  }
};

struct HostedControlResponse {
  static constexpr Api api = hosted_control_api;

  struct Failure : ControlResponse::Failure {
    static void fields(auto& m, auto& field) {
      field(m.partition.topic);
      field(m.partition.partition);
      field(m.error);
    }
  };

  ErrorCode error = ErrorCode::None;
  std::vector<Failure> failures;

  static void fields(auto& m, auto& field) {
    field(m.error);
    field(m.failures);
  }
};

} // namespace regent::wire
