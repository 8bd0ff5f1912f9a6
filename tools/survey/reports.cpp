#include "tools/survey/reports.hpp"

#include "messages/counted.hpp"
#include "messages/format.hpp"
#include "messages/printable.hpp"
#include "runtime/monitor/json.hpp"
#include "runtime/monitor/table.hpp"

#include <algorithm>
#include <span>

namespace regent::survey {
namespace {

using monitor::array_of;
using monitor::ids_json;
using monitor::Json;

constexpr std::size_t most_rows = 50;
constexpr std::size_t most_examples = 4;

const char* by_verdict(Verdict verdict, const char* yes, const char* no, const char* cannot_tell) {
  switch (verdict) {
  case Verdict::Yes: return yes;
  case Verdict::No: return no;
  case Verdict::CannotTell: break;
  }
  return cannot_tell;
}

std::string id_list(const BrokerList& brokers) {
  return brokers.empty() ? "-" : fmt::format("{}", fmt::join(brokers, ","));
}

template <class Sentences>
std::string section(std::string_view heading, const Sentences& sentences) {
  if (sentences.empty()) {
    return {};
  }
  std::string text = fmt::format("{}:\n", heading);
  for (const std::string& sentence : sentences) {
    text += fmt::format("- {}\n", printable(sentence));
  }
  return text + '\n';
}

const char* name_of(znodes::Controller::Kind kind) {
  switch (kind) {
  case znodes::Controller::Kind::Broker: return "broker";
  case znodes::Controller::Kind::Regent: return "Regent";
  case znodes::Controller::Kind::KRaft: break;
  }
  return "KRaft node";
}

std::string difference_table(const std::vector<Difference>& differences) {
  const auto shown = [](const std::string& value) { return value.empty() ? "(not set)" : value; };
  tools::Table table({"SETTING", "REGENT", "BROKERS"});
  for (const auto& [key, value, given, groups] : differences) {
    std::vector<std::string> theirs;
    theirs.reserve(groups.size());
    for (const auto& group : groups) {
      theirs.push_back(fmt::format("{} on {}", shown(group.value), id_list(group.brokers)));
    }
    table.add({key, shown(value) + (given ? " (given)" : ""),
               fmt::format("{}", fmt::join(theirs, "; "))});
  }
  return table.empty() ? "No setting differs.\n\n"
                       : "Settings that differ:\n" + table.text() + '\n';
}

std::string describe(const Trouble& trouble) {
  switch (trouble.kind) {
  case Trouble::Kind::Offline: return "offline";
  case Trouble::Kind::NeedsUncleanElection: return "offline, short of an unclean election";
  case Trouble::Kind::UncleanElection: return "unclean election: records may be lost";
  case Trouble::Kind::BelowMinIsr: break;
  }
  return fmt::format("below min.insync.replicas={} ({})", trouble.min_isr, trouble.min_isr_source);
}

const char* name_of(Trouble::Kind kind) {
  switch (kind) {
  case Trouble::Kind::Offline: return "offline";
  case Trouble::Kind::NeedsUncleanElection: return "needs_unclean_election";
  case Trouble::Kind::UncleanElection: return "unclean_election";
  case Trouble::Kind::BelowMinIsr: break;
  }
  return "below_min_isr";
}

/// The worst first, so that those are not what is left off.
std::string trouble_table(std::string_view heading, std::vector<Trouble> troubles) {
  std::ranges::stable_sort(troubles, {}, &Trouble::kind);
  tools::Table table({"PARTITION", "REPLICAS", "LEADER", "ISR", "TROUBLE"});
  for (const Trouble& trouble : std::span(troubles).first(std::min(troubles.size(), most_rows))) {
    const Leadership& leadership = trouble.state.leadership;
    table.add({to_string(trouble.state.id), id_list(trouble.state.assignment.replicas),
               leadership.leader == no_leader ? "none" : fmt::format("{}", leadership.leader),
               id_list(leadership.isr), describe(trouble)});
  }
  const std::string rest =
      troubles.size() > most_rows
          ? fmt::format("and {} more, which --json lists\n", troubles.size() - most_rows)
          : "";
  return table.empty() ? "" : fmt::format("{}:\n{}{}\n", heading, table.text(), rest);
}

std::string move_table(const std::vector<LeaderMove>& moves) {
  std::map<std::pair<BrokerId, BrokerId>, std::vector<std::string>> routes;
  for (const auto& [partition, from, to] : moves) {
    routes[{from, to}].push_back(to_string(partition));
  }
  tools::Table table({"FROM", "TO", "LEADERS", "PARTITIONS"});
  for (auto& [route, names] : routes) {
    const std::size_t count = names.size();
    names.resize(std::min(count, most_examples));
    table.add({fmt::format("{}", route.first), fmt::format("{}", route.second),
               std::to_string(count),
               fmt::format("{}{}", fmt::join(names, ", "), count > most_examples ? ", ..." : "")});
  }
  return table.empty() ? "" : "Leaders would move:\n" + table.text() + '\n';
}

Json trouble_json(const Trouble& trouble) {
  const auto& [kind, state, min_isr, min_isr_source] = trouble;
  Json entry{{"topic", state.id.topic},
             {"partition", state.id.partition.value()},
             {"trouble", name_of(kind)},
             {"replicas", ids_json(state.assignment.replicas)},
             {"leader", state.leadership.leader.value()},
             {"isr", ids_json(state.leadership.isr)}};
  if (kind == Trouble::Kind::BelowMinIsr) {
    entry["min_isr"] = min_isr;
    entry["min_isr_source"] = min_isr_source;
  }
  return entry;
}

Json move_json(const LeaderMove& move) {
  return {{"topic", move.partition.topic},
          {"partition", move.partition.partition.value()},
          {"from", move.from.value()},
          {"to", move.to.value()}};
}

Json difference_json(const Difference& difference) {
  const auto or_null = [](const std::string& value) {
    return value.empty() ? Json() : Json(value);
  };
  Json groups = Json::array();
  for (const auto& [value, brokers] : difference.groups) {
    groups.push_back(Json{{"value", or_null(value)}, {"ids", ids_json(brokers)}});
  }
  return {{"key", difference.key},
          {"regent", or_null(difference.value)},
          {"given", difference.given},
          {"brokers", std::move(groups)}};
}

} // namespace

std::string as_text(const Fitness& fitness) {
  std::string text;
  if (!fitness.brokers.empty()) {
    const auto& holder = fitness.controller;
    text = fmt::format("{}, {}, {}; the controller is {}.\n\n{}",
                       counted(fitness.brokers.size(), "broker"), counted(fitness.topics, "topic"),
                       counted(fitness.partitions, "partition"),
                       holder ? fmt::format("{} {}", name_of(holder->kind), holder->id) : "unknown",
                       difference_table(fitness.differences));
  }
  return text + section("Notes", fitness.notes) + section("Not known", fitness.doubts) +
         section("Obstacles", fitness.obstacles) +
         by_verdict(fitness.verdict(), "Regent can take this cluster over.\n",
                    "Regent cannot take this cluster over.\n",
                    "Cannot tell whether Regent can take this cluster over.\n");
}

std::string as_json(const Fitness& fitness) {
  Json controller;
  if (fitness.controller) {
    controller = {{"id", fitness.controller->id.value()},
                  {"kind", name_of(fitness.controller->kind)}};
  }
  return monitor::json_line({{"verdict", by_verdict(fitness.verdict(), "yes", "no", "unknown")},
                             {"obstacles", fitness.obstacles},
                             {"doubts", fitness.doubts},
                             {"notes", fitness.notes},
                             {"differences", array_of(fitness.differences, difference_json)},
                             {"controller", std::move(controller)},
                             {"brokers", ids_json(fitness.brokers)},
                             {"topics", fitness.topics},
                             {"partitions", fitness.partitions}});
}

std::string as_text(const Forecast& forecast) {
  const std::string loss = fmt::format("losing broker{} {}", forecast.lost.size() == 1 ? "" : "s",
                                       id_list(forecast.lost));
  const std::string safe =
      fmt::format("Safe: {} harms no partition{}.\n", loss,
                  forecast.accepted.empty() ? "" : " outside the accepted topics");
  const std::string unsafe =
      fmt::format("Unsafe: {} harms {}.\n", loss, counted(forecast.caused.size(), "partition"));
  return move_table(forecast.moves) +
         trouble_table("Bad already, and no worse for it", forecast.existing) +
         trouble_table("Would be harmed, which is accepted", forecast.accepted) +
         trouble_table("Would be harmed", forecast.caused) + section("Notes", forecast.notes) +
         section("Not known", forecast.doubts) +
         by_verdict(forecast.verdict(), safe.c_str(), unsafe.c_str(),
                    "Cannot tell whether it is safe.\n");
}

std::string as_json(const Forecast& forecast) {
  return monitor::json_line(
      {{"verdict", by_verdict(forecast.verdict(), "safe", "unsafe", "unknown")},
       {"lost", ids_json(forecast.lost)},
       {"harmed", array_of(forecast.caused, trouble_json)},
       {"accepted", array_of(forecast.accepted, trouble_json)},
       {"bad_already", array_of(forecast.existing, trouble_json)},
       {"leader_moves", array_of(forecast.moves, move_json)},
       {"doubts", forecast.doubts},
       {"notes", forecast.notes}});
}

} // namespace regent::survey
