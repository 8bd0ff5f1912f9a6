#include "actors/state_machines/election.hpp"

#include "messages/broker_list.hpp"

#include <algorithm>
#include <span>

namespace regent {

namespace {

bool elect_initial(const ControllerContext& context, PartitionChange& change) {
  BrokerList live = only(change.after.assignment.replicas,
                         [&](BrokerId broker) { return context.is_live(broker, change.key); });
  if (live.empty()) {
    return false;
  }
  for (const BrokerId broker : live) {
    change.orders.give(broker, Order::Kind::ServeNew);
  }
  change.after.leadership.leader = live.front();
  change.after.leadership.isr = std::move(live);
  return true;
}

/// The first of `candidates` that is live and in sync.
bool elect_in_sync(const ControllerContext& context, std::span<const BrokerId> candidates,
                   PartitionChange& change) {
  Leadership& leadership = change.after.leadership;
  const auto found = std::ranges::find_if(candidates, [&](BrokerId broker) {
    return contains(leadership.isr, broker) && context.is_live(broker, change.key);
  });
  if (found == candidates.end()) {
    return false;
  }
  leadership.leader = *found;
  return true;
}

bool elect_unclean(const ControllerContext& context, PartitionChange& change) {
  const BrokerList& replicas = change.after.assignment.replicas;
  const auto found = std::ranges::find_if(
      replicas, [&](BrokerId broker) { return context.is_live(broker, change.key); });
  if (found == replicas.end()) {
    return false;
  }
  Leadership& leadership = change.after.leadership;
  leadership.leader = *found;
  leadership.isr = {*found};
  if (context.protocol().has_leader_recovery()) {
    leadership.recovery = LeaderRecovery::Recovering;
  }
  change.elected_unclean = true;
  return true;
}

} // namespace

bool elect(const ControllerContext& context, Election election, PartitionChange& change) {
  const std::span<const BrokerId> replicas = change.after.assignment.replicas;
  BrokerList& isr = change.after.leadership.isr;

  switch (election) {
  case Election::None: return true;
  case Election::Initial: return elect_initial(context, change);
  case Election::Reassign: return elect_in_sync(context, replicas, change);
  case Election::Preferred: return elect_in_sync(context, replicas.first(1), change);
  case Election::ControlledShutdown:
    if (!elect_in_sync(context, replicas, change)) {
      return false;
    }
    std::erase_if(isr, [&](BrokerId broker) { return context.shutting_down.contains(broker); });
    return true;
  case Election::Offline:
  case Election::OfflineOrUnclean:
    if (!elect_in_sync(context, replicas, change)) {
      return election == Election::OfflineOrUnclean && elect_unclean(context, change);
    }
    std::erase_if(isr, [&](BrokerId broker) { return !context.is_live(broker, change.key); });
    return true;
  }
  return false;
}

} // namespace regent
