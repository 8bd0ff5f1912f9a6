#include "runtime/shards/atlas.hpp"

#include "messages/limits.hpp"
#include "messages/overloaded.hpp"

namespace regent::shard {

void Atlas::watch(const std::string& topic, const std::shared_ptr<Table>& table) {
  if (table_of(topic) == table) {
    return;
  }
  tables_[topic] = table;
  if (!resized_.contains(topic)) {
    publish(topic);
  }
}

MembershipPtr Atlas::apply(const ClusterUpdate& update) {
  MembershipPtr members;
  if (update.snapshot) {
    members = update.snapshot->members;
    for (const auto& [topic, leaders] : std::exchange(leaders_, {})) {
      resized_.insert(topic);
    }
    for (const PartitionPtr& state : update.snapshot->partitions) {
      note(*state);
    }
  }
  for (const Change& change : update.changes) {
    std::visit(Overloaded{[this](const PartitionChanged& changed) { note(*changed.partition); },
                          [this](const PartitionRemoved& removed) {
                            leaders_.erase(removed.partition.topic);
                            resized_.insert(removed.partition.topic);
                          },
                          [&](const MembershipChanged& changed) { members = changed.members; }},
               change);
  }
  partial_ = std::ssize(update.changes) == changes_per_fetch;
  if (!partial_) {
    for (const std::string& topic : std::exchange(resized_, {})) {
      publish(topic);
    }
  }
  return members;
}

void Atlas::note(const PartitionState& state) {
  const auto& [topic, shard] = state.id;
  if (!is_plausible(shard)) {
    return;
  }
  std::vector<BrokerId>& leaders = leaders_[topic];
  if (shard.value() >= std::ssize(leaders)) {
    leaders.resize(shard.value() + 1, no_leader);
    resized_.insert(topic);
  }
  leaders[shard.value()] = state.leadership.leader;
  if (const auto table = table_of(topic); table && shard.value() < table->shards()) {
    table->at(shard).leader = state.leadership.leader;
  }
}

std::shared_ptr<Table> Atlas::table_of(const std::string& topic) {
  const auto found = tables_.find(topic);
  std::shared_ptr<Table> table = found != tables_.end() ? found->second.lock() : nullptr;
  if (!table && found != tables_.end()) {
    tables_.erase(found);
  }
  return table;
}

void Atlas::publish(const std::string& topic) {
  if (const auto table = table_of(topic)) {
    const auto known = leaders_.find(topic);
    table->publish(known != leaders_.end() ? known->second : std::vector<BrokerId>());
  }
}

} // namespace regent::shard
