// From a goal to a plan: what must move, whether it can, and what has moved in the end.
#include "actors/modules/balance/planner.hpp"

#include "actors/modules/balance/board.hpp"
#include "actors/modules/balance/words.hpp"

#include <regent/module_request.hpp>

#include <set>

namespace regent::upkeep {
namespace {

constexpr auto unmeetable = ErrorCode::InvalidReplicaAssignment;

BrokerList joined(BrokerList brokers, const BrokerList& more) {
  brokers.insert(brokers.end(), more.begin(), more.end());
  return brokers;
}

class Planner {
public:
  /// If `lenient`, a partition for which the goal cannot be met stays as it is.
  Planner(const ClusterState& cluster, const PlanGoal& goal, const BrokerList& closed, bool lenient)
      : cluster_(cluster), goal_(goal), lenient_(lenient),
        board_(*cluster.members, joined(joined(closed, goal.drain), cluster.shutting_down)),
        loads_(board_.open_seats()), counts_(board_.open_seats()) {}

  Result<std::vector<PlannedMove>> run() {
    lay_out();
    auto& rows = board_.rows;
    for (auto first = rows.begin(); first != rows.end();) {
      const auto end = std::ranges::upper_bound(first, rows.end(), first->topic, {}, &Row::topic);
      if (Error error = mend({std::exchange(first, end), end})) {
        return error;
      }
    }
    even_replicas(board_);
    std::ranges::for_each(rows, std::bind_front(&Planner::restore_order, this));
    even_leaders(board_);
    std::vector<PlannedMove> moves;
    BrokerList to;
    for (const Row& row : rows) {
      to.clear();
      std::ranges::transform(row.seats, std::back_inserter(to),
                             [&](Seat s) { return board_.id(s); });
      const Assignment& now = row.state->assignment;
      if (now.moving() ? to != now.target() : to != now.replicas) {
        moves.push_back({row.state->id, now.target(), to});
      }
    }
    return moves;
  }

private:
  void lay_out() {
    const std::set<std::string_view> deleting(cluster_.deleting.begin(), cluster_.deleting.end());
    board_.rows.reserve(cluster_.partitions.size());
    std::uint32_t topic = 0;
    for (const PartitionPtr& state : cluster_.partitions) {
      if (deleting.contains(state->id.topic)) {
        continue;
      }
      topic += board_.rows.empty() || board_.rows.back().state->id.topic == state->id.topic ? 0 : 1;
      Row row{state.get(), topic};
      for (const BrokerId id : state->assignment.replicas) {
        row.holders.push_back(board_.seat_of(id));
        if (!has(state->assignment.removing, id)) {
          row.seats.push_back(row.holders.back());
          tally(loads_, row.seats.back(), 1);
        }
      }
      const BrokerInfo* leader = cluster_.members->find(state->leadership.leader);
      row.kind = leader != nullptr ? broker_kind(*leader) : BrokerKind::Kafka;
      board_.rows.push_back(std::move(row));
    }
  }

  static void tally(std::vector<int>& counts, Seat seat, int change) {
    if (seat < counts.size()) {
      counts[seat] += change;
    }
  }

  void tally(const Row& row, int change, bool in_loads) {
    for (const Seat seat : row.seats) {
      tally(counts_, seat, change);
      tally(loads_, seat, in_loads ? change : 0);
    }
  }

  /// Makes the changes to one topic that the goal forces, where they look lightest for now.
  Error mend(std::span<Row> topic) {
    const auto factor = goal_.replication_factors.find(topic.front().state->id.topic);
    std::ranges::for_each(topic, [&](const Row& row) { tally(row, 1, false); });
    for (Row& row : topic) {
      const std::size_t width = factor != goal_.replication_factors.end()
                                    ? static_cast<std::size_t>(factor->second)
                                    : row.seats.size();
      const bool forced = width != row.seats.size() ||
                          std::ranges::any_of(row.seats, [&](Seat s) { return leaves(s); });
      if (!forced && (!goal_.balance || row.state->assignment.moving())) {
        continue;
      }
      Row draft = row;
      tally(row, -1, true);
      Error error = mend(draft, width);
      if (!error) {
        row = std::move(draft);
      } else if (!lenient_) {
        return error;
      }
      tally(row, 1, true);
    }
    std::ranges::for_each(topic, [&](const Row& row) { tally(row, -1, false); });
    return {};
  }

  [[nodiscard]] bool leaves(Seat seat) const { return has(goal_.drain, board_.id(seat)); }

  [[nodiscard]] std::pair<int, int> weight(Seat seat) const {
    constexpr int most = std::numeric_limits<int>::max();
    return seat < counts_.size() ? std::pair(counts_[seat], loads_[seat]) : std::pair(most, most);
  }

  Error mend(Row& row, std::size_t width) {
    const PartitionState& state = *row.state;
    const auto name = [&] { return to_string(state.id); };
    if (width != 1 && has_no_data(state.topic_id)) {
      return cannot(ErrorCode::InvalidReplicationFactor,
                    "topic {} has no data, so its replication factor is 1", state.id.topic);
    }
    const std::vector<Seat> before = row.seats;
    std::erase_if(row.seats, [&](Seat seat) { return leaves(seat); });
    while (row.seats.size() > width) {
      drop_one(row);
    }
    for (const Seat seat : row.seats) {
      const BrokerId id = board_.id(seat);
      if (cluster_.members->find(id) == nullptr || has(cluster_.shutting_down, id)) {
        return cannot(unmeetable,
                      "broker {} is down, and has a replica of {}; start it, or drain it",
                      id.value(), name());
      }
    }
    if (cluster_.members->find(state.leadership.leader) == nullptr) {
      return cannot(unmeetable, "{} has no leader to copy from", name());
    }
    const bool grows = row.seats.size() < width;
    while (row.seats.size() < width) {
      const Seat seat = best_vacancy(row, Board::nowhere, std::numeric_limits<int>::max());
      if (seat == Board::nowhere) {
        return cannot(ErrorCode::InvalidReplicationFactor,
                      "too few brokers: {} needs {} replicas, and {} can hold one", name(), width,
                      row.seats.size());
      }
      row.seats.push_back(seat);
    }
    if (goal_.balance) {
      part_racks(row);
    }
    if (grows && !goal_.share_racks && board_.sharing(row) > sharing_allowed(before, width)) {
      return cannot(unmeetable,
                    "too few racks: more replicas of {} would share one. Add a broker in another "
                    "rack, or let them share racks",
                    name());
    }
    row.freedom = goal_.balance ? Row::Freedom::All : Row::Freedom::NewReplicas;
    return {};
  }

  /// The rack of a broker that is down is not known, so only what can be avoided counts there.
  [[nodiscard]] int sharing_allowed(const std::vector<Seat>& before, std::size_t width) const {
    const bool known = std::ranges::all_of(
        before, [&](Seat seat) { return cluster_.members->find(board_.id(seat)) != nullptr; });
    return std::max(board_.sharing({.seats = before}),
                    known ? 0 : static_cast<int>(width) - static_cast<int>(board_.racks().size()));
  }

  /// One that is out of sync goes first, and is not taken for a holder of the data afterwards.
  void drop_one(Row& row) const {
    const auto lags = [&](Seat seat) { return !has(row.state->leadership.isr, board_.id(seat)); };
    const Seat seat = std::ranges::max(row.seats, {}, [&](Seat one) {
      return std::tuple(lags(one), board_.crowding(row, one, one), weight(one));
    });
    std::erase(row.seats, seat);
    if (lags(seat)) {
      std::erase(row.holders, seat);
    }
  }

  [[nodiscard]] Seat best_vacancy(const Row& row, Seat leaving, int most_crowding) const {
    std::tuple best(std::numeric_limits<int>::max(), std::pair<int, int>(), Board::nowhere);
    board_.each_vacancy(row, leaving, most_crowding, [&](Seat seat, int crowding) {
      best = std::min(best, {crowding, weight(seat), seat});
    });
    return std::get<2>(best);
  }

  void part_racks(Row& row) const {
    for (;;) {
      const auto worst = std::ranges::max_element(row.seats, {}, [&](Seat seat) {
        return std::pair(board_.crowding(row, seat, seat), weight(seat));
      });
      const int crowding = board_.crowding(row, *worst, *worst);
      const Seat better = crowding > 0 ? best_vacancy(row, *worst, crowding - 1) : Board::nowhere;
      if (better == Board::nowhere) {
        return;
      }
      *worst = better;
    }
  }

  /// Those that stay keep their order, and come first: they can lead at once.
  void restore_order(Row& row) const {
    if (row.freedom != Row::Freedom::None) {
      const BrokerList& before = row.state->assignment.replicas;
      std::ranges::sort(row.seats, {}, [&](Seat seat) {
        return std::pair(std::ranges::find(before, board_.id(seat)) - before.begin(), seat);
      });
    }
  }

  const ClusterState& cluster_;
  const PlanGoal& goal_;
  bool lenient_;
  Board board_;
  /// The replicas on each open seat: of all topics, and of the one in hand.
  std::vector<int> loads_;
  std::vector<int> counts_;
};

Error check_goal(const ClusterState& cluster, const PlanGoal& goal) {
  if (!cluster.members) {
    return {ErrorCode::InvalidRequest, "the cluster's state has no members"};
  }
  for (const BrokerId id : goal.drain) {
    const auto holds = [id](const PartitionPtr& one) { return has(one->assignment.replicas, id); };
    if (cluster.members->find(id) == nullptr && std::ranges::none_of(cluster.partitions, holds)) {
      return cannot(ErrorCode::BrokerNotAvailable,
                    "there is no broker {}: it is not registered, and holds no replica",
                    id.value());
    }
  }
  for (const auto& [name, factor] : goal.replication_factors) {
    const auto is_its = [&topic = name](const PartitionPtr& one) { return one->id.topic == topic; };
    if (std::ranges::none_of(cluster.partitions, is_its) || has(cluster.deleting, name)) {
      return cannot(ErrorCode::UnknownTopicOrPartition, "there is no topic {}", name);
    }
    if (factor < 1) {
      return cannot(ErrorCode::InvalidReplicationFactor,
                    "the replication factor must be at least 1, not {}", factor);
    }
  }
  return {};
}

} // namespace

MovePlan plan_rebuild(const ClusterState& cluster, const BrokerList& gone,
                      const BrokerList& closed) {
  const PlanGoal goal{.drain = gone, .share_racks = true};
  return {*Planner(cluster, goal, closed, true).run(), PlanPurpose::Rebuild, gone, true};
}

} // namespace regent::upkeep

namespace regent {

BrokerList PlannedMove::copies() const {
  return upkeep::minus(to, from);
}

Result<MovePlan> make_plan(const ClusterState& cluster, const PlanGoal& goal,
                           const BrokerList& closed) {
  if (Error error = upkeep::check_goal(cluster, goal)) {
    return error;
  }
  auto moves = upkeep::Planner(cluster, goal, closed, false).run();
  if (!moves) {
    return moves.error();
  }
  PlanPurpose purpose = goal.balance ? PlanPurpose::Balance : PlanPurpose::Custom;
  purpose = goal.replication_factors.empty() ? purpose : PlanPurpose::ReplicationFactor;
  purpose = goal.drain.empty() ? purpose : PlanPurpose::Drain;
  const std::set drained(goal.drain.begin(), goal.drain.end());
  return MovePlan{*std::move(moves), purpose, {drained.begin(), drained.end()}, goal.share_racks};
}

std::vector<SubmitPlan> submissions(const MovePlan& plan, MoveLimits limits, PlanId id) {
  // Each page is one record.
  constexpr std::size_t page_bytes = 48'000;
  const SubmitPlan blank{
      .id = id, .part = {{}, plan.purpose, plan.brokers, plan.share_racks}, .limits = limits};
  std::vector<SubmitPlan> pages{blank};
  for (std::size_t bytes = 0; const PlannedMove& move : plan.moves) {
    if (bytes > page_bytes) {
      pages.push_back(blank);
      bytes = 0;
    }
    bytes += ModuleCall::encode(move).size();
    pages.back().part.moves.push_back(move);
  }
  for (std::int32_t number = 0; SubmitPlan & page : pages) {
    page.page = number++;
    page.pages = static_cast<std::int32_t>(pages.size());
  }
  return pages;
}

} // namespace regent
