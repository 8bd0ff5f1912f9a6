#include "actors/controller/term/topics.hpp"

#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent {

void forget_topic(Term& term, TopicKey key) {
  const Topic& topic = term.context.at(key);
  if (!topic.being_deleted()) {
    for (const auto& [number, partition] : topic.partitions) {
      term.history.record(PartitionRemoved{partition.state->id});
    }
  }
  term.forget_partitions(topic.keys());
  term.set_aside.remove(paths::topic(topic.name));
  term.set_aside.remove_below(paths::topic(topic.name));
  // A broker that stays registered is not asked at any other time.
  for (const auto& [broker, id] : term.context.remove_topic(key)) {
    if (term.context.is_registered(broker)) {
      term.outbox.note_orphan(broker, id);
    }
  }
}

TopicId make_topic_id(Term& term) {
  TopicId id;
  // Kafka's tools would take an id whose text starts with a dash for a flag.
  while (id.empty() || to_string(id).starts_with('-')) {
    std::ranges::generate(id.bytes, [&] { return static_cast<std::uint8_t>(term.random()); });
  }
  return id;
}

void announce_state(Term& term, PartitionKey key, bool to_replicas, Provenance provenance) {
  const ControllerContext& context = term.context;
  const PartitionPtr& state = context.at(key).state;
  if (!state->leadership.stored() || context.at(key.topic).being_deleted()) {
    return;
  }
  Orders orders;
  for (const BrokerId broker : state->assignment.replicas) {
    if (to_replicas && (context.is_live(broker, key) || broker == state->leadership.leader)) {
      orders.give(broker, Order::Kind::Serve);
    }
  }
  term.outbox.note(key, std::move(orders), true);
  term.history.record(PartitionChanged{state}, std::move(provenance));
}

void adopt_topic_id(Term& term, Topic& topic, const TopicId& id) {
  term.context.set_topic_id(topic, id);
  for (const PartitionKey key : topic.keys()) {
    announce_state(term, key, true, {});
  }
}

Task<TopicQueries> rewrite_topics(Term& term, const std::set<TopicKey>& topics, Rounds rounds) {
  std::vector<WriteGroup> groups;
  std::vector<TopicId> ids;
  for (const TopicKey key : topics) {
    const Topic& topic = term.context.at(key);
    znodes::Topic znode = topic.znode();
    if (znode.id.empty() && term.context.protocol().has_topic_ids()) {
      znode.id = make_topic_id(term);
    }
    ids.push_back(znode.id);
    groups.push_back(
        {store::Op::set(paths::topic(topic.name), znodes::encode_topic(znode), topic.version)});
  }
  const auto outcomes = co_await term.commit(std::move(groups), rounds);

  TopicQueries again;
  auto key = topics.begin();
  for (std::size_t index = 0; index < topics.size(); ++index) {
    Topic& topic = term.context.at(*key++);
    if (outcomes[index] == WriteOutcome::Conflict) {
      again[topic.name];
    } else if (outcomes[index] == WriteOutcome::Impossible) {
      topic.set_aside = true;
      term.set_aside.add(paths::topic(topic.name), "it cannot be written, for its size or its ACL");
    } else {
      topic.version = topic.version.next();
      if (topic.id != ids[index]) {
        adopt_topic_id(term, topic, ids[index]);
      }
    }
  }
  co_return again;
}

namespace {

bool watches_state(const ControllerContext& context, const PartitionState& state) {
  // A leader that writes the ISR itself can take a minute to say so, and a move would wait as long.
  return context.settings.watch_partition_state ||
         (context.protocol().leaders_write_isr() && state.assignment.moving());
}

} // namespace

void watch_states(Term& term, const PartitionKeys& keys) {
  std::vector<SeenZnode> seen;
  for (const PartitionKey key : keys) {
    const Partition* partition = term.context.find(key);
    if (partition != nullptr && partition->state->leadership.stored() &&
        watches_state(term.context, *partition->state)) {
      seen.push_back({paths::partition_state(partition->state->id),
                      state_version(partition->state->leadership)});
    }
  }
  term.modifications->watch(std::move(seen));
}

} // namespace regent
