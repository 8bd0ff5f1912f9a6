#include "messages/broker_list.hpp"
#include "messages/format.hpp"

#include <regent/explain.hpp>

namespace regent {

std::vector<Explanation::Shortfall> Explanation::under_replicated() const {
  std::vector<Shortfall> found;
  for (const PartitionPtr& state : partitions) {
    const Leadership& now = state->leadership;
    const BrokerList origin = state->assignment.origin();
    if (now.leader == no_leader || now.isr.size() >= origin.size()) {
      continue;
    }
    const BrokerList missing = without(origin, now.isr);
    const BrokerList behind = without(missing, state->offline_replicas);
    if (const BrokerList down = without(missing, behind); !down.empty()) {
      found.push_back(
          {state->id.partition,
           fmt::format("the replicas {}, which are down or on a failed disk, to return", down),
           fmt::format("start or mend the brokers {}, or reassign the partition", down)});
    }
    if (!behind.empty()) {
      found.push_back(
          {state->id.partition,
           fmt::format("the replicas {} to catch up, and the leader {} to add them to the ISR",
                       behind, now.leader),
           fmt::format("time. Else see whether the brokers {} are shutting down, throttled, or cut "
                       "off from the leader",
                       behind)});
    }
  }
  return found;
}

} // namespace regent
