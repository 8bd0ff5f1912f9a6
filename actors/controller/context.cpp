#include "actors/controller/context.hpp"

#include "messages/broker_list.hpp"
#include "messages/without_data.hpp"

#include <algorithm>
#include <utility>

namespace regent {

namespace {

void set_membership(PartitionSet& set, PartitionKey key, bool member) {
  if (member) {
    set.insert(key);
  } else {
    set.erase(key);
  }
}

auto range_of(const PartitionSet& set, TopicKey topic) {
  return std::pair(set.lower_bound({topic, PartitionId{0}}),
                   set.lower_bound({topic.next(), PartitionId{0}}));
}

void erase_topic(PartitionSet& set, TopicKey topic) {
  set.erase(set.lower_bound({topic, PartitionId{0}}),
            set.lower_bound({topic.next(), PartitionId{0}}));
}

bool is_led_by_stranger(const PartitionState& state) {
  return state.leadership.leader != no_leader &&
         !contains(state.assignment.replicas, state.leadership.leader);
}

bool can_collide(std::string_view name) {
  return name.find_first_of("._") != std::string_view::npos;
}

} // namespace

PartitionKeys keys_of(const PartitionSet& set, TopicKey topic) {
  const auto [first, last] = range_of(set, topic);
  return {first, last};
}

std::string metric_name(std::string_view topic) {
  std::string name(topic);
  std::ranges::replace(name, '.', '_');
  return name;
}

PartitionKeys Topic::keys() const {
  PartitionKeys result;
  result.reserve(partitions.size());
  for (const auto& [number, partition] : partitions) {
    result.push_back({key, number});
  }
  return result;
}

znodes::Topic Topic::znode() const {
  znodes::Topic result{.id = id};
  for (const auto& [number, partition] : partitions) {
    result.partitions.emplace_hint(result.partitions.end(), number, partition.state->assignment);
  }
  result.odd = odd;
  for (const auto& [number, lists] : odd) {
    if (!lists.usable()) {
      result.partitions.try_emplace(number);
    }
  }
  return result;
}

znodes::AssignmentViews Topic::assignments() const {
  znodes::AssignmentViews views;
  views.reserve(partitions.size());
  for (const auto& [number, partition] : partitions) {
    views.emplace_back(number, &partition.state->assignment);
  }
  return views;
}

bool ControllerContext::is_serving(BrokerId broker, PartitionKey key) const {
  const auto failed = on_failed_disk.find(broker);
  return is_registered(broker) && !has_orphan(broker, key) &&
         (failed == on_failed_disk.end() || !failed->second.contains(key));
}

BrokerList ControllerContext::offline_among(const BrokerList& replicas, PartitionKey key) const {
  return only(replicas, [&](BrokerId broker) { return !is_serving(broker, key); });
}

const Topic* ControllerContext::find(TopicKey key) const {
  const auto found = by_key_.find(key.value());
  return found == by_key_.end() ? nullptr : found->second;
}

Topic* ControllerContext::find(TopicKey key) {
  const auto found = by_key_.find(key.value());
  return found == by_key_.end() ? nullptr : found->second;
}

const Topic* ControllerContext::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

Topic* ControllerContext::find(std::string_view name) {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

const Topic* ControllerContext::find(const TopicId& topic_id) const {
  const auto found = by_id_.find(topic_id.bytes);
  return found == by_id_.end() ? nullptr : find(found->second);
}

const Partition* ControllerContext::find(PartitionKey key) const {
  const Topic* topic = find(key.topic);
  return topic == nullptr ? nullptr : topic->partitions.find(key.partition);
}

std::optional<PartitionKey> ControllerContext::key_of(const TopicPartition& partition) const {
  const Topic* topic = find(partition.topic);
  if (topic == nullptr || !topic->partitions.contains(partition.partition)) {
    return std::nullopt;
  }
  return PartitionKey{topic->key, partition.partition};
}

const Topic* ControllerContext::find_colliding(std::string_view name) const {
  const std::string metric = metric_name(name);
  for (auto entry = by_metric_name_.lower_bound({metric, TopicKey{}});
       entry != by_metric_name_.end() && entry->first == metric; ++entry) {
    if (const Topic& topic = at(entry->second); topic.name != name) {
      return &topic;
    }
  }
  return nullptr;
}

PartitionKeys ControllerContext::all_partitions() const {
  PartitionKeys keys;
  for (const auto& [name, topic] : topics_) {
    std::ranges::copy(topic.keys(), std::back_inserter(keys));
  }
  return keys;
}

PartitionKeys ControllerContext::hosted_by(BrokerId broker) const {
  const auto found = hosted_.find(broker);
  return found == hosted_.end() ? PartitionKeys{}
                                : PartitionKeys(found->second.begin(), found->second.end());
}

PartitionKeys ControllerContext::hosted_by_any(const BrokerList& brokers) const {
  PartitionKeys keys;
  for (const BrokerId broker : brokers) {
    std::ranges::copy(hosted_by(broker), std::back_inserter(keys));
  }
  return keys;
}

void ControllerContext::remove_brokers(const BrokerList& dead) {
  auto survivors = std::make_shared<Membership>(*members);
  std::erase_if(survivors->brokers,
                [&](const BrokerInfo& broker) { return contains(dead, broker.id); });
  members = std::move(survivors);
  for (const BrokerId broker : dead) {
    shutting_down.erase(broker);
    on_failed_disk.erase(broker);
  }
}

void ControllerContext::require_new_epoch(PartitionKey key) {
  Partition& partition = at(key);
  partition.epoch_floor = std::max(partition.epoch_floor.value_or(LeaderEpoch()),
                                   partition.state->leadership.leader_epoch);
}

std::map<BrokerId, std::int64_t> ControllerContext::replica_counts() const {
  std::map<BrokerId, std::int64_t> counts;
  for (const auto& [broker, hosted] : hosted_) {
    if (!hosted.empty() && broker.value() >= 0 && !regent_ids.contains(broker)) {
      counts.emplace(broker, std::ssize(hosted));
    }
  }
  return counts;
}

std::int64_t ControllerContext::replicas_on(BrokerId broker) const {
  const auto found = hosted_.find(broker);
  return found == hosted_.end() ? 0 : std::ssize(found->second);
}

Topic& ControllerContext::add_topic(const std::string& name, store::Zxid created) {
  last_key_ = last_key_.next();
  Topic& topic = topics_[name];
  topic.key = last_key_;
  topic.name = name;
  topic.created = created;
  by_key_[topic.key.value()] = &topic;
  by_name_[topics_.find(name)->first] = &topic;
  if (can_collide(name)) {
    by_metric_name_.emplace(metric_name(name), topic.key);
  }
  ++statistics.topics;
  return topic;
}

void ControllerContext::set_topic_id(Topic& topic, const TopicId& topic_id) {
  topic.id = topic_id;
  by_id_[topic_id.bytes] = topic.key;
  for (auto& [number, partition] : topic.partitions) {
    auto state = std::make_shared<PartitionState>(*partition.state);
    state->topic_id = topic_id;
    partition.state = std::move(state);
  }
}

Partition& ControllerContext::put(PartitionKey key, PartitionPtr state) {
  Topic& topic = at(key.topic);
  Partition& partition = topic.partitions[key.partition];
  const PartitionPtr old = std::exchange(partition.state, std::move(state));
  const PartitionState& now = *partition.state;

  if (old) {
    count(topic, *old, -1);
  }
  count(topic, now, +1);
  if (old && is_led_by_stranger(*old)) {
    hosted_[old->leadership.leader].erase(key);
  }
  if (!old || old->assignment != now.assignment) {
    if (old) {
      for (const BrokerId broker : without(old->assignment.replicas, now.assignment.replicas)) {
        hosted_[broker].erase(key);
        // One without data would otherwise go round and round the brokers that refuse it.
        if (const auto failed = on_failed_disk.find(broker);
            failed != on_failed_disk.end() && !has_no_data(now.topic_id)) {
          failed->second.erase(key);
        }
      }
    }
    for (const BrokerId broker : now.assignment.replicas) {
      PartitionSet& hosted = hosted_[broker];
      hosted.insert(hosted.end(), key);
    }
    set_membership(moving_, key, now.assignment.moving());
    const auto odd = topic.odd.find(key.partition);
    if (old && odd != topic.odd.end() && odd->second.usable()) {
      topic.odd.erase(odd);
    }
  }
  if (is_led_by_stranger(now)) {
    hosted_[now.leadership.leader].insert(key);
  }
  if (!old || old->leadership.leader != now.leadership.leader) {
    set_membership(leaderless_, key, now.leadership.leader == no_leader);
  }
  return partition;
}

void ControllerContext::set_deletion_phase(Topic& topic, std::optional<Deletion::Phase> phase) {
  count_all(topic, -1);
  if (phase) {
    (topic.deletion ? *topic.deletion : topic.deletion.emplace()).phase = *phase;
    deleting_.insert(topic.key);
  } else {
    topic.deletion.reset();
    deleting_.erase(topic.key);
  }
  count_all(topic, +1);
}

void ControllerContext::add_ineligible_replicas(Topic& topic, std::int64_t replicas) {
  count_deletion(topic, -1);
  topic.deletion.value().ineligible += replicas;
  count_deletion(topic, +1);
}

std::vector<std::pair<BrokerId, TopicPartition>> ControllerContext::remove_topic(TopicKey key) {
  const Topic& topic = at(key);
  count_all(topic, -1);
  --statistics.topics;

  for (auto* index : {&hosted_, &on_failed_disk}) {
    for (auto& [broker, keys] : *index) {
      erase_topic(keys, key);
    }
  }
  for (PartitionSet* keys : {&backlog, &leaderless_, &moving_}) {
    erase_topic(*keys, key);
  }
  std::vector<std::pair<BrokerId, TopicPartition>> orphaned;
  for (const auto& [broker, partitions] : strays) {
    for (auto id = partitions.lower_bound({topic.name, PartitionId{0}});
         id != partitions.end() && id->topic == topic.name; ++id) {
      orphaned.emplace_back(broker, *id);
    }
  }
  orphans.insert(orphaned.begin(), orphaned.end());
  deleting_.erase(key);
  deletions_due.erase(key);
  if (find(topic.id) == &topic) {
    by_id_.erase(topic.id.bytes);
  }
  by_metric_name_.erase({metric_name(topic.name), key});
  by_key_.erase(key.value());
  by_name_.erase(topic.name);
  topics_.erase(topics_.find(topic.name));
  return orphaned;
}

void ControllerContext::count(const Topic& topic, const PartitionState& state, int sign) {
  const auto add = [sign](std::int64_t& gauge, bool holds) { gauge += holds ? sign : 0; };
  const BrokerList& replicas = state.assignment.replicas;
  const Leadership& leadership = state.leadership;

  statistics.partitions += sign;
  if (topic.deletion) {
    statistics.replicas_to_delete += sign * std::ssize(replicas);
  }
  if (topic.being_deleted()) {
    return;
  }
  add(statistics.moving_partitions, state.assignment.moving());
  add(statistics.offline_partitions, leadership.leader == no_leader);
  if (leadership.stored()) {
    add(statistics.preferred_replica_imbalance, leadership.leader != replicas.front());
    add(statistics.under_replicated_partitions,
        leadership.isr.size() + state.assignment.adding.size() < replicas.size());
  }
}

void ControllerContext::count_deletion(const Topic& topic, int sign) {
  if (!topic.deletion) {
    return;
  }
  const std::int64_t ineligible = topic.deletion->ineligible;
  statistics.topics_to_delete += sign;
  statistics.topics_ineligible_to_delete += ineligible > 0 || !topic.being_deleted() ? sign : 0;
  statistics.replicas_ineligible_to_delete += sign * ineligible;
}

void ControllerContext::count_all(const Topic& topic, int sign) {
  count_deletion(topic, sign);
  for (const auto& [number, partition] : topic.partitions) {
    count(topic, *partition.state, sign);
  }
}

} // namespace regent
