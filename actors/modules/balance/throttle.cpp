#include "actors/modules/balance/throttle.hpp"

#include "actors/modules/balance/words.hpp"

#include <sstream>

namespace regent::upkeep {
namespace {

using Entries = std::vector<std::string>;

/// It is added if it is missing.
template <class Item, class Key>
Item& item_for(std::vector<Item>& items, Key Item::* field, const Key& key) {
  const auto found = std::ranges::find(items, key, field);
  return found != items.end() ? *found : items.emplace_back(Item{key});
}

/// Returns the entries that are Regent's afterwards.
Entries replace_entries(std::string& value, const Entries& owned, const Entries& wanted) {
  if (value == "*") {
    return {};
  }
  Entries entries;
  std::istringstream items(value);
  for (std::string item; std::getline(items >> std::ws, item, ',');) {
    item.erase(item.find_last_not_of(' ') + 1);
    if (!item.empty() && !has(owned, item)) {
      entries.push_back(item);
    }
  }
  Entries added = wanted;
  std::erase_if(added, [&](const std::string& item) { return has(entries, item); });
  if (added != owned || !added.empty()) {
    entries.insert(entries.end(), added.begin(), added.end());
    value = fmt::to_string(fmt::join(entries, ","));
  }
  return added;
}

/// A rate that someone else has set, or has changed, is theirs.
std::string replace_rate(std::string& value, const std::string& owned, const std::string& wanted) {
  return value.empty() || value == owned ? value = wanted : std::string();
}

RecordEdits replace_all(ThrottleSet owned, ThrottleSet wanted, Throttles& stored) {
  ThrottleSet now;
  for (auto& [name, sides] : stored.topics) {
    const auto& was = item_for(owned.topics, &ThrottleSet::Topic::name, name);
    const auto& want = item_for(wanted.topics, &ThrottleSet::Topic::name, name);
    ThrottleSet::Topic added{name, replace_entries(sides.leader, was.leader, want.leader),
                             replace_entries(sides.follower, was.follower, want.follower)};
    if (added != ThrottleSet::Topic{name}) {
      now.topics.push_back(std::move(added));
    }
  }
  for (auto& [id, sides] : stored.brokers) {
    const auto& was = item_for(owned.brokers, &ThrottleSet::Broker::id, id);
    const auto& want = item_for(wanted.brokers, &ThrottleSet::Broker::id, id);
    ThrottleSet::Broker added{id, replace_rate(sides.leader, was.leader, want.leader),
                              replace_rate(sides.follower, was.follower, want.follower)};
    if (added != ThrottleSet::Broker{id}) {
      now.brokers.push_back(std::move(added));
    }
  }
  return {{ThrottleSet::key,
           now == ThrottleSet() ? std::nullopt : std::optional(ModuleCall::encode(now))}};
}

} // namespace

void ThrottleSet::add(const TopicPartition& partition, const BrokerList& sources,
                      const BrokerList& copiers, std::int64_t rate) {
  Topic& topic = item_for(topics, &Topic::name, partition.topic);
  for (const auto& [ids, entries] :
       {std::pair(&sources, &topic.leader), std::pair(&copiers, &topic.follower)}) {
    for (const BrokerId id : *ids) {
      entries->push_back(fmt::format("{}:{}", partition.partition.value(), id.value()));
      item_for(brokers, &Broker::id, id) = {id, std::to_string(rate), std::to_string(rate)};
    }
  }
}

EditThrottles replacing(const ThrottleSet& owned, const ThrottleSet& wanted) {
  EditThrottles action{.edit = std::bind_front(replace_all, owned, wanted)};
  for (const ThrottleSet* set : {&owned, &wanted}) {
    std::ranges::transform(set->topics, std::back_inserter(action.topics),
                           &ThrottleSet::Topic::name);
    std::ranges::transform(set->brokers, std::back_inserter(action.brokers),
                           &ThrottleSet::Broker::id);
  }
  return action;
}

} // namespace regent::upkeep
