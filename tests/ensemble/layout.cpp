#include "tests/ensemble/layout.hpp"

#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent::test {
namespace {

using Faults = std::vector<std::string>;
using Statements = std::map<TopicPartition, std::string>;

void compare(Faults& faults, const std::string& subject, const Statements& found,
             const Statements& expected) {
  for (const auto& [id, wanted] : expected) {
    const auto actual = found.find(id);
    if (actual == found.end() || actual->second != wanted) {
      faults.push_back(fmt::format("{} of {}: {}, and not {}", subject, id,
                                   actual == found.end() ? "none" : actual->second, wanted));
    }
  }
  for (const auto& [id, actual] : found) {
    if (id.topic != barrier_topic && !expected.contains(id)) {
      faults.push_back(fmt::format("{} of {}: {}, and not none", subject, id, actual));
    }
  }
}

std::string as_metadata(const PartitionState& state) {
  return fmt::format("{} at epochs {} and {}", describe(state), state.leadership.leader_epoch,
                     state.leadership.partition_epoch);
}

std::string as_role(const PartitionState& state) {
  return fmt::format("leader {} at epoch {}", state.leadership.leader,
                     state.leadership.leader_epoch);
}

std::vector<PartitionPtr> metadata_of(const BrokerKnowledge& known) {
  std::vector<PartitionPtr> states;
  for (const auto& [topic, partitions] : known.metadata) {
    std::ranges::copy_if(partitions, std::back_inserter(states), [](const PartitionPtr& state) {
      return state && state->id.topic != barrier_topic;
    });
  }
  return states;
}

void check_store(Faults& faults, RecordedCluster& cluster, const Snapshot& store,
                 const Layout& expected) {
  Statements found;
  for (const auto& [id, state] : store.partitions) {
    found[id] = describe(state);
  }
  Statements wanted;
  std::set<std::string> topics{barrier_topic};
  for (const auto& [id, placed] : expected) {
    const Leadership leadership{
        .leader = placed.isr.front(), .isr = placed.isr, .partition_epoch = PartitionEpoch(0)};
    wanted[id] = describe({.assignment = {placed.replicas}, .leadership = leadership});
    topics.insert(id.topic);
  }
  compare(faults, "the znodes", found, wanted);

  if (const auto configs = cluster.znodes().children("/config/topics");
      !std::ranges::equal(configs, topics)) {
    faults.push_back(fmt::format("there are configs of {}", configs));
  }
  const auto strays = cluster.znodes().children(paths::strays);
  if (!store.deleting.empty() || store.plan || !strays.empty()) {
    faults.push_back(fmt::format("left over are {} markers, {} stray replicas and {} plan",
                                 store.deleting.size(), strays.size(), store.plan ? "a" : "no"));
  }
}

void check_broker(Faults& faults, BrokerId broker, const BrokerKnowledge& known,
                  const Snapshot& store) {
  struct View {
    Statements metadata;
    Statements roles;
    Statements logs;
  };
  View found;
  for (const PartitionPtr& state : metadata_of(known)) {
    found.metadata[state->id] = as_metadata(*state);
  }
  for (const auto& [id, role] : known.roles) {
    found.roles[id] = as_role(*role);
  }
  for (const TopicPartition& id : known.logs) {
    found.logs[id] = "kept";
  }
  View wanted;
  for (const auto& [id, state] : store.partitions) {
    wanted.metadata[id] = as_metadata(state);
    if (contains(state.assignment.replicas, broker)) {
      wanted.roles[id] = as_role(state);
      wanted.logs[id] = "kept";
    }
  }
  compare(faults, fmt::format("broker {}'s metadata", broker), found.metadata, wanted.metadata);
  compare(faults, fmt::format("broker {}'s role", broker), found.roles, wanted.roles);
  compare(faults, fmt::format("broker {}'s log", broker), found.logs, wanted.logs);
}

} // namespace

Layout layout_of(int topics) {
  Layout layout;
  BrokerList replicas{BrokerId(2), BrokerId(3), last_broker};
  for (int topic = 0; topic < topics; ++topic) {
    for (int partition = 0; partition < 100; ++partition) {
      layout[{fmt::format("orders-{:02}", topic), PartitionId(partition)}] = {replicas};
      std::ranges::rotate(replicas, replicas.begin() + 1);
    }
  }
  return layout;
}

Faults departures(RecordedCluster& cluster, const Snapshot& store, const Layout& expected) {
  Faults faults;
  check_store(faults, cluster, store, expected);
  const ControllerEpoch epoch(cluster.znodes().controller_epoch());
  const BrokerList running = cluster.brokers().running();
  for (const BrokerId broker : running) {
    const BrokerKnowledge& known = cluster.brokers().knowledge(broker);
    check_broker(faults, broker, known, store);
    if (known.controller_epoch != epoch || known.live_brokers != running) {
      faults.push_back(fmt::format("broker {} knows of {} at epoch {}, and not of {} at {}", broker,
                                   known.live_brokers, known.controller_epoch, running, epoch));
    }
  }
  return faults;
}

Faults told_too_soon(RecordedCluster& cluster, const Snapshot& store) {
  Faults faults;
  for (const BrokerId broker : cluster.brokers().running()) {
    const BrokerKnowledge& known = cluster.brokers().knowledge(broker);
    std::vector<PartitionPtr> told = metadata_of(known);
    std::ranges::transform(known.roles, std::back_inserter(told),
                           [](const auto& entry) { return entry.second; });
    for (const PartitionPtr& state : told) {
      const PartitionState* stored = store.find(state->id);
      if (stored != nullptr && !store.deleting.contains(state->id.topic) &&
          state->leadership.partition_epoch > stored->leadership.partition_epoch) {
        faults.push_back(fmt::format("broker {} was told {} for {}, and the store has {}", broker,
                                     as_metadata(*state), state->id, as_metadata(*stored)));
      }
    }
  }
  return faults;
}

} // namespace regent::test
