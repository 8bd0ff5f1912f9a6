#include "runtime/monitor/documents.hpp"

#include "messages/broker_list.hpp"
#include "runtime/monitor/http.hpp"
#include "runtime/monitor/json.hpp"

#include <fmt/chrono.h>

namespace regent::monitor {

namespace {

Json leader_json(BrokerId leader) {
  return leader == no_leader ? Json() : Json(leader.value());
}

Json number_json(std::optional<PartitionId> partition) {
  return partition ? Json(partition->value()) : Json();
}

Json time_json(Explanation::Time time) {
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(std::time_t{second.time_since_epoch().count()}),
                     (time - second).count());
}

Json error_json(const Error& error) {
  return {{"code", to_string(error.code)}, {"message", error.message}};
}

Json partition_json(const PartitionPtr& state) {
  return {{"topic", state->id.topic},
          {"partition", state->id.partition.value()},
          {"leader", leader_json(state->leadership.leader)},
          {"leader_epoch", state->leadership.leader_epoch.value()},
          {"isr", ids_json(state->leadership.isr)},
          {"replicas", ids_json(state->assignment.replicas)},
          {"adding", ids_json(state->assignment.adding)},
          {"removing", ids_json(state->assignment.removing)},
          {"offline_replicas", ids_json(state->offline_replicas)}};
}

Json partitions_where(const ClusterState& cluster, const auto& holds) {
  Json array = Json::array();
  for (const PartitionPtr& state : cluster.partitions) {
    if (holds(*state)) {
      array.push_back(partition_json(state));
    }
  }
  return array;
}

std::string address_of(const Endpoint& endpoint) {
  return endpoint.listener + "://" + to_string(HttpAddress{endpoint.host, endpoint.port});
}

/// As the gauge has it: a replica that a move is adding is not missed.
bool is_under_replicated(const PartitionState& state) {
  return state.leadership.stored() && state.leadership.isr.size() + state.assignment.adding.size() <
                                          state.assignment.replicas.size();
}

bool is_moving(const PartitionState& state) {
  return state.assignment.moving();
}

struct BrokerLoad {
  std::int64_t leaders = 0;
  std::int64_t replicas = 0;
};

/// Of the registered brokers, and of those that are down but have replicas.
std::map<BrokerId, BrokerLoad> broker_loads(const ClusterState& cluster) {
  std::map<BrokerId, BrokerLoad> loads;
  for (const BrokerInfo& broker : cluster.members->brokers) {
    loads.try_emplace(broker.id);
  }
  for (const PartitionPtr& state : cluster.partitions) {
    for (const BrokerId broker : state->assignment.replicas) {
      ++loads[broker].replicas;
    }
    if (state->leadership.leader != no_leader) {
      ++loads[state->leadership.leader].leaders;
    }
  }
  return loads;
}

Json brokers_json(const ClusterState& cluster, const std::map<BrokerId, ChannelReading>& channels) {
  Json brokers = Json::array();
  for (const auto& [id, load] : broker_loads(cluster)) {
    Json row{{"id", id.value()},           {"state", "down"},         {"rack", nullptr},
             {"endpoints", Json::array()}, {"leaders", load.leaders}, {"replicas", load.replicas},
             {"backlog", nullptr},         {"errors", nullptr}};
    if (const BrokerInfo* broker = cluster.members->find(id)) {
      row["state"] = contains(cluster.shutting_down, id) ? "shutting_down" : "up";
      row["rack"] = broker->rack ? Json(*broker->rack) : Json();
      row["endpoints"] = array_of(broker->endpoints, address_of);
    }
    if (const auto channel = channels.find(id); channel != channels.end()) {
      const ChannelBacklog& backlog = channel->second.backlog;
      row["backlog"] = {{"requests", backlog.requests},
                        {"partitions", backlog.partitions},
                        {"failed_attempts", backlog.failures}};
      if (const ChannelReading& reading = channel->second; reading.errors > 0) {
        row["errors"] = {{"responses", reading.errors},
                         {"refused_partitions", reading.refused_partitions},
                         {"latest", reading.latest_error}};
      }
    }
    brokers.push_back(std::move(row));
  }
  return brokers;
}

Json cluster_json(const ClusterState& cluster, const ControllerStats& stats) {
  const auto set_aside = [](const SetAside& znode) {
    return Json{{"path", znode.path}, {"cause", znode.cause}};
  };
  // One that is set aside keeps a leader that has gone.
  const auto is_offline = [&](const PartitionState& state) {
    return cluster.members->find(state.leadership.leader) == nullptr;
  };
  return {{"topics", cluster.statistics.topics},
          {"partitions", cluster.statistics.partitions},
          {"brokers", brokers_json(cluster, stats.channels())},
          {"offline", partitions_where(cluster, is_offline)},
          {"under_replicated", partitions_where(cluster, is_under_replicated)},
          {"moving", partitions_where(cluster, is_moving)},
          {"deleting", cluster.deleting},
          {"set_aside", array_of(cluster.set_aside, set_aside)}};
}

const char* role_name(Role role) {
  switch (role) {
  case Role::Active: return "active";
  case Role::Standby: return "standby";
  case Role::Stopped: break;
  }
  return "stopped";
}

const char* wait_name(Explanation::Wait::Kind kind) {
  using enum Explanation::Wait::Kind;
  switch (kind) {
  case Offline: return "offline";
  case Moving: return "moving";
  case Deleting: return "deleting";
  case SetAside: break;
  }
  return "set_aside";
}

Json change_json(const Explanation::PastChange& change) {
  const Leadership& after = change.partition->leadership;
  return {{"at", time_json(change.at)},
          {"partition", change.partition->id.partition.value()},
          {"leader_before", leader_json(change.leader_before)},
          {"leader", leader_json(after.leader)},
          {"isr_before", ids_json(change.isr_before)},
          {"isr", ids_json(after.isr)},
          {"leader_epoch", after.leader_epoch.value()},
          {"cause", change.cause}};
}

Json wait_json(const Explanation::Wait& wait) {
  return {{"kind", wait_name(wait.kind)},
          {"partition", number_json(wait.partition)},
          {"waits_for", wait.waits_for},
          {"remedy", wait.remedy}};
}

Json shortfall_json(const Explanation::Shortfall& shortfall) {
  return {{"kind", "under_replicated"},
          {"partition", shortfall.partition.value()},
          {"waits_for", shortfall.waits_for},
          {"remedy", shortfall.remedy}};
}

Json refusal_json(const RefusedRole& role) {
  return {{"kind", "refused"},
          {"partition", role.partition.value()},
          {"waits_for", fmt::format("broker {} to take its role: it answered LeaderAndIsr with {}",
                                    role.broker.value(), to_string(role.error))},
          {"remedy", fmt::format("mend what the log of broker {} names, and restart it",
                                 role.broker.value())}};
}

Json holder_json(const std::optional<RoleHolder>& holder) {
  if (!holder) {
    return {};
  }
  return {{"id", holder->id.value()},
          {"kind", holder->is_broker ? "broker" : "regent"},
          {"endpoints", array_of(holder->endpoints, address_of)}};
}

} // namespace

std::string status_document(BrokerId node, const ControllerStats& stats,
                            const Result<ClusterState>& cluster) {
  const Standing standing = stats.standing();
  Json document{
      {"id", node.value()},
      {"role", role_name(standing.role)},
      {"epoch", standing.role == Role::Active ? Json(standing.term.epoch.value()) : Json()},
      {"ready", standing.unready.empty()},
      {"unready_because", standing.unready.empty() ? Json() : Json(standing.unready)},
      {"queued_events", standing.queued_events},
      {"controller", holder_json(standing.holder)}};
  if (cluster) {
    document["cluster"] = cluster_json(*cluster, stats);
  } else {
    document["error"] = error_json(cluster.error());
  }
  return json_line(document);
}

std::string why_document(const ExplainTopic& question, const Explanation& answer,
                         const ControllerStats& stats) {
  Json waits = array_of(answer.waits, wait_json);
  for (const RefusedRole& role : stats.refused_roles(question.topic)) {
    if (question.partition.value_or(role.partition) == role.partition) {
      waits.push_back(refusal_json(role));
    }
  }
  return json_line({{"topic", question.topic},
                    {"partition", number_json(question.partition)},
                    {"epoch", answer.epoch.value()},
                    {"history_begins", time_json(answer.history_begins)},
                    {"history_has_dropped", answer.history_has_dropped},
                    {"partitions", array_of(answer.partitions, partition_json)},
                    {"changes", array_of(answer.changes, change_json)},
                    {"under_replicated", array_of(answer.under_replicated(), shortfall_json)},
                    {"waits", std::move(waits)}});
}

std::string error_document(const Error& error) {
  return json_line(Json::object({{"error", error_json(error)}}));
}

} // namespace regent::monitor
