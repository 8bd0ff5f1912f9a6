#include "actors/modules/balance/watch.hpp"

#include "actors/modules/balance/planner.hpp"

namespace regent::upkeep {
namespace {

/// Brokers that are added together get one plan.
constexpr std::chrono::seconds time_to_settle{10};
constexpr std::chrono::seconds rest_between_plans{5};
constexpr std::chrono::seconds longest_rest{40};
constexpr std::chrono::milliseconds shortest_beat{5000};

ClusterState copy_of(const ContextView& view) {
  ClusterState cluster{.members = std::make_shared<Membership>(view.members())};
  for (const BrokerInfo& broker : view.members().brokers) {
    if (view.is_shutting_down(broker.id)) {
      cluster.shutting_down.push_back(broker.id);
    }
  }
  for (const std::string& topic : view.topics()) {
    if (!view.is_marked_for_deletion(topic)) {
      std::ranges::move(view.partitions(topic), std::back_inserter(cluster.partitions));
    }
  }
  return cluster;
}

} // namespace

std::int64_t replicas_to_drain(const ContextView& view, BrokerId broker) {
  return view.members().find(broker) != nullptr ? view.replica_counts()[broker]
                                                : std::ssize(view.hosted_by(broker));
}

void Watch::look(const ContextView& view, Stored& stored) {
  const BrokerList closed = view.closed_brokers();
  BrokerList registered;
  std::ranges::transform(view.members().brokers, std::back_inserter(registered), &BrokerInfo::id);
  if (BrokerList open = minus(registered, closed); open != open_) {
    open_ = std::move(open);
    open_since_ = view.now();
  }
  // One that restarts stays among them. One that has been emptied joins anew.
  const auto counts = view.replica_counts();
  std::erase_if(stored.balanced, [&](BrokerId id) {
    return has(closed, id) || (!has(registered, id) && !counts.contains(id));
  });
  if (settings_.rebuild) {
    look_for_absences(view, stored);
  }
}

void Watch::look_for_absences(const ContextView& view, Stored& stored) {
  BrokerList gone;
  for (const auto& [id, count] : view.replica_counts()) {
    if (view.members().find(id) == nullptr) {
      gone.push_back(id);
    }
  }
  const auto all = std::ssize(gone) + std::ssize(view.members().brokers);
  const bool too_many = std::ssize(gone) * 100 > settings_.max_lost_percentage * all;
  if (too_many && too_many_.empty()) {
    view.log().warn("nothing is rebuilt while brokers {} are gone", listed(gone));
  }
  too_many_ = too_many ? fmt::format("nothing is rebuilt while {} of {} brokers are gone, which is "
                                     "over auto.rebuild.max.lost.percentage",
                                     gone.size(), all)
                       : "";
  // The time starts anew after a large loss, or the last to come back would be taken for lost.
  // So it does after a gap in the watch, which may have been such a loss.
  const auto now_ms = view.now().time_since_epoch().count();
  const auto beat_ms = std::max(settings_.rebuild_delay / 8, shortest_beat).count();
  const bool unbroken =
      stored.watched.next() >= view.epoch() && now_ms - stored.watched_ms <= 2 * beat_ms;
  std::erase_if(stored.absences, [&](const Stored::Absence& absence) {
    return too_many || !unbroken || !has(gone, absence.broker);
  });
  for (const BrokerId id : too_many ? BrokerList() : gone) {
    if (std::ranges::count(stored.absences, id, &Stored::Absence::broker) == 0) {
      stored.absences.push_back({id, now_ms});
    }
  }
  if (!stored.absences.empty() &&
      (stored.watched != view.epoch() || now_ms - stored.watched_ms >= beat_ms)) {
    stored.watched = view.epoch();
    stored.watched_ms = now_ms;
  }
}

BrokerList Watch::overdue(const ContextView& view, const Stored& stored) const {
  BrokerList brokers;
  for (const auto& [id, since_ms] : stored.absences) {
    if (settings_.rebuild && view.members().find(id) == nullptr &&
        view.now() - Time(std::chrono::milliseconds(since_ms)) >= settings_.rebuild_delay) {
      brokers.push_back(id);
    }
  }
  std::ranges::sort(brokers);
  return brokers;
}

std::function<ControllerEvent()> Watch::job(const ContextView& view, Stored& stored) {
  if (planning_ || view.now() < rest_until_) {
    return {};
  }
  const PlanProgress* running = stored.running();
  BrokerList gone = overdue(view, stored);
  if (running != nullptr &&
      (running->phase != PlanProgress::Phase::Running || minus(gone, running->brokers).empty())) {
    return {};
  }
  PlanGoal goal;
  MoveLimits limits = settings_.limits;
  for (const Stored::Drain& drain : stored.drains) {
    if (replicas_to_drain(view, drain.broker) > 0) {
      goal.drain.push_back(drain.broker);
      goal.share_racks = goal.share_racks || drain.share_racks;
      limits = drain.limits;
    }
  }
  goal.balance = goal.drain.empty() && settings_.balance &&
                 !minus(open_, stored.balanced).empty() &&
                 view.now() - open_since_ >= time_to_settle;
  if (gone.empty() && goal.drain.empty() && !goal.balance) {
    obstacle_.clear();
    return {};
  }
  planning_ = true;
  const bool may_do_more = running == nullptr && (goal.balance || !goal.drain.empty());
  return [cluster = copy_of(view), closed = view.closed_brokers(), gone = std::move(gone), goal,
          limits, may_do_more, usual = settings_.limits, open = open_]() -> ControllerEvent {
    const auto paged = [&](const MovePlan& plan, MoveLimits within) {
      return Planned{std::make_shared<std::vector<SubmitPlan>>(submissions(plan, within, {})),
                     open};
    };
    if (!gone.empty()) {
      const MovePlan rebuild = plan_rebuild(cluster, gone, closed);
      if (!rebuild.moves.empty()) {
        return paged(rebuild, usual);
      }
    }
    if (may_do_more) {
      const auto plan = make_plan(cluster, goal, closed);
      return plan ? paged(*plan, limits) : Planned{plan.error()};
    }
    return Planned{cannot(ErrorCode::InvalidReplicaAssignment,
                          "no more can be rebuilt of broker {}: too few brokers are left, or its "
                          "partitions have no leader, or another replica that is down",
                          listed(gone))};
  };
}

void Watch::note_outcome(const ContextView& view, std::string obstacle) {
  rest_ = obstacle.empty() || obstacle != obstacle_ ? rest_between_plans
                                                    : std::min(2 * rest_, longest_rest);
  if (!obstacle.empty() && obstacle != obstacle_) {
    view.log().warn("no plan of moves can be made: {}", obstacle);
  }
  planning_ = false;
  obstacle_ = std::move(obstacle);
  rest_until_ = view.now() + rest_;
}

} // namespace regent::upkeep
