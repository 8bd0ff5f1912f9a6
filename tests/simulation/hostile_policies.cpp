// Policies that answer at random, throw, and give every kind of bad answer.
#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "tests/simulation/witness.hpp"

namespace regent::test {

namespace {

constexpr BrokerId unknown_broker{77};

BrokerId choose_leader(const WitnessPtr& witness, const LeaderQuestion& asked) {
  const BrokerList& replicas = asked.partition.assignment.replicas;
  const BrokerList& isr = asked.partition.leadership.isr;
  const auto is_up = [&](BrokerId id) { return asked.members.find(id) != nullptr; };
  const bool any = asked.why == Election::Initial || asked.why == Election::OfflineOrUnclean;
  witness->require(contains(asked.candidates, asked.by_default) &&
                       std::ranges::all_of(asked.candidates, is_up) &&
                       (any || is_subset(asked.candidates, isr)),
                   promise::safe_candidates,
                   fmt::format("{} for {}", asked.candidates, testkit::to_string(asked.partition)));

  witness->chosen.erase(asked.partition.id);
  if (witness->random.percent(50)) {
    const BrokerId choice = witness->random.pick(asked.candidates);
    if (choice != asked.by_default && choice != asked.partition.leadership.leader) {
      witness->chosen[asked.partition.id] = choice;
    }
    return choice;
  }
  const BrokerList unfit = without(replicas, asked.candidates);
  if (!unfit.empty() && witness->random.percent(70)) {
    const BrokerId choice = witness->random.pick(unfit);
    const char* live =
        contains(isr, choice) ? "a replica that is leaving" : "a replica out of sync";
    ++witness->taken[fmt::format("leaders names {}", is_up(choice) ? live : "a dead replica")];
    return choice;
  }
  if (witness->random.percent(40)) {
    witness->throw_something("leaders");
  }
  const auto path = witness->take("leaders", {"names a stranger", "names nobody", "names -7"});
  if (path == "names a stranger") {
    return unknown_broker;
  }
  return path == "names nobody" ? no_leader : BrokerId(-7);
}

std::vector<BrokerList> place_replicas(const WitnessPtr& witness, const PlacementQuestion& asked) {
  BrokerList up;
  for (const PlacementQuestion::Broker& broker : asked.brokers) {
    up.push_back(broker.info.id);
  }
  std::vector<BrokerList> lists = asked.by_default;
  for (BrokerList& list : lists) {
    list = witness->random.sample(up, list.size());
  }
  if (witness->random.percent(65)) {
    ++witness->taken["placement answers at random"];
    return lists;
  }
  if (asked.first == PartitionId(0)) {
    witness->refused_topics.insert(asked.topic);
  }
  if (witness->random.percent(20)) {
    witness->throw_something("placement");
  }
  BrokerList& list = lists[witness->random.below(lists.size())];
  const BrokerList dead = without(testkit::ids({1, 2, 3}), up);
  if (!dead.empty() && witness->random.percent(40)) {
    ++witness->taken["placement names a dead broker"];
    list.back() = witness->random.pick(dead);
  } else if (list.size() > 1 && witness->random.percent(30)) {
    ++witness->taken["placement repeats a broker"];
    list.back() = list.front();
  } else if (witness->random.percent(50)) {
    // The last is a controller.
    list.back() = witness->random.pick(BrokerList{unknown_broker, no_leader, BrokerId(100)});
    ++witness->taken[fmt::format("placement names {}", list.back())];
  } else if (const auto path = witness->take(
                 "placement", {"drops a replica", "drops a partition", "adds a partition"});
             path == "drops a replica") {
    list.pop_back();
  } else {
    lists.resize(path == "adds a partition" ? lists.size() + 1 : lists.size() - 1,
                 BrokerList(list));
  }
  return lists;
}

std::optional<std::string> admit_topic(const WitnessPtr& witness, const AdmissionQuestion& asked) {
  if (witness->random.percent(80)) {
    ++witness->taken["admission admits"];
    return std::nullopt;
  }
  if (asked.existing_partitions == 0) {
    witness->refused_topics.insert(asked.topic);
  }
  if (witness->random.percent(50)) {
    witness->throw_something("admission");
  }
  ++witness->taken["admission refuses"];
  return witness->random.percent(50) ? "not\ntoday" : "";
}

} // namespace

std::vector<Module> hostile_policies(const WitnessPtr& witness) {
  return {leader_policy("leaders", std::bind_front(choose_leader, witness)),
          placement_policy("placement", std::bind_front(place_replicas, witness)),
          admission_policy("admission", std::bind_front(admit_topic, witness))};
}

} // namespace regent::test
