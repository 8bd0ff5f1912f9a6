#include "actors/state_machines/election.hpp"

#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/thrown_by.hpp"

#include <algorithm>

namespace regent {

namespace {

BrokerId ask_policy(const ControllerContext& context, const LeaderQuestion& question,
                    PartitionChange& change, Decision& decision) {
  BrokerId answer = no_leader;
  const auto thrown = thrown_by([&] { answer = context.leader_policy.choose(question); });
  if (!thrown && contains(question.candidates, answer)) {
    change.chosen_by_policy = true;
    return answer;
  }
  ++decision.policy_faults;
  decision.policy_fault = fmt::format(
      "its leader policy was asked to choose among {} for {}, and {}", question.candidates,
      question.partition.id, thrown ? "threw: " + *thrown : fmt::format("named {}", answer));
  return question.by_default;
}

/// Names a live replica, which is in sync unless this is a first or an unclean election.
bool name_leader(const ControllerContext& context, Election election, PartitionChange& change,
                 Decision& decision) {
  const BrokerList& replicas = change.after.assignment.replicas;
  Leadership& leadership = change.after.leadership;
  const bool any = election == Election::Initial || election == Election::OfflineOrUnclean;
  const auto may_lead = [&](BrokerId broker) {
    return (any || contains(leadership.isr, broker)) && context.is_live(broker, change.key);
  };
  auto found = std::ranges::find_if(replicas, may_lead);
  if (election == Election::Preferred && found != replicas.begin()) {
    found = std::ranges::find(replicas, leadership.leader);
  }
  if (found == replicas.end() || !may_lead(*found)) {
    return false;
  }
  leadership.leader = !context.leader_policy
                          ? *found
                          : ask_policy(context,
                                       {*change.before, election, only(replicas, may_lead), *found,
                                        *context.members, *context.leader_policy.records},
                                       change, decision);
  return true;
}

} // namespace

bool elect(const ControllerContext& context, Election election, PartitionChange& change,
           Decision& decision) {
  Leadership& leadership = change.after.leadership;
  const auto is_live = [&](BrokerId broker) { return context.is_live(broker, change.key); };
  if (election == Election::OfflineOrUnclean &&
      name_leader(context, Election::Offline, change, decision)) {
    election = Election::Offline;
  } else if (election != Election::None && !name_leader(context, election, change, decision)) {
    return false;
  }

  switch (election) {
  case Election::Initial:
    leadership.isr = only(change.after.assignment.replicas, is_live);
    for (const BrokerId broker : leadership.isr) {
      change.orders.give(broker, Order::Kind::ServeNew);
    }
    break;
  case Election::Offline: std::erase_if(leadership.isr, std::not_fn(is_live)); break;
  case Election::OfflineOrUnclean:
    leadership.isr = {leadership.leader};
    if (context.protocol().has_leader_recovery()) {
      leadership.recovery = LeaderRecovery::Recovering;
    }
    change.elected_unclean = true;
    break;
  case Election::ControlledShutdown:
    std::erase_if(leadership.isr, [&](BrokerId id) { return context.shutting_down.contains(id); });
    break;
  case Election::None:
  case Election::Reassign:
  case Election::Preferred: break;
  }
  return true;
}

} // namespace regent
