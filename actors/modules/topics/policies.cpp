#include "actors/modules/topics/policies.hpp"

#include <algorithm>

namespace regent {

PlacementFacts placement_facts(const Term& term) {
  const ControllerContext& context = term.context;
  PlacementFacts facts{context.members->brokers, context.regent_ids, context.shutting_down};
  for (const auto& [id, module] : context.closed) {
    facts.closed.insert(id);
  }
  std::erase_if(facts.brokers, [&](const auto& each) { return facts.closed.contains(each.id); });
  if (!term.on.place) {
    return facts;
  }
  std::vector<PlacementQuestion::Broker> brokers;
  brokers.reserve(facts.brokers.size());
  for (const BrokerInfo& info : facts.brokers) {
    brokers.push_back(
        {info, context.replicas_on(info.id), context.shutting_down.contains(info.id)});
  }
  facts.revise = [&term, brokers](const std::string& topic, PartitionId first,
                                  const std::vector<BrokerList>& by_default) mutable {
    auto placed = term.on.place({topic, first, by_default, brokers, {}});
    for (std::size_t row = 0; placed && row < placed->size(); ++row) {
      for (const BrokerId id : (*placed)[row]) {
        ++std::ranges::find(brokers, id, [](const auto& each) { return each.info.id; })->replicas;
      }
    }
    return placed;
  };
  return facts;
}

Error check_admission(const Term& term, const std::string& name, const znodes::Topic& topic,
                      const ConfigMap& config, std::size_t existing_partitions) {
  std::vector<BrokerList> replicas;
  for (const auto& admit : term.on.admit) {
    replicas.clear();
    for (const auto& [id, assignment] : topic.partitions) {
      replicas.push_back(assignment.replicas);
    }
    if (Error error =
            admit({name, replicas, config, static_cast<std::int32_t>(existing_partitions), {}})) {
      return error;
    }
  }
  return {};
}

} // namespace regent
