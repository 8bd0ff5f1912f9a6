#include "tests/upkeep/optimum.hpp"

#include <algorithm>
#include <deque>
#include <map>

namespace regent::test {
namespace {

constexpr std::int64_t broker_weight = 1'000;
constexpr std::int64_t topic_weight = 1'000'000;
constexpr std::int64_t rack_weight = 1'000'000'000;

std::string rack_of(const BrokerInfo& broker) {
  return broker.rack.value_or(std::to_string(broker.id.value()));
}

/// An arc's flow costs its square times the weight, or is at most one and has a plain price.
class Flow {
public:
  std::size_t node(const std::string& name) {
    const auto [entry, added] = nodes_.try_emplace(name, nodes_.size());
    out_.resize(nodes_.size());
    return entry->second;
  }

  std::size_t arc(const std::string& from, const std::string& to, std::int64_t weight,
                  std::int64_t price = 0) {
    const auto [entry, added] = numbers_.try_emplace({node(from), node(to)}, arcs_.size());
    if (added) {
      arcs_.push_back({node(from), node(to), weight, price});
      out_[node(from)].push_back(entry->second);
      out_[node(to)].push_back(entry->second);
    }
    return entry->second;
  }

  [[nodiscard]] bool is_used(std::size_t arc) const { return arcs_[arc].flow > 0; }

  void send_one(std::size_t source, std::size_t sink) {
    std::vector<std::int64_t> cost(out_.size(), std::numeric_limits<std::int64_t>::max());
    std::vector<std::size_t> via(out_.size());
    cost[source] = 0;
    for (std::deque open{source}; !open.empty(); open.pop_front()) {
      const std::size_t at = open.front();
      for (const std::size_t number : out_[at]) {
        const Arc& arc = arcs_[number];
        const bool onward = arc.from == at;
        if (onward ? arc.weight == 0 && arc.flow > 0 : arc.flow == 0) {
          continue;
        }
        const std::int64_t step = onward ? (arc.weight * (2 * arc.flow + 1)) + arc.price
                                         : -(arc.weight * (2 * arc.flow - 1)) - arc.price;
        if (const std::size_t next = onward ? arc.to : arc.from; cost[at] + step < cost[next]) {
          cost[next] = cost[at] + step;
          via[next] = number;
          open.push_back(next);
        }
      }
    }
    for (std::size_t at = sink; at != source;) {
      Arc& arc = arcs_[via[at]];
      arc.flow += arc.to == at ? 1 : -1;
      at = arc.to == at ? arc.from : arc.to;
    }
  }

private:
  struct Arc {
    std::size_t from;
    std::size_t to;
    std::int64_t weight;
    std::int64_t price;
    std::int64_t flow = 0;
  };

  std::map<std::string, std::size_t> nodes_;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> numbers_;
  std::vector<Arc> arcs_;
  std::vector<std::vector<std::size_t>> out_;
};

} // namespace

Score best_score(const ClusterState& cluster) {
  Flow flow;
  std::vector<std::size_t> choices;
  for (const PartitionPtr& state : cluster.partitions) {
    const std::string row = "partition " + to_string(state->id);
    for (const BrokerInfo& broker : cluster.members->brokers) {
      const std::string id = " on " + std::to_string(broker.id.value());
      const std::string rack = row + " in " + rack_of(broker);
      const bool holds = std::ranges::count(state->assignment.replicas, broker.id) > 0;
      flow.arc(row, rack, rack_weight);
      choices.push_back(flow.arc(rack, state->id.topic + id, 0, holds ? 0 : 1));
      flow.arc(state->id.topic + id, id, topic_weight);
      flow.arc(id, "sink", broker_weight);
    }
  }
  for (const PartitionPtr& state : cluster.partitions) {
    for (std::size_t left = state->assignment.replicas.size(); left > 0; --left) {
      flow.send_one(flow.node("partition " + to_string(state->id)), flow.node("sink"));
    }
  }
  ClusterState best{.members = cluster.members};
  for (auto choice = choices.begin(); const PartitionPtr& state : cluster.partitions) {
    PartitionState placed{state->id};
    for (const BrokerInfo& broker : cluster.members->brokers) {
      flow.is_used(*choice++) ? placed.assignment.replicas.push_back(broker.id) : void();
    }
    best.partitions.push_back(std::make_shared<PartitionState>(std::move(placed)));
  }
  return score_of(cluster, best);
}

Score score_of(const ClusterState& before, const ClusterState& after) {
  Score score;
  std::map<std::pair<std::string, BrokerId>, int> of_topic;
  std::map<BrokerId, int> of_broker;
  for (auto old = before.partitions.begin(); const PartitionPtr& state : after.partitions) {
    std::map<std::string, int> in_rack;
    for (const BrokerId id : state->assignment.replicas) {
      score.racks += (2 * in_rack[rack_of(*after.members->find(id))]++) + 1;
      score.topics += (2 * of_topic[{state->id.topic, id}]++) + 1;
      score.brokers += (2 * of_broker[id]++) + 1;
      score.copies += 1 - std::ranges::count((*old)->assignment.replicas, id);
    }
    ++old;
  }
  return score;
}

} // namespace regent::test
