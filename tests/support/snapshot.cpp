#include "tests/support/snapshot.hpp"

#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent::test {
namespace {

BrokerList as_set(BrokerList brokers) {
  std::ranges::sort(brokers);
  return brokers;
}

void read_states(RecordedCluster& cluster, Snapshot& snapshot) {
  std::vector<std::string> state_paths;
  state_paths.reserve(snapshot.partitions.size());
  for (const auto& [id, state] : snapshot.partitions) {
    state_paths.push_back(paths::partition_state(id));
  }
  const auto nodes = cluster.batches().read(state_paths);
  auto node = nodes.begin();
  for (auto& [id, state] : snapshot.partitions) {
    if (const auto& found = *node++) {
      state.leadership = *znodes::decode_state(found->data, store::Version(found->version));
    }
  }
}

} // namespace

const PartitionState* Snapshot::find(const TopicPartition& id) const {
  const auto found = partitions.find(id);
  return found != partitions.end() ? &found->second : nullptr;
}

std::string describe_assignment(const Assignment& assignment) {
  return assignment.moving() ? fmt::format("replicas {} adding {} removing {}", assignment.replicas,
                                           as_set(assignment.adding), as_set(assignment.removing))
                             : fmt::format("replicas {}", assignment.replicas);
}

std::string describe_leadership(const Leadership& leadership) {
  if (!leadership.stored()) {
    return "no state";
  }
  return fmt::format("leader {} ISR {}{}", leadership.leader, as_set(leadership.isr),
                     leadership.recovery == LeaderRecovery::Recovering ? " recovering" : "");
}

std::string describe(const PartitionState& state) {
  return describe_assignment(state.assignment) + ", " + describe_leadership(state.leadership);
}

Snapshot take_snapshot(RecordedCluster& cluster) {
  Snapshot snapshot;
  for (const std::string& name : cluster.znodes().children(paths::topics)) {
    const auto node = cluster.batches().read_one(paths::topic(name));
    if (!node || name == barrier_topic) {
      continue;
    }
    const znodes::Topic topic = *znodes::decode_topic(node->data);
    snapshot.topics[name] = topic.id;
    const auto config = cluster.batches().read_one(paths::topic_config(name));
    if (config &&
        (*znodes::decode_config(config->data))["unclean.leader.election.enable"] == "true") {
      snapshot.unclean.insert(name);
    }
    for (const auto& [number, assignment] : topic.partitions) {
      snapshot.partitions[{name, number}] = {{name, number}, topic.id, assignment};
    }
  }
  read_states(cluster, snapshot);
  const auto markers = cluster.znodes().children(paths::deletion_markers);
  snapshot.deleting.insert(markers.begin(), markers.end());
  if (const auto plan = cluster.batches().read_one(paths::reassignment_plan)) {
    snapshot.plan = *znodes::decode_plan(plan->data);
  }
  return snapshot;
}

std::vector<std::string> stray_logs(RecordedCluster& cluster, const Snapshot& snapshot) {
  std::vector<std::string> lines;
  for (const BrokerId broker : cluster.brokers().running()) {
    for (const TopicPartition& id : cluster.brokers().knowledge(broker).logs) {
      const PartitionState* state = snapshot.find(id);
      const bool is_assigned = state != nullptr && contains(state->assignment.replicas, broker);
      const auto record = fmt::format("{}/{}:{}:{}", paths::strays, id.topic, id.partition, broker);
      if (id.topic != barrier_topic && !is_assigned && !cluster.batches().read_one(record)) {
        lines.push_back(fmt::format("broker {} is left with a log of {}", broker, id));
      }
    }
  }
  return lines;
}

std::vector<std::string> epoch_faults(const Snapshot& before, const Snapshot& after) {
  std::vector<std::string> lines;
  for (const auto& [id, state] : after.partitions) {
    const PartitionState* earlier = before.find(id);
    if (earlier == nullptr || earlier->topic_id != state.topic_id) {
      continue;
    }
    const Leadership& was = earlier->leadership;
    const Leadership& now = state.leadership;
    const bool sound = (was.leader == now.leader ? now.leader_epoch >= was.leader_epoch
                                                 : now.leader_epoch > was.leader_epoch) &&
                       (was == now || now.partition_epoch > was.partition_epoch) &&
                       now.controller_epoch >= was.controller_epoch;
    if (!sound) {
      lines.push_back(fmt::format("{} went from {} at {} to {} at {}", id,
                                  znodes::encode_state(was), was.partition_epoch,
                                  znodes::encode_state(now), now.partition_epoch));
    }
  }
  return lines;
}

} // namespace regent::test
