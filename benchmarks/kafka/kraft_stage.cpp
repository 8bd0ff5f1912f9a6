#include "benchmarks/kafka/kraft_stage.hpp"

#include "benchmarks/kafka/figures.hpp"
#include "messages/broker_list.hpp"

namespace regent::versus {
namespace {

/// KRaft refuses a request that needs more, and appends a broker's departure in parts of this size.
constexpr int records_per_batch = 10'000;
constexpr int most_topics_per_call = 100;

} // namespace

KraftStage::KraftStage(Round round, KraftCluster& cluster)
    : Contestant(std::move(round)), cluster_(&cluster) {}

void KraftStage::create_topics() {
  const int width = layout.partitions_per_topic();
  const int per_call = std::clamp(records_per_batch / (width + 1), 1, most_topics_per_call);
  Load load(port(), layout.creation_calls(per_call, timeout()), many_connections);
  record({figures::create}, time_creation(load, layout));

  std::map<std::string, TopicId> ids;
  for (const Reply& reply : load.replies()) {
    for (const auto& topic : std::get<CreateTopics::Response>(reply.response).topics) {
      ids[topic.name] = topic.id;
    }
  }
  states_.clear();
  for (int index = 0; index < layout.partitions; ++index) {
    const TopicPartition id = layout.partition(index);
    const BrokerList replicas = layout.replicas(index);
    const Leadership first{.leader = replicas.front(),
                           .leader_epoch = LeaderEpoch(0),
                           .isr = replicas,
                           .partition_epoch = PartitionEpoch(0)};
    states_.push_back(
        std::make_shared<PartitionState>(PartitionState{id, ids.at(id.topic), {replicas}, first}));
  }
}

void KraftStage::delete_topics() {
  record({figures::deletion}, time_deletion(layout));
}

void KraftStage::fail_broker() {
  record({figures::failure}, time_departure(failing_broker, &KraftCluster::kill));
}

void KraftStage::shut_down_broker() {
  record({figures::shutdown}, time_departure(stopping_broker, &KraftCluster::begin_shutdown));
}

BrokerEpoch KraftStage::epoch(BrokerId broker) const {
  return cluster_->epoch(broker);
}

double KraftStage::time_changes(Load& load, const std::vector<Effect>& effects) {
  apply(effects);
  return time_load(load, std::ssize(effects));
}

double KraftStage::time_creation(Load& load, const Layout& topics) {
  return time_load(load, topics.topics + topics.partitions);
}

double KraftStage::time_deletion(const Layout& topics) {
  Load load(port(), topics.deletion_calls(most_topics_per_call, timeout()), many_connections);
  return time_load(load, topics.topics);
}

double KraftStage::time_load(Load& load, std::int64_t records) {
  return cluster_->time(records, [&] { load.run(); }, [&] { std::ignore = load.replies(); });
}

double KraftStage::time_departure(BrokerId broker, void (KraftCluster::*leave)(BrokerId)) {
  std::vector<Effect> effects;
  for (int index = 0; index < layout.partitions; ++index) {
    if (const Leadership& now = states_[index]->leadership; contains(now.isr, broker)) {
      const BrokerList rest = without(now.isr, {broker});
      effects.push_back({index, now.leader == broker ? rest.front() : now.leader, rest});
    }
  }
  // One more is about the broker itself.
  std::int64_t records = std::ssize(effects) + 1;

  // Kafka 3.9 gives up its leadership if the last part comes out empty, as it does at the usual
  // size. One partition on each broker adds three records.
  const Layout padding{layout.brokers, 1, layout.brokers, "padding"};
  const bool is_padded = records % records_per_batch == 0;
  if (is_padded) {
    Load load(port(), padding.creation_calls(1, timeout()), 1);
    std::ignore = time_creation(load, padding);
    records += std::ssize(padding.replicas(0));
  }
  const double seconds = cluster_->time(records, [&] { (cluster_->*leave)(broker); });
  apply(effects);
  cluster_->restart(broker);
  if (is_padded) {
    std::ignore = time_deletion(padding);
  }
  return seconds;
}

void KraftStage::apply(const std::vector<Effect>& effects) {
  for (const auto& [index, leader, isr] : effects) {
    auto state = std::make_shared<PartitionState>(*states_[index]);
    Leadership& now = state->leadership;
    if (std::exchange(now.leader, leader) != leader) {
      now.leader_epoch = now.leader_epoch.next();
    }
    now.isr = isr;
    now.partition_epoch = now.partition_epoch.next();
    states_[index] = std::move(state);
  }
}

} // namespace regent::versus
