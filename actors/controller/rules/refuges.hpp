// Where partitions without data go when they must leave their broker.
#pragma once

#include "actors/controller/context.hpp"
#include "messages/broker_kinds.hpp"
#include "messages/without_data.hpp"

#include <map>

namespace regent::rules {

/// Counts the moves that have been decided and not yet stored, so that they spread evenly.
class Refuges {
public:
  /// The live broker with the fewest replicas, if the partition has no data. Nodes come first, and
  /// a closed broker is better than none.
  [[nodiscard]] BrokerId find(const ControllerContext& context, const PartitionChange& change) {
    BrokerId best = no_leader;
    if (!has_no_data(change.before->topic_id) || context.at(change.key.topic).set_aside) {
      return best;
    }
    std::tuple<bool, bool, std::int64_t> least;
    for (const BrokerInfo& broker : context.members->brokers) {
      const std::tuple cost(
          !hosts_shards(broker), context.closed.contains(broker.id),
          loads_.try_emplace(broker.id, context.replicas_on(broker.id)).first->second);
      if (is_embedded(broker) && context.is_live(broker.id, change.key) &&
          (best == no_leader || cost < least)) {
        best = broker.id;
        least = cost;
      }
    }
    return best;
  }

  void note(const PartitionChange& change) {
    if (change.refuge != no_leader && change.after.assignment != change.before->assignment) {
      ++loads_[change.after.assignment.replicas.front()];
    }
  }

private:
  std::map<BrokerId, std::int64_t> loads_;
};

} // namespace regent::rules
