#include "tools/plans/plan_reports.hpp"

#include "actors/modules/balance/words.hpp"
#include "messages/counted.hpp"
#include "messages/format.hpp"
#include "messages/printable.hpp"
#include "runtime/monitor/json.hpp"
#include "runtime/monitor/table.hpp"

#include <span>

namespace regent::tools {
namespace {

using monitor::Json;

constexpr std::size_t most_moves_shown = 50;
constexpr std::array purpose_names{"custom", "balance", "drain", "replication-factor", "rebuild"};
constexpr std::array phase_names{"running", "paused", "cancelling", "finished", "cancelled"};

struct Share {
  std::int64_t replicas = 0;
  std::int64_t leaders = 0;
};

struct Shares {
  Share before;
  Share after;
};

std::map<BrokerId, Shares> shares_of(const MovePlan& plan, const ClusterState& cluster) {
  std::map<BrokerId, Shares> shares;
  const auto count = [&](const BrokerList& replicas, Share Shares::* when, int change) {
    for (const BrokerId id : replicas) {
      (shares[id].*when).replicas += change;
      (shares[id].*when).leaders += id == replicas.front() ? change : 0;
    }
  };
  for (const BrokerInfo& broker : cluster.members->brokers) {
    shares.try_emplace(broker.id);
  }
  for (const PartitionPtr& state : cluster.partitions) {
    count(state->assignment.target(), &Shares::before, 1);
    count(state->assignment.target(), &Shares::after, 1);
  }
  for (const PlannedMove& move : plan.moves) {
    count(move.from, &Shares::after, -1);
    count(move.to, &Shares::after, 1);
  }
  return shares;
}

std::size_t copies_in(const MovePlan& plan) {
  std::size_t copies = 0;
  for (const PlannedMove& move : plan.moves) {
    copies += move.copies().size();
  }
  return copies;
}

const char* name_among(const auto& names, auto value) {
  return names.at(static_cast<std::size_t>(value));
}

} // namespace

std::string plan_text(const MovePlan& plan, const ClusterState& cluster) {
  Table brokers({"BROKER", "RACK", "REPLICAS", "PREFERRED LEADERS"});
  for (const auto& [id, share] : shares_of(plan, cluster)) {
    const BrokerInfo* broker = cluster.members->find(id);
    brokers.add({fmt::format("{}{}", id, broker == nullptr ? " (down)" : ""),
                 broker != nullptr ? broker->rack.value_or("-") : "-",
                 fmt::format("{} -> {}", share.before.replicas, share.after.replicas),
                 fmt::format("{} -> {}", share.before.leaders, share.after.leaders)});
  }
  if (plan.moves.empty()) {
    return brokers.text() + "\nNothing needs to move.\n";
  }
  Table moves({"PARTITION", "FROM", "TO"});
  const std::size_t shown = std::min(plan.moves.size(), most_moves_shown);
  for (const PlannedMove& move : std::span(plan.moves).first(shown)) {
    moves.add({to_string(move.partition), fmt::format("{}", fmt::join(move.from, ",")),
               fmt::format("{}", fmt::join(move.to, ","))});
  }
  const std::size_t more = plan.moves.size() - shown;
  return fmt::format("{}{}\n{}\nThe plan changes {}, and copies {}.\n", moves.text(),
                     more > 0 ? fmt::format("and {} more, which --json shows\n", more) : "",
                     brokers.text(), counted(plan.moves.size(), "partition"),
                     counted(copies_in(plan), "replica"));
}

std::string plan_json(const MovePlan& plan, const ClusterState& cluster) {
  const auto share_json = [](Share share) {
    return Json{{"replicas", share.replicas}, {"preferred_leaders", share.leaders}};
  };
  const auto broker_json = [&](const auto& entry) {
    return Json{{"id", entry.first.value()},
                {"before", share_json(entry.second.before)},
                {"after", share_json(entry.second.after)}};
  };
  const auto move_json = [](const PlannedMove& move) {
    return Json{{"topic", move.partition.topic},
                {"partition", move.partition.partition.value()},
                {"from", monitor::ids_json(move.from)},
                {"to", monitor::ids_json(move.to)}};
  };
  return monitor::json_line({{"purpose", name_among(purpose_names, plan.purpose)},
                             {"copies", copies_in(plan)},
                             {"brokers", monitor::array_of(shares_of(plan, cluster), broker_json)},
                             {"moves", monitor::array_of(plan.moves, move_json)}});
}

std::string progress_text(const UpkeepState& state) {
  std::string text = "No plan has been run.\n";
  if (const auto& plan = state.plan) {
    text =
        fmt::format("{} is {}: {} of {} done, {} under way, {} skipped{}{}\n",
                    upkeep::name_of(*plan), name_among(phase_names, plan->phase), plan->done,
                    plan->moves, plan->under_way, plan->skipped,
                    plan->waits_for.empty() ? "" : "; it waits for ", printable(plan->waits_for));
  }
  for (const auto& [broker, replicas, can_go] : state.draining) {
    text += can_go ? fmt::format("broker {} is drained, and can go\n", broker)
                   : fmt::format("broker {} is draining, and has {}\n", broker,
                                 counted(replicas, "replica"));
  }
  return state.obstacle.empty() ? text : text + printable(state.obstacle) + '\n';
}

std::string progress_json(const UpkeepState& state) {
  Json plan;
  if (const auto& its = state.plan) {
    plan = {{"purpose", name_among(purpose_names, its->purpose)},
            {"brokers", monitor::ids_json(its->brokers)},
            {"automatic", its->automatic},
            {"phase", name_among(phase_names, its->phase)},
            {"moves", its->moves},
            {"done", its->done},
            {"under_way", its->under_way},
            {"skipped", its->skipped},
            {"waits_for", its->waits_for}};
  }
  const auto draining_json = [](const UpkeepState::Draining& one) {
    return Json{{"broker", one.broker.value()}, {"replicas", one.replicas}, {"can_go", one.can_go}};
  };
  return monitor::json_line({{"plan", plan},
                             {"draining", monitor::array_of(state.draining, draining_json)},
                             {"obstacle", state.obstacle}});
}

std::string error_json(const Error& error) {
  return monitor::json_line({{"error", error.message}});
}

} // namespace regent::tools
