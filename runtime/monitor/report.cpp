#include "runtime/monitor/report.hpp"

#include "messages/format.hpp"
#include "messages/printable.hpp"
#include "runtime/monitor/json.hpp"
#include "runtime/monitor/table.hpp"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <tuple>

namespace regent::monitor {

namespace {

using tools::Table;

constexpr std::size_t rows_shown = 20;
constexpr std::size_t changes_shown = 40;
constexpr std::size_t runs_shown = 10;

/// A list of brokers comes out as "1,2,3", and what is absent or empty as "-".
std::string cell(const Json& value) {
  if (value.empty()) {
    return "-";
  }
  if (!value.is_array()) {
    return value.is_string() ? value.get<std::string>() : value.dump();
  }
  std::string list;
  for (const Json& item : value) {
    list += list.empty() ? "" : ",";
    list += cell(item);
  }
  return list;
}

/// For use outside a Table.
std::string field(const Json& object, const char* key) {
  return printable(cell(object.at(key)));
}

std::string spaced(const Json& name) {
  return absl::StrReplaceAll(cell(name), {{"_", " "}});
}

std::string left_out(std::size_t count, std::size_t shown, std::string_view which = "more") {
  return count <= shown ? "" : fmt::format("... and {} {}; --json has all\n", count - shown, which);
}

using ToRow = Table::Row (*)(const Json&);

/// Nothing if there are no items.
std::string section(std::string_view title, const Json& items, const Table::Row& heading,
                    ToRow to_row, std::size_t shown = rows_shown) {
  Table table(heading);
  for (std::size_t index = 0; index < std::min(items.size(), shown); ++index) {
    table.add(to_row(items.at(index)));
  }
  return table.empty() ? ""
                       : fmt::format("\n{} ({})\n{}{}", title, items.size(), table.text(),
                                     left_out(items.size(), shown));
}

Table::Row partition_row(const Json& state) {
  return {fmt::format("{}-{}", cell(state.at("topic")), cell(state.at("partition"))),
          cell(state.at("leader")),
          cell(state.at("isr")),
          cell(state.at("replicas")),
          cell(state.at("offline_replicas")),
          cell(state.at("adding")),
          cell(state.at("removing"))};
}

std::string partition_section(std::string_view title, const Json& partitions) {
  return section(title, partitions,
                 {"PARTITION", "LEADER", "ISR", "REPLICAS", "DOWN", "ADDING", "REMOVING"},
                 partition_row);
}

std::string backlog_cell(const Json& backlog) {
  if (backlog.is_null() || backlog.at("requests") == 0) {
    return backlog.is_null() ? "-" : "none";
  }
  const Json& failed = backlog.at("failed_attempts");
  return fmt::format("requests {}, partitions {}{}", cell(backlog.at("requests")),
                     cell(backlog.at("partitions")),
                     failed == 0 ? "" : ", failed attempts " + cell(failed));
}

Table::Row broker_row(const Json& broker) {
  return {cell(broker.at("id")),       spaced(broker.at("state")),
          cell(broker.at("rack")),     cell(broker.at("leaders")),
          cell(broker.at("replicas")), backlog_cell(broker.at("backlog")),
          cell(broker.at("endpoints"))};
}

Table::Row errors_row(const Json& broker) {
  const Json& errors = broker.at("errors");
  return {cell(broker.at("id")), cell(errors.at("responses")),
          cell(errors.at("refused_partitions")), cell(errors.at("latest"))};
}

std::string errors_section(const Json& brokers) {
  Json erring = Json::array();
  for (const Json& broker : brokers) {
    if (!broker.value("errors", Json()).is_null()) {
      erring.push_back(broker);
    }
  }
  return section("Brokers that have answered with errors", erring,
                 {"BROKER", "RESPONSES", "PARTITIONS REFUSED", "LATEST"}, errors_row);
}

Table::Row deletion_row(const Json& topic) {
  return {cell(topic)};
}

Table::Row set_aside_row(const Json& znode) {
  return {cell(znode.at("path")), cell(znode.at("cause"))};
}

std::string cluster_tables(const Json& cluster) {
  const Json& brokers = cluster.at("brokers");
  std::string text = fmt::format(
      "Topics {}, partitions {}: offline {}, under-replicated {}, moving {}\n"
      "Topics being deleted {}, znodes set aside {}\n",
      field(cluster, "topics"), field(cluster, "partitions"), cluster.at("offline").size(),
      cluster.at("under_replicated").size(), cluster.at("moving").size(),
      cluster.at("deleting").size(), cluster.at("set_aside").size());
  // Never cut: the one that is down may be the last.
  text += section("Brokers", brokers,
                  {"BROKER", "STATE", "RACK", "LEADERS", "REPLICAS", "BACKLOG", "ENDPOINTS"},
                  broker_row, brokers.size());
  if (brokers.empty()) {
    text +=
        "\nNo broker is registered. Is this the ZooKeeper, and the chroot, that the brokers use?\n";
  }
  text += errors_section(brokers);
  text += partition_section("Offline", cluster.at("offline"));
  text += partition_section("Under-replicated", cluster.at("under_replicated"));
  text += partition_section("Moving", cluster.at("moving"));
  text += section("Being deleted", cluster.at("deleting"), {"TOPIC"}, deletion_row);
  text += section("Set aside", cluster.at("set_aside"), {"ZNODE", "CAUSE"}, set_aside_row);
  return text;
}

std::string holder_line(const Json& holder) {
  if (holder.is_null()) {
    return {};
  }
  return fmt::format("The controller is {} {}{}\n",
                     holder.at("kind") == "broker" ? "broker" : "Regent", field(holder, "id"),
                     holder.at("endpoints").empty() ? "" : ", at " + field(holder, "endpoints"));
}

std::string status_tables(const Json& status) {
  const std::string epoch =
      status.at("epoch").is_null() ? "" : " at epoch " + field(status, "epoch");
  const std::string readiness =
      status.at("ready").get<bool>() ? "ready" : "not ready: " + field(status, "unready_because");
  return fmt::format("Regent {}: {}{}, {}\n{}Events queued {}\n{}", field(status, "id"),
                     field(status, "role"), epoch, readiness,
                     holder_line(status.value("controller", Json())),
                     field(status, "queued_events"),
                     status.contains("cluster") ? cluster_tables(status.at("cluster")) : "");
}

/// As in "partitions 0-3, 7". The numbers rise.
std::string name_partitions(const std::vector<std::int64_t>& numbers) {
  if (numbers.size() <= 1) {
    return numbers.empty() ? "the topic" : fmt::format("partition {}", numbers.front());
  }
  std::vector<std::string> runs;
  auto first = numbers.begin();
  while (first != numbers.end() && runs.size() < runs_shown) {
    auto last = first;
    while (last + 1 != numbers.end() && last[1] - 1 == *last) {
      ++last;
    }
    runs.push_back(first == last ? fmt::to_string(*first) : fmt::format("{}-{}", *first, *last));
    first = last + 1;
  }
  return fmt::format("partitions {}{}", fmt::join(runs, ", "),
                     first == numbers.end() ? ""
                                            : fmt::format(" and {} more", numbers.end() - first));
}

/// Waits that differ only in their partition are told once.
std::string folded_waits(const Json& waits) {
  using Words = std::tuple<std::string, std::string, std::string>;
  std::map<Words, std::vector<std::int64_t>> partitions;
  std::vector<Words> order;
  for (const Json& wait : waits) {
    const auto [entry, is_new] = partitions.try_emplace(
        {printable(spaced(wait.at("kind"))), field(wait, "waits_for"), field(wait, "remedy")});
    if (is_new) {
      order.push_back(entry->first);
    }
    if (!wait.at("partition").is_null()) {
      entry->second.push_back(wait.at("partition").get<std::int64_t>());
    }
  }
  order.resize(std::min(order.size(), rows_shown));
  std::string text = waits.empty() ? "\nNothing is being waited for.\n" : "";
  for (const Words& words : order) {
    const auto& [kind, waits_for, remedy] = words;
    text += fmt::format("\n{}: {}\n  waits for:  {}\n  to free it: {}\n", kind,
                        name_partitions(partitions.at(words)), waits_for, remedy);
  }
  return text + left_out(partitions.size(), rows_shown, "other waits");
}

std::string before_and_after(const Json& before, const Json& after) {
  return before == after ? cell(after) : fmt::format("{} -> {}", cell(before), cell(after));
}

std::string history_table(const Json& why) {
  const Json& changes = why.at("changes");
  Table table({"TIME", "PARTITION", "LEADER", "ISR", "CAUSE"});
  for (std::size_t index = changes.size() - std::min(changes.size(), changes_shown);
       index < changes.size(); ++index) {
    const Json& change = changes.at(index);
    table.add({cell(change.at("at")), cell(change.at("partition")),
               before_and_after(change.at("leader_before"), change.at("leader")),
               before_and_after(change.at("isr_before"), change.at("isr")),
               cell(change.at("cause"))});
  }
  return fmt::format("\nThe history begins at {}, {}.\n{}{}", field(why, "history_begins"),
                     why.at("history_has_dropped").get<bool>()
                         ? "as earlier changes have been dropped to bound its memory"
                         : "when this controller was elected",
                     table.empty() ? "No leader or ISR has changed since.\n" : table.text(),
                     left_out(changes.size(), changes_shown, "earlier changes"));
}

std::string why_tables(const Json& why) {
  if (why.contains("error")) {
    return {};
  }
  // An older Regent's answer lacks the first.
  Json waits = why.value("under_replicated", Json::array());
  waits.insert(waits.end(), why.at("waits").begin(), why.at("waits").end());
  return fmt::format("Topic {}, as the controller of epoch {} knows it\n{}{}{}",
                     field(why, "topic"), field(why, "epoch"),
                     partition_section("Partitions", why.at("partitions")), history_table(why),
                     folded_waits(waits));
}

Error error_in(const Json& document) {
  if (!document.contains("error")) {
    return {};
  }
  const Json& error = document.at("error");
  const bool standby = error.at("code") == to_string(ErrorCode::NotController);
  return {standby ? ErrorCode::NotController : ErrorCode::UnknownServerError,
          error.at("message").get<std::string>()};
}

} // namespace

Report report_on(const HttpResponse& response, Subject subject, Form form) {
  try {
    const Json document = Json::parse(response.body);
    // Made for either form, as it proves that the document is what was asked for.
    std::string tables =
        subject == Subject::Status ? status_tables(document) : why_tables(document);
    return {form == Form::Json ? json_line(document) : std::move(tables), error_in(document)};
  } catch (const Json::exception&) {
    return {.error = failure(ErrorCode::NetworkException,
                             "the answer, with HTTP status {}, is not Regent's. Is that the --http "
                             "address of a `regent run`?",
                             response.status)};
  }
}

} // namespace regent::monitor
