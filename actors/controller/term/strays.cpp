#include "actors/controller/term/strays.hpp"

#include "actors/controller/reads.hpp"
#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <absl/strings/str_split.h>

namespace regent {

namespace {

bool outlived_its_topic(const Term& term, const TopicPartition& id, BrokerId broker,
                        store::Zxid recorded) {
  const Topic* topic = term.context.find(id.topic);
  if (topic == nullptr) {
    return !term.set_aside.contains(paths::topic(id.topic));
  }
  // Under Kafka's controller the broker may have come to serve the new topic after all.
  const Partition* partition = topic->partitions.find(id.partition);
  return recorded < topic->created &&
         (partition == nullptr ||
          (!partition->set_aside && !contains(partition->state->leadership.isr, broker)));
}

} // namespace

std::string stray_path(const TopicPartition& partition, BrokerId broker) {
  return fmt::format("{}/{}:{}:{}", paths::strays, partition.topic, partition.partition, broker);
}

bool needs_stray_record(const ControllerContext& context, const TopicPartition& partition,
                        BrokerId broker) {
  const auto known = context.strays.find(broker);
  return !context.regent_ids.contains(broker) &&
         (known == context.strays.end() || !known->second.contains(partition));
}

void note_strays(ControllerContext& context, const PartitionChange& change) {
  for (const Order order : change.orders) {
    if (order.kind == Order::Kind::DeleteReplica &&
        needs_stray_record(context, change.before->id, order.broker)) {
      context.strays[order.broker].insert(change.before->id);
    }
  }
}

Task<> load_strays(Term& term) {
  ControllerContext& context = term.context;
  const auto names = co_await read_children(term.host, paths::strays);
  Reads reads;
  for (const std::string& name : names) {
    reads.exists(paths::child(paths::strays, name));
  }
  const auto nodes = co_await reads.from(term.host);
  for (auto node = nodes.begin(); const std::string& name : names) {
    const store::Node& record = *node++;
    const std::vector<std::string> parts = absl::StrSplit(name, ':');
    const auto partition = parts.size() == 3 ? paths::number(parts[1]) : std::nullopt;
    const auto broker = parts.size() == 3 ? paths::number(parts[2]) : std::nullopt;
    if (partition && broker) {
      const TopicPartition id{parts[0], PartitionId{*partition}};
      context.strays[BrokerId{*broker}].insert(id);
      if (record.exists() && outlived_its_topic(term, id, BrokerId{*broker}, record.stat.created)) {
        context.orphans.emplace(BrokerId{*broker}, id);
      }
    } else {
      term.set_aside.add(paths::child(paths::strays, name),
                         "its name is not TOPIC:PARTITION:BROKER");
    }
  }
}

Task<> chase_strays(Term& term, BrokerId broker) {
  ControllerContext& context = term.context;
  const auto known = context.strays.find(broker);
  if (known == context.strays.end()) {
    co_return;
  }
  // Data is deleted only where the partition is known to live on elsewhere, or is being deleted.
  std::vector<TopicPartition> obsolete;
  for (const TopicPartition& id : known->second) {
    const auto key = context.key_of(id);
    const PartitionState* state = key ? context.at(*key).state.get() : nullptr;
    // An earlier controller may have erased the state, and not yet the topic.
    if (key && context.at(key->topic).being_deleted() && !state->leadership.stored() &&
        !contains(state->assignment.replicas, broker)) {
      context.orphans.emplace(broker, id);
    }
    if (context.orphans.contains({broker, id})) {
      term.outbox.note_orphan(broker, id);
      continue;
    }
    const std::string path = state == nullptr ? paths::topic(id.topic) : paths::partition_state(id);
    if (term.set_aside.contains(path)) {
      context.strays_wait_for.insert(path);
      continue;
    }
    if (state == nullptr || !state->leadership.stored() ||
        contains(state->assignment.replicas, broker) || contains(state->leadership.isr, broker)) {
      obsolete.push_back(id);
      continue;
    }
    Orders orders;
    orders.give(broker, Order::Kind::DeleteReplica);
    term.outbox.note(*key, std::move(orders), false);
  }
  co_await clear_strays(term, broker, std::move(obsolete));
}

Task<> chase_all_strays(Term& term) {
  const MembershipPtr members = term.context.members;
  for (const BrokerInfo& broker : members->brokers) {
    co_await chase_strays(term, broker.id);
  }
}

Task<> clear_strays(Term& term, BrokerId broker, std::vector<TopicPartition> partitions) {
  std::vector<std::string> records;
  for (const TopicPartition& id : partitions) {
    if (term.context.strays[broker].erase(id) > 0) {
      records.push_back(stray_path(id, broker));
    }
    if (const auto key = term.context.key_of(id);
        term.context.orphans.erase({broker, id}) > 0 && key) {
      term.context.backlog.insert(*key);
    }
  }
  co_await term.remove_all(std::move(records));
}

} // namespace regent
