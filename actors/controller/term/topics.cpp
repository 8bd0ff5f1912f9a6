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
  // These become orphans, and a broker that stays registered is not asked at any other time.
  for (const auto& [broker, strays] : term.context.strays) {
    for (auto id = strays.lower_bound({topic.name, PartitionId{0}});
         id != strays.end() && id->topic == topic.name && term.context.is_registered(broker);
         ++id) {
      term.outbox.note_orphan(broker, *id);
    }
  }
  term.context.remove_topic(key);
}

TopicId make_topic_id(Term& term) {
  TopicId id;
  // Kafka's tools would take an id whose text starts with a dash for a flag.
  while (id.empty() || to_string(id).starts_with('-')) {
    std::ranges::generate(id.bytes, [&] { return static_cast<std::uint8_t>(term.random()); });
  }
  return id;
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
