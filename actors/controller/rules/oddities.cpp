#include "actors/controller/rules/oddities.hpp"

#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent {

namespace {

void add_state_oddities(const PartitionState& state, ControllerEpoch epoch,
                        std::vector<Oddity>& found) {
  const Leadership& now = state.leadership;
  const BrokerList& replicas = state.assignment.replicas;
  const auto add = [&](std::string fault, std::string remedy) {
    found.push_back({paths::partition_state(state.id), state.id.partition, std::move(fault),
                     std::move(remedy)});
  };
  if (now.controller_epoch > epoch) {
    found.push_back(later_epoch_of(state, epoch));
  }
  const bool led = now.leader != no_leader;
  if (led && !contains(replicas, now.leader)) {
    add(fmt::format("its leader {} is not among the replicas {}", now.leader, replicas),
        "reassign the partition, and the target will copy from that leader");
  } else if (led && !contains(now.isr, now.leader)) {
    add(fmt::format("its leader {} is not in the ISR {}", now.leader, now.isr),
        "write the state with the leader in its ISR, and a higher leader_epoch");
  } else if (now.isr.empty()) {
    add("its ISR names no broker, so none is known to have its records",
        "ask for an unclean election");
  } else if (std::ranges::find_first_of(now.isr, replicas) == now.isr.end()) {
    add(fmt::format("no member of its ISR {} is among the replicas {}", now.isr, replicas),
        "reassign the partition to include one, or ask for an unclean election");
  }
}

std::optional<PartitionId> first_gap(const znodes::OddPartitions& odd,
                                     const std::vector<const PartitionState*>& states) {
  PartitionId next{0};
  for (auto state = states.begin();; next = next.next()) {
    if (state != states.end() && (*state)->id.partition == next) {
      ++state;
    } else if (!odd.contains(next)) {
      const bool more = state != states.end() || odd.upper_bound(next) != odd.end();
      return more ? std::optional(next) : std::nullopt;
    }
  }
}

} // namespace

Oddity oddity_of(const TopicPartition& id, const znodes::OddLists& lists) {
  Oddity oddity{paths::partition(id), id.partition, "in the topic's znode, " + lists.fault};
  if (lists.usable()) {
    oddity.fault += fmt::format(", so the replicas are taken to be {}", lists.meaning.replicas);
    oddity.remedy = "reassign the partition, if only to the same brokers";
  } else {
    oddity.fault += ", so the partition has no usable replica";
    oddity.remedy = id.partition.value() < 0 ? "take it out of that znode"
                                             : "reassign the partition to live brokers";
  }
  return oddity;
}

Oddity later_epoch_of(const PartitionState& state, ControllerEpoch epoch) {
  const ControllerEpoch later = state.leadership.controller_epoch;
  return {paths::partition_state(state.id), state.id.partition,
          fmt::format("its controller_epoch is {}, above {} in {}, so it keeps its stored leader, "
                      "alive or not",
                      later, epoch, paths::controller_epoch),
          fmt::format("set {} to at least {}, and remove {}", paths::controller_epoch, later,
                      paths::controller)};
}

std::vector<Oddity> find_oddities(const std::string& topic, const znodes::OddPartitions& odd,
                                  const std::vector<const PartitionState*>& states,
                                  ControllerEpoch epoch) {
  std::vector<Oddity> found;
  if (const auto gap = first_gap(odd, states)) {
    found.push_back({paths::partitions(topic), std::nullopt,
                     fmt::format("the topic lacks partition {} and has higher ones, so it cannot "
                                 "grow, and producers may choose one that is not there",
                                 *gap),
                     fmt::format("add the missing partitions to {}", paths::topic(topic))});
  }
  for (const auto& [number, lists] : odd) {
    found.push_back(oddity_of({topic, number}, lists));
  }
  for (const PartitionState* state : states) {
    if (state->leadership.stored()) {
      add_state_oddities(*state, epoch, found);
    }
  }
  return found;
}

std::vector<Oddity> find_oddities(const ControllerContext& context, const Topic& topic) {
  if (topic.being_deleted()) {
    return {};
  }
  std::vector<const PartitionState*> states;
  states.reserve(topic.partitions.size());
  for (const auto& [number, partition] : topic.partitions) {
    states.push_back(partition.state.get());
  }
  return find_oddities(topic.name, topic.odd, states, context.epoch);
}

} // namespace regent
