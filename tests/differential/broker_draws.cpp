// What happens to brokers, and what they ask for.
#include "messages/broker_list.hpp"
#include "tests/differential/generator.hpp"

namespace regent::test {

void Generator::forget(BrokerId broker) {
  std::erase(stopping_, broker);
  on_failed_disk_.erase(broker);
}

BrokerList Generator::dispensable(BrokerList brokers) const {
  // Differs: of a deletion that it inherits, Kafka does nothing until all the brokers are there.
  for (const std::string& topic : inherited_deletions_) {
    brokers = without(brokers, hosts_of(topic));
  }
  return brokers;
}

Generator::Attempt Generator::kill() {
  const auto broker = one_of(dispensable(stopping_.empty() || one_in(3) ? running_ : stopping_));
  return broker ? kill_now(*broker) : Attempt();
}

Operation Generator::kill_now(BrokerId broker) {
  std::erase(running_, broker);
  forget(broker);
  return operations::kill(broker);
}

Generator::Attempt Generator::start() {
  const auto broker = one_of(without(brokers_, running_));
  if (!broker) {
    return {};
  }
  running_.push_back(*broker);
  return operations::start(*broker);
}

Generator::Attempt Generator::bounce() {
  const auto broker = one_of(running_);
  if (!broker) {
    return {};
  }
  forget(*broker);
  return operations::start(*broker);
}

Generator::Attempt Generator::shut_down() {
  const BrokerId broker = one_of(brokers_).value();
  const int skew = one_in(6) || dispensable({broker}).empty() ? -1 : 0;
  if (skew == 0 && contains(live(), broker)) {
    stopping_.push_back(broker);
  }
  return operations::shut_down(broker, skew);
}

Generator::Attempt Generator::fail_disk() {
  const auto broker = one_of(live());
  std::set<TopicPartition> lost;
  for (const auto& [id, state] : now_->partitions) {
    if (broker && contains(state.assignment.replicas, *broker) && state.leadership.stored() &&
        !is_deleting(state) && one_in(2)) {
      // Differs: Kafka does not ask a replica that a move is adding, and so misses its failure.
      if (!contains(state.assignment.adding, *broker)) {
        lost.insert(id);
      }
    }
  }
  if (!broker || lost.empty()) {
    return {};
  }
  on_failed_disk_[*broker].insert(lost.begin(), lost.end());
  return operations::fail_disk(*broker, lost);
}

Generator::Attempt Generator::allocate_producer_ids() {
  return operations::allocate_producer_ids(one_of(brokers_).value(), one_in(3) ? -1 : 0);
}

Generator::Attempt Generator::reelect_controller() {
  stopping_.clear();
  inherited_deletions_ = now_->deleting;
  return operations::reelect_controller();
}

bool Generator::can_propose(const PartitionState& state) const {
  // Differs: Regent takes proposals from a leader that is shutting down.
  return !is_deleting(state) && !fit({state.leadership.leader}, state.id).empty();
}

Generator::Attempt Generator::shrink_isr() {
  const PartitionState* state = any_partition([this](const PartitionState& each) {
    return can_propose(each) && each.leadership.isr.size() > 1;
  });
  if (state == nullptr) {
    return {};
  }
  const Leadership& now = state->leadership;
  const BrokerList laggards = some_of(without(now.isr, {now.leader}), 1 + below(2));
  return operations::propose(state->id, without(now.isr, laggards), LeaderRecovery::Recovered, {});
}

Generator::Attempt Generator::expand_isr() {
  const auto candidates = [this](const PartitionState& state) {
    return fit(without(state.assignment.replicas, state.leadership.isr), state.id);
  };
  const PartitionState* state = any_partition(
      [&](const PartitionState& each) { return can_propose(each) && !candidates(each).empty(); });
  if (state == nullptr) {
    return {};
  }
  BrokerList isr = state->leadership.isr;
  std::ranges::copy(some_of(candidates(*state), 1 + below(3)), std::back_inserter(isr));
  return operations::propose(state->id, isr, LeaderRecovery::Recovered, {});
}

Generator::Attempt Generator::propose_badly() {
  const PartitionState* state =
      any_partition([this](const PartitionState& each) { return can_propose(each); });
  if (state == nullptr) {
    return {};
  }
  // Differs: Regent refuses an ISR without the leader or beyond the replicas, and another sender.
  const BrokerId leader = state->leadership.leader;
  BrokerList isr = some_of(without(state->assignment.replicas, {leader}), below(4));
  // Differs: Kafka takes a replica on a failed disk, as it looks only at the broker.
  std::erase_if(isr,
                [&](BrokerId id) { return contains(live(), id) && fit({id}, state->id).empty(); });
  isr.push_back(leader);
  // Differs: Regent takes the stored ISR in any order for a second try.
  if (std::ranges::is_permutation(isr, state->leadership.isr)) {
    isr = state->leadership.isr;
  }
  const std::vector<Skew> skews{{},
                                {},
                                {},
                                {.broker_epoch = -1},
                                {.broker_epoch = 1},
                                {.leader_epoch = -1},
                                {.leader_epoch = 1},
                                {.partition_epoch = -1},
                                {.partition_epoch = 1},
                                {.unknown_topic = true}};
  const auto recovery = one_in(4) ? LeaderRecovery::Recovering : LeaderRecovery::Recovered;
  return operations::propose(state->id, isr, recovery, skews[below(skews.size())]);
}

} // namespace regent::test
