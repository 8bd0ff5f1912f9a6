#include "actors/modules/balance/balance.hpp"

#include <algorithm>

namespace regent {

namespace {

/// Adds the partitions that others lead for the broker, if they are more than the threshold allows.
void add_owed_to(const ContextView& view, BrokerId broker, std::vector<TopicPartition>& all) {
  std::vector<TopicPartition> owed;
  std::int64_t preferred = 0;
  for (const PartitionPtr& state : view.hosted_by(broker)) {
    if (state->assignment.replicas.front() == broker &&
        !view.is_marked_for_deletion(state->id.topic)) {
      ++preferred;
      if (state->leadership.leader != broker) {
        owed.push_back(state->id);
      }
    }
  }
  if (std::ssize(owed) * 100 > view.settings().leader_imbalance_per_broker_percentage * preferred) {
    all.insert(all.end(), owed.begin(), owed.end());
  }
}

void log_balancing(const ContextView& view, const ProposalOutcome& outcome) {
  const auto elected = std::ranges::count(outcome.partitions, Error(), &PartitionOutcome::error);
  if (elected > 0) {
    view.log().info("balancing gave {} partition{} the preferred leader", elected,
                    elected == 1 ? "" : "s");
  }
}

/// A preferred election asks the leader policy, so this never undoes that policy's choice.
Proposal balance(const ContextView& view, event::AutoLeaderBalance /*event*/) {
  if (!view.settings().auto_leader_rebalance_enable ||
      view.statistics().preferred_replica_imbalance == 0) {
    return {};
  }
  std::vector<TopicPartition> owed;
  for (const BrokerInfo& broker : view.members().brokers) {
    add_owed_to(view, broker.id, owed);
  }
  return {.action = ElectLeaders{.partitions = std::move(owed)},
          .cause = "leadership was out of balance",
          .then = log_balancing};
}

struct LeaderBalancing {
  static void declare(Declarations<LeaderBalancing>& on) {
    const auto schedule = [](const ClusterSettings& settings) {
      return Schedule{std::chrono::seconds(5), settings.leader_imbalance_check_interval};
    };
    on.every(schedule, event::AutoLeaderBalance{});
    on.event<event::AutoLeaderBalance>(balance);
  }
};

} // namespace

Module leader_balancing() {
  return make_module<LeaderBalancing>("regent.balance");
}

} // namespace regent
