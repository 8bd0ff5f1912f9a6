#include "tools/survey/reports.hpp"

#include "messages/format.hpp"
#include "messages/printable.hpp"
#include "runtime/monitor/table.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <span>

namespace regent::survey {
namespace {

using Json = nlohmann::ordered_json;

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

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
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

Json json_of(const BrokerList& brokers) {
  Json ids = Json::array();
  for (const BrokerId id : brokers) {
    ids.push_back(id.value());
  }
  return ids;
}

Json json_of(const std::vector<Trouble>& troubles) {
  Json list = Json::array();
  for (const auto& [kind, state, min_isr, min_isr_source] : troubles) {
    Json entry{{"topic", state.id.topic},
               {"partition", state.id.partition.value()},
               {"trouble", name_of(kind)},
               {"replicas", json_of(state.assignment.replicas)},
               {"leader", state.leadership.leader.value()},
               {"isr", json_of(state.leadership.isr)}};
    if (kind == Trouble::Kind::BelowMinIsr) {
      entry["min_isr"] = min_isr;
      entry["min_isr_source"] = min_isr_source;
    }
    list.push_back(std::move(entry));
  }
  return list;
}

Json json_of(const Difference& difference) {
  const auto or_null = [](const std::string& value) {
    return value.empty() ? Json() : Json(value);
  };
  Json groups = Json::array();
  for (const auto& [value, brokers] : difference.groups) {
    groups.push_back(Json{{"value", or_null(value)}, {"ids", json_of(brokers)}});
  }
  return {{"key", difference.key},
          {"regent", or_null(difference.value)},
          {"given", difference.given},
          {"brokers", std::move(groups)}};
}

/// In ASCII, whatever bytes a name holds.
std::string serialized(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n';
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
  Json differences = Json::array();
  for (const Difference& difference : fitness.differences) {
    differences.push_back(json_of(difference));
  }
  return serialized({{"verdict", by_verdict(fitness.verdict(), "yes", "no", "unknown")},
                     {"obstacles", fitness.obstacles},
                     {"doubts", fitness.doubts},
                     {"notes", fitness.notes},
                     {"differences", std::move(differences)},
                     {"controller", std::move(controller)},
                     {"brokers", json_of(fitness.brokers)},
                     {"topics", fitness.topics},
                     {"partitions", fitness.partitions}});
}

std::string as_text(const Forecast& forecast) {
  const std::string loss = fmt::format("losing broker{} {}", forecast.lost.size() == 1 ? "" : "s",
                                       id_list(forecast.lost));
  const std::string safe = fmt::format("Safe: {} harms no partition.\n", loss);
  const std::string unsafe =
      fmt::format("Unsafe: {} harms {}.\n", loss, counted(forecast.caused.size(), "partition"));
  return move_table(forecast.moves) +
         trouble_table("Bad already, and no worse for it", forecast.existing) +
         trouble_table("Would be harmed", forecast.caused) + section("Notes", forecast.notes) +
         section("Not known", forecast.doubts) +
         by_verdict(forecast.verdict(), safe.c_str(), unsafe.c_str(),
                    "Cannot tell whether it is safe.\n");
}

std::string as_json(const Forecast& forecast) {
  Json moves = Json::array();
  for (const auto& [partition, from, to] : forecast.moves) {
    moves.push_back(Json{{"topic", partition.topic},
                         {"partition", partition.partition.value()},
                         {"from", from.value()},
                         {"to", to.value()}});
  }
  return serialized({{"verdict", by_verdict(forecast.verdict(), "safe", "unsafe", "unknown")},
                     {"lost", json_of(forecast.lost)},
                     {"harmed", json_of(forecast.caused)},
                     {"bad_already", json_of(forecast.existing)},
                     {"leader_moves", std::move(moves)},
                     {"doubts", forecast.doubts},
                     {"notes", forecast.notes}});
}

} // namespace regent::survey
