#include "tests/differential/facts.hpp"

#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

namespace regent::test {
namespace {

/// Differs: Kafka tells brokers of a repeated replica as often as it is listed.
std::string describe_once(PartitionState state) {
  BrokerList distinct;
  for (const BrokerId id : state.assignment.replicas) {
    if (!contains(distinct, id)) {
      distinct.push_back(id);
    }
  }
  state.assignment.replicas = std::move(distinct);
  return describe(state);
}

void add_broker_facts(Facts& facts, BrokerId broker, const BrokerKnowledge& known,
                      const Snapshot& snapshot, bool is_stopping) {
  facts[fmt::format("broker {}: live brokers", broker)] = fmt::format("{}", known.live_brokers);
  for (const auto& [topic, partitions] : known.metadata) {
    for (const PartitionPtr& state : partitions) {
      if (state && topic != barrier_topic) {
        facts[fmt::format("broker {}: metadata of {}", broker, state->id)] = describe_once(*state);
      }
    }
  }
  // Differs: Kafka may start a replica again that is being deleted, or has stopped following.
  const auto is_compared = [&](const TopicPartition& id) {
    return id.topic != barrier_topic && !snapshot.deleting.contains(id.topic);
  };
  for (const auto& [id, role] : known.roles) {
    if (!is_compared(id)) {
      continue;
    }
    const auto subject = fmt::format("broker {}: role in {}", broker, id);
    if (role->leadership.leader == broker) {
      // Differs: Kafka does not tell a leader that is shutting down of a move's end.
      facts[subject] = is_stopping ? describe_leadership(role->leadership) : describe_once(*role);
    } else if (!is_stopping) {
      // A follower has no use for the ISR, and is not told when the leader changes it.
      facts[subject] = fmt::format("follows {}", role->leadership.leader);
    }
  }
  for (const TopicPartition& id : known.logs) {
    // Whether a replica that is out of sync has a log yet is of no consequence.
    const PartitionState* state = snapshot.find(id);
    if (is_compared(id) && state != nullptr && contains(state->leadership.isr, broker)) {
      facts[fmt::format("broker {}: log of {}", broker, id)] = "kept";
    }
  }
}

} // namespace

Facts facts_of(RecordedCluster& cluster, const Snapshot& snapshot, const BrokerList& stopping) {
  Facts facts;
  for (const auto& [id, state] : snapshot.partitions) {
    // Kafka empties the ISRs of a topic that it deletes. Regent saves those writes.
    facts[fmt::format("ZooKeeper: {}", id)] = snapshot.deleting.contains(id.topic)
                                                  ? describe_assignment(state.assignment)
                                                  : describe(state);
  }
  facts["ZooKeeper: deletions"] = fmt::format("{}", snapshot.deleting);
  if (snapshot.plan) {
    facts["ZooKeeper: plan"] = znodes::encode_plan(*snapshot.plan);
  }
  if (cluster.batches().read_one(paths::preferred_election)) {
    facts["ZooKeeper: preferred election"] = "pending";
  }
  facts["ZooKeeper: topic configs"] =
      fmt::format("{}", cluster.znodes().children("/config/topics"));
  facts["ZooKeeper: log directory notices"] =
      fmt::format("{}", cluster.znodes().children(paths::log_dir_notices).size());
  for (const BrokerId broker : cluster.brokers().running()) {
    add_broker_facts(facts, broker, cluster.brokers().knowledge(broker), snapshot,
                     contains(stopping, broker));
  }
  return facts;
}

std::vector<std::string> differences(const Facts& kafka, const Facts& regent) {
  Facts subjects = kafka;
  subjects.insert(regent.begin(), regent.end());
  std::vector<std::string> lines;
  for (const auto& entry : subjects) {
    const auto stated_by = [&](const Facts& facts) {
      return facts.contains(entry.first) ? facts.at(entry.first) : "nothing";
    };
    if (stated_by(kafka) != stated_by(regent)) {
      lines.push_back(fmt::format("{} | Kafka: {} | Regent: {}", entry.first, stated_by(kafka),
                                  stated_by(regent)));
    }
  }
  return lines;
}

} // namespace regent::test
