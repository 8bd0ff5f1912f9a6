// Regent's own requests, for what Kafka's cannot say. Only Regents and the brokers that they host
// exchange them, and they carry Regent's values whole.
#pragma once

#include "messages/calls.hpp"
#include "messages/wire/limits.hpp"
#include "messages/wire/schema.hpp"

#include <regent/control.hpp>

#include <algorithm>

namespace regent::wire {

inline constexpr Api cluster_state_api{ApiKey::RegentState, "RegentState", {0, 0}, always};
inline constexpr Api changes_api{ApiKey::RegentChanges, "RegentChanges", {0, 0}, always};
inline constexpr Api explain_api{ApiKey::RegentExplain, "RegentExplain", {0, 0}, always};
inline constexpr Api module_call_api{ApiKey::RegentModule, "RegentModule", {0, 0}, always};
inline constexpr Api hosted_control_api{ApiKey::RegentControl, "RegentControl", {0, 0}, always};

/// A message that is one value.
template <const Api& Which, class Value>
struct Whole {
  static constexpr Api api = Which;

  Value value;

  static void fields(auto& m, auto& field) { fields_of(m.value, field); }
};

/// The response to a call: why it failed, or else a value.
template <const Api& Which, class Value>
struct WholeOrError {
  static constexpr Api api = Which;

  ErrorCode error = ErrorCode::None;
  std::optional<std::string> message;
  Value value;

  static void fields(auto& m, auto& field) {
    field(m.error, m.message);
    fields_of(m.value, field);
  }
};

/// Words for people are read as they come, and written only as far as a string can hold them.
[[nodiscard]] inline std::string& clipped(std::string& text) {
  return text;
}
[[nodiscard]] inline std::string clipped(const std::string& text) {
  return text.substr(0, max_string_bytes);
}

void fields_of(Is<PartitionState> auto& m, auto& field) {
  field(m.id.topic, m.id.partition, m.topic_id);
  field(m.assignment.replicas, m.assignment.adding, m.assignment.removing);
  field(m.leadership.leader, m.leadership.leader_epoch, m.leadership.isr, m.leadership.recovery,
        m.leadership.controller_epoch, m.leadership.partition_epoch);
  field(m.offline_replicas);
}

void fields_of(Is<Endpoint> auto& m, auto& field) {
  field(m.listener, m.host, m.port, m.security_protocol);
}

void fields_of(Is<BrokerInfo> auto& m, auto& field) {
  field(m.id, m.epoch, m.endpoints, m.rack, m.address);
}

template <Is<Membership> Members>
void fields_of(Members& m, auto& field) {
  field(m.brokers, m.controller);
  // A peer may list them in any order.
  if constexpr (!std::is_const_v<Members>) {
    std::ranges::stable_sort(m.brokers, {}, &BrokerInfo::id);
  }
}

void fields_of(Is<SetAside> auto& m, auto& field) {
  field(clipped(m.path), clipped(m.cause));
}

void fields_of(Is<Statistics> auto& m, auto& field) {
  field(m.topics, m.partitions, m.offline_partitions, m.under_replicated_partitions,
        m.preferred_replica_imbalance, m.moving_partitions, m.topics_to_delete,
        m.replicas_to_delete, m.topics_ineligible_to_delete, m.replicas_ineligible_to_delete,
        m.events, m.leader_elections, m.unclean_leader_elections, m.refused_transitions);
}

void fields_of(Is<ClusterState> auto& m, auto& field) {
  field(m.controller_id, m.cursor.epoch, m.cursor.position, m.members, m.shutting_down,
        m.partitions, m.deleting, m.set_aside);
  fields_of(m.statistics, field);
}

void fields_of(Is<DescribeCluster> auto& /*m*/, auto& /*field*/) {}

/// Has the state as a structure of its own.
struct DescribedCluster {
  ClusterState state;

  static void fields(auto& m, auto& field) { field(m.state); }
};

using ClusterStateRequest = Whole<cluster_state_api, DescribeCluster>;
using ClusterStateResponse = WholeOrError<cluster_state_api, DescribedCluster>;

void fields_of(Is<FetchChanges> auto& m, auto& field) {
  field(m.after.epoch, m.after.position, m.max_wait);
}

struct FetchedChanges {
  /// Holds one partition or one membership. Of a removed partition only the id counts.
  struct Row {
    std::vector<PartitionPtr> partition;
    bool removed = false;
    std::vector<MembershipPtr> members;

    static void fields(auto& m, auto& field) { field(m.partition, m.removed, m.members); }
  };

  /// One or none.
  std::vector<ClusterState> snapshot;
  std::vector<Row> changes;
  Cursor next;

  static void fields(auto& m, auto& field) {
    field(m.snapshot, m.changes, m.next.epoch, m.next.position);
  }
};

using ChangesRequest = Whole<changes_api, FetchChanges>;
using ChangesResponse = WholeOrError<changes_api, FetchedChanges>;

void fields_of(Is<ExplainTopic> auto& m, auto& field) {
  field(m.topic, m.partition);
}

void fields_of(Is<Explanation::PastChange> auto& m, auto& field) {
  field(m.at, m.partition, m.leader_before, m.isr_before, clipped(m.cause));
}

void fields_of(Is<Explanation::Wait> auto& m, auto& field) {
  field(m.kind, m.partition, clipped(m.waits_for), clipped(m.remedy));
}

void fields_of(Is<Explanation> auto& m, auto& field) {
  field(m.epoch, m.history_begins, m.history_has_dropped, m.partitions, m.changes, m.waits);
}

using ExplainRequest = Whole<explain_api, ExplainTopic>;
using ExplainResponse = WholeOrError<explain_api, Explanation>;

void fields_of(Is<ModuleCall> auto& m, auto& field) {
  field(m.module, m.request, blob(m.body));
}

void fields_of(Is<ModuleCall::Response> auto& m, auto& field) {
  field(blob(m.body));
}

using ModuleCallRequest = Whole<module_call_api, ModuleCall>;
using ModuleCallResponse = WholeOrError<module_call_api, ModuleCall::Response>;

struct HostedControlRequest {
  static constexpr Api api = hosted_control_api;

  struct Entry {
    PartitionPtr partition;
    /// By the kind of request: whether it is new, whether it is deleted, or the mode of its stop.
    std::uint8_t flag = 0;

    static void fields(auto& m, auto& field) { field(m.partition, m.flag); }
  };

  /// LeaderAndIsr, UpdateMetadata or StopReplica.
  ApiKey kind{};
  ControlHeader header;
  std::vector<Entry> entries;
  MembershipPtr members;

  static void fields(auto& m, auto& field) {
    field(m.kind, m.header.controller_id, m.header.controller_epoch, m.header.broker_epoch,
          m.entries, m.members);
  }
};

void fields_of(Is<ControlResponse::Failure> auto& m, auto& field) {
  field(m.partition.topic, m.partition.partition, m.error);
}

void fields_of(Is<ControlResponse> auto& m, auto& field) {
  field(m.error, m.failures);
}

using HostedControlResponse = Whole<hosted_control_api, ControlResponse>;

} // namespace regent::wire
