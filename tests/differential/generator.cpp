#include "tests/differential/generator.hpp"

#include "messages/broker_list.hpp"

#include <array>

namespace regent::test {

Generator::Generator(std::uint32_t seed, BrokerList brokers, Store store)
    : random_(seed), brokers_(std::move(brokers)), running_(brokers_), store_(store) {}

const std::vector<Generator::Kind>& Generator::table() {
  static const std::vector<Kind> kinds{
      {"create", 10, &Generator::create},
      {"create by znode", 3, &Generator::create_by_znode},
      {"create badly", 4, &Generator::create_badly},
      {"grow", 2, &Generator::grow},
      {"grow badly", 3, &Generator::grow_badly},
      {"delete", 4, &Generator::remove},
      {"configure", 3, &Generator::configure},
      {"kill", 6, &Generator::kill},
      {"start", 8, &Generator::start},
      {"bounce", 3, &Generator::bounce},
      {"shut down", 4, &Generator::shut_down},
      {"fail a disk", 2, &Generator::fail_disk},
      {"allocate producer ids", 1, &Generator::allocate_producer_ids},
      {"elect the controller", 3, &Generator::reelect_controller},
      {"shrink an ISR", 5, &Generator::shrink_isr},
      {"expand an ISR", 16, &Generator::expand_isr},
      {"propose badly", 5, &Generator::propose_badly},
      {"reassign", 5, &Generator::reassign},
      {"supersede", 3, &Generator::supersede},
      {"cancel", 3, &Generator::cancel},
      {"reassign badly", 3, &Generator::reassign_badly},
      {"reassign by znode", 3, &Generator::reassign_by_znode},
      {"list moves", 1, &Generator::list_moves},
      {"elect preferred", 3, &Generator::elect_preferred},
      {"elect unclean", 3, &Generator::elect_unclean},
      {"elect by znode", 2, &Generator::elect_by_znode},
  };
  return kinds;
}

std::vector<std::string_view> Generator::kinds() {
  std::vector<std::string_view> names;
  std::ranges::transform(table(), std::back_inserter(names), &Kind::name);
  return names;
}

Generator::Draw Generator::next(const Snapshot& now) {
  now_ = &now;
  std::erase_if(inherited_deletions_,
                [&](const auto& topic) { return !now.deleting.contains(topic); });
  std::erase_if(with_repeated_replica_, [&](const auto& id) { return now.find(id) == nullptr; });
  // Differs: Kafka's next broker failure would depose such a leader uncleanly while it still
  // serves.
  const PartitionState* exposed = any_partition([this](const PartitionState& state) {
    return has_stopping_leader(state) && now_->unclean.contains(state.id.topic) &&
           !is_deleting(state);
  });
  if (exposed != nullptr) {
    return {"kill", kill_now(exposed->leadership.leader)};
  }
  if (store_ == Store::Odd && one_in(4)) {
    if (auto operation = plant_odd_topic()) {
      return {"plant an odd topic", *std::move(operation)};
    }
  }
  std::vector<const Kind*> lots;
  for (const Kind& kind : table()) {
    lots.insert(lots.end(), kind.weight, &kind);
  }
  while (true) {
    const Kind& kind = *lots[below(lots.size())];
    if (auto operation = (this->*kind.attempt)()) {
      return {kind.name, *std::move(operation)};
    }
  }
}

int Generator::below(std::size_t limit) {
  // The standard's distributions differ between libraries, and a seed must mean one sequence.
  return static_cast<int>(random_() % limit);
}

BrokerList Generator::some_of(BrokerList brokers, int count) {
  BrokerList chosen;
  while (!brokers.empty() && std::ssize(chosen) < count) {
    const auto place = brokers.begin() + below(brokers.size());
    chosen.push_back(*place);
    brokers.erase(place);
  }
  return chosen;
}

std::optional<BrokerId> Generator::one_of(const BrokerList& brokers) {
  return brokers.empty() ? std::nullopt : std::optional(brokers[below(brokers.size())]);
}

std::string Generator::any_name() {
  // Few, so that they are used again after a deletion.
  static constexpr std::array names{"ant", "bee", "cat", "dog", "e.l"};
  return names.at(below(names.size()));
}

const PartitionState* Generator::any_partition(const Filter& filter) {
  std::vector<const PartitionState*> passing;
  for (const auto& [id, state] : now_->partitions) {
    if (filter(state)) {
      passing.push_back(&state);
    }
  }
  return passing.empty() ? nullptr : passing[below(passing.size())];
}

BrokerList Generator::live() const {
  return without(running_, stopping_);
}

BrokerList Generator::fit(const BrokerList& brokers, const TopicPartition& id) const {
  return only(brokers, [&](BrokerId broker) {
    const auto failed = on_failed_disk_.find(broker);
    return contains(live(), broker) &&
           (failed == on_failed_disk_.end() || !failed->second.contains(id));
  });
}

bool Generator::has_stopping_leader(const PartitionState& state) const {
  return contains(stopping_, state.leadership.leader);
}

bool Generator::is_deleting(const PartitionState& state) const {
  return now_->deleting.contains(state.id.topic);
}

bool Generator::is_unheard_of(const std::string& topic) const {
  return now_->topics.contains(topic) &&
         std::ranges::none_of(now_->partitions, [&](const auto& entry) {
           return entry.first.topic == topic && entry.second.leadership.stored() &&
                  !is_deleting(entry.second);
         });
}

BrokerList Generator::hosts_of(const std::string& topic) const {
  return only(brokers_, [&](BrokerId broker) {
    return std::ranges::any_of(now_->partitions, [&](const auto& entry) {
      return entry.first.topic == topic && contains(entry.second.assignment.replicas, broker);
    });
  });
}

bool Generator::has_moves(const std::string& topic) const {
  return std::ranges::any_of(now_->partitions, [&](const auto& entry) {
    return entry.first.topic == topic && entry.second.assignment.moving();
  });
}

} // namespace regent::test
