// Each controller places replicas at random, so a request that leaves that to it is only validated.
#include "messages/broker_list.hpp"
#include "tests/differential/generator.hpp"

namespace regent::test {
namespace {

constexpr std::chrono::milliseconds no_wait{0};
constexpr int more_than_all_brokers = 100;
constexpr int most_partitions = 5;

int partition_count(const Snapshot& snapshot, const std::string& topic) {
  return static_cast<int>(std::ranges::count_if(
      snapshot.partitions, [&](const auto& entry) { return entry.first.topic == topic; }));
}

} // namespace

Generator::Attempt Generator::create() {
  NewTopic topic{any_name()};
  if (now_->topics.contains(topic.name) && !one_in(8)) {
    return {};
  }
  const int width = 1 + below(3);
  bool gets_leaders = true;
  for (int number = 0, count = 1 + below(3); number < count; ++number) {
    topic.placements.push_back({PartitionId(number), some_of(brokers_, width)});
    gets_leaders =
        gets_leaders && !is_subset(topic.placements.back().replicas, without(brokers_, live()));
  }
  if (one_in(5)) {
    topic.configs.push_back({"unclean.leader.election.enable", "true"});
  }
  const bool waits = gets_leaders && !one_in(8);
  return operations::create({{topic}, waits ? default_request_timeout : no_wait, one_in(10)});
}

Generator::Attempt Generator::create_by_znode() {
  const std::string name = any_name();
  if (now_->topics.contains(name)) {
    return {};
  }
  return operations::create_by_znode(
      name, {some_of(brokers_, 1 + below(3)), some_of(brokers_, 1 + below(3))});
}

Generator::Attempt Generator::plant_odd_topic() {
  const std::string name = any_name();
  if (now_->topics.contains(name) || live().size() < 2) {
    return {};
  }
  znodes::Topic topic;
  std::ranges::generate(topic.id.bytes, [this] { return static_cast<std::uint8_t>(below(128)); });
  std::map<PartitionId, Leadership> states;
  const auto add = [&](PartitionId number) {
    const BrokerList replicas = some_of(live(), 2 + below(2));
    topic.partitions[number] = {replicas};
    states[number] = {replicas.front(), LeaderEpoch(below(5)), replicas};
    return replicas;
  };
  add(PartitionId(0));
  // Differs: for Kafka a negative id is a broker that is down, so its topic is never deleted. And
  // Kafka empties an ISR that is one broker twice, and does not drain a partition that is.
  const PartitionId odd(one_in(4) ? 2 : 1);
  BrokerList replicas = add(odd);
  switch (below(4)) {
  case 0:
    replicas.push_back(replicas.at(below(replicas.size())));
    topic.partitions[odd] = {replicas};
    with_repeated_replica_.insert({name, odd});
    break;
  case 1:
    topic.partitions[odd] = {};
    states.erase(odd);
    break;
  case 2: topic.partitions[odd].adding = {BrokerId(more_than_all_brokers)}; break;
  default: states[odd].leader = BrokerId(-2); break;
  }
  planted_.insert(name);
  // Kafka's controller reads the states of a topic only when it is elected.
  std::ignore = reelect_controller();
  return operations::plant(name, topic, states);
}

Generator::Attempt Generator::create_badly() {
  const BrokerId one = brokers_.at(0);
  const BrokerId other = brokers_.at(1);
  const PartitionId first(0);
  const std::string name = one_in(4) ? any_name() : "fresh";
  // Differs: Kafka names a request's other fault first if its brokers have not heard of the topic.
  if (is_unheard_of(name)) {
    return {};
  }
  const std::vector<std::vector<NewTopic>> requests{
      {{"", 1, 1}},
      {{"..", 1, 1}},
      {{"a/b", 1, 1}},
      {{std::string(250, 'x'), 1, 1}},
      {{"__cluster_metadata", 1, 1}},
      {{"e_l", 1, 1}},
      {{name}},
      {{name, 1, 1}, {name, 2, 1}, {"other", 1, 1}},
      {{name, 0, 1}},
      {{name, -2, 1}},
      {{name, 1, 0}},
      {{name, 1, more_than_all_brokers}},
      {{name, 1, 1, {{first, {one}}}}},
      {{.name = name, .placements = {{first, {one, one}}}}},
      {{.name = name, .placements = {{first, {one}}, {first.next(), {one, other}}}}},
      {{.name = name, .placements = {{first.next(), {one}}}}},
      {{.name = name, .configs = {{"retention.ms", "soon"}}}},
      {{.name = name, .configs = {{"retention.ms", std::nullopt}}}},
      {{.name = name, .configs = {{"no.such.key", "1"}}}},
      {{.name = name, .configs = {{"cleanup.policy", "compact,shred"}}}},
      {{.name = name, .configs = {{"min.insync.replicas", "0"}}}},
  };
  return operations::create({.topics = requests[below(requests.size())], .validate_only = true});
}

Generator::Attempt Generator::grow() {
  const std::string name = any_name();
  const int count = partition_count(*now_, name);
  // A snapshot does not show how many partitions an odd topic has.
  if (count == 0 || count >= most_partitions || planted_.contains(name)) {
    return {};
  }
  const auto width = std::ssize(now_->partitions.at({name, PartitionId(0)}).assignment.replicas);
  const BrokerList replicas = some_of(live(), static_cast<int>(width));
  // Differs: Kafka's answer waits for leaders of the old partitions too.
  const bool waits =
      !one_in(8) && any_partition([&](const PartitionState& state) {
                      return state.id.topic == name && state.leadership.leader == no_leader;
                    }) == nullptr;
  return operations::grow(
      {{{name, count + 1, {{replicas}}}}, waits ? default_request_timeout : no_wait, one_in(10)});
}

Generator::Attempt Generator::grow_badly() {
  const std::string name = any_name();
  const int count = partition_count(*now_, name);
  if (planted_.contains(name)) {
    return {};
  }
  const BrokerList any = some_of(brokers_, 1 + below(3));
  const std::vector<std::vector<CreatePartitions::Growth>> requests{
      {{name, count}},
      {{name, count - 1}},
      {{name, count + 1}, {name, count + 2}},
      {{name, count + 1, {{any}}}},
      {{name, count + 2, {{any}}}},
      {{name, count + 1, {{{any.front(), any.front()}}}}},
      {{name, count + 1, {{{BrokerId(more_than_all_brokers)}}}}},
  };
  return operations::grow({.topics = requests[below(requests.size())], .validate_only = true});
}

Generator::Attempt Generator::remove() {
  const std::string name = any_name();
  // Differs: Regent goes on serving a topic whose deletion waits for a move.
  if (has_moves(name)) {
    return {};
  }
  // Differs: Regent waits for no broker on account of a partition that has never had a state.
  if (any_partition([&](const PartitionState& state) {
        return state.id.topic == name && !state.leadership.stored();
      }) != nullptr) {
    return {};
  }
  // Differs: Regent has a broker that is shutting down delete its replicas too.
  if (without(stopping_, hosts_of(name)) != stopping_) {
    return {};
  }
  if (one_in(3) && !now_->deleting.contains(name)) {
    return operations::remove_by_znode(name);
  }
  return operations::remove(name, one_in(3), one_in(8) ? no_wait : default_request_timeout);
}

Generator::Attempt Generator::configure() {
  const std::string name = any_name();
  // Differs: Regent holds no unclean election while a leader that is shutting down still serves.
  const auto is_exposed = [&](const PartitionState& state) {
    return state.id.topic == name && has_stopping_leader(state);
  };
  if (!now_->topics.contains(name) || any_partition(is_exposed) != nullptr) {
    return {};
  }
  return operations::allow_unclean(name, one_in(2));
}

} // namespace regent::test
