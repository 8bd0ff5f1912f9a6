#include "benchmarks/events/bench.hpp"
#include "messages/counted.hpp"
#include "messages/format.hpp"
#include "messages/znodes/json.hpp"

#include <algorithm>

namespace regent::bench {

namespace {

/// Enough digits for a broker failure's few events a second, and no more for a bare actor's
/// millions.
std::string figure(double value) {
  return fmt::format("{:.{}f}", value, value < 100 ? 2 : 0);
}

std::string canonical_mix(const Options& options) {
  std::vector<std::string> items;
  for (const auto& [kind, weight] : *parse_mix(options)) {
    items.push_back(fmt::format("{}={}", to_string(kind), weight));
  }
  return fmt::format("{}", fmt::join(items, ","));
}

/// All that bears on the rates.
std::string as_flags(const Options& options) {
  return fmt::format(
      "--brokers {} --partitions {} --events {} --mix {} --rate {} --policy {} --workers {}",
      options.brokers, options.partitions, options.events, canonical_mix(options), options.rate,
      options.scheduler, options.workers);
}

std::string row_to_json(const Row& row) {
  const Traffic& each = row.per_event;
  return fmt::format(
      R"(    {{"name": "{}", "events": {}, "refused": {}, "no_ops": {},
     "events_per_second": {{"median": {}, "min": {}, "max": {}}},
     "latency_us": {{"p50": {}, "p99": {}, "p99.9": {}}},
     "phases_us": {{"queue": {}, "decide": {}, "commit": {}, "tell": {}}},
     "per_event": {{"multis": {:.4f}, "store_writes": {:.4f}, "store_bytes": {:.1f}, )"
      R"("control_requests": {:.4f}, "control_entries": {:.4f}}}}})",
      row.name, row.events, row.refused, row.no_ops, figure(row.rate), figure(row.lowest_rate),
      figure(row.highest_rate), figure(row.p50), figure(row.p99), figure(row.p999),
      figure(row.phases.queue), figure(row.phases.decide), figure(row.phases.commit),
      figure(row.phases.tell), each.multis, each.store_writes, each.store_bytes,
      each.control_requests, each.control_entries);
}

Report read_report(const znodes::json::Field& root) {
  const znodes::json::Range count{"a count"};
  const auto given = root.at("options");
  const auto small = [&](std::string_view key) {
    return static_cast<std::int32_t>(given.at(key).integer(count));
  };
  Report report{.options = {.brokers = small("brokers"),
                            .partitions = small("partitions"),
                            .events = small("events"),
                            .mix = std::string(given.at("mix").text()),
                            .rate = small("rate"),
                            .scheduler = std::string(given.at("policy").text()),
                            .workers = small("workers")}};
  const auto rows = root.at("results");
  rows.each_item([&](const znodes::json::Field& row) {
    const auto rates = row.at("events_per_second");
    report.rows.push_back({.name = std::string(row.at("name").text()),
                           .rate = rates.at("median").number(),
                           .lowest_rate = rates.at("min").number(),
                           .highest_rate = rates.at("max").number()});
  });
  if (report.rows.empty()) {
    rows.fail("is empty");
  }
  return report;
}

std::string phases_table(const Report& report, std::size_t width) {
  constexpr std::string_view layout = "{:<{}}{:>10}{:>12}{:>12}{:>12}{:>12}\n";
  std::string table = "\n" + fmt::format(layout, "", width, "% of bare", "queue us", "decide us",
                                         "commit us", "tell us");
  for (const Row& row : report.rows) {
    if (row.name != bare_actor_row) {
      const Phases& each = row.phases;
      table += fmt::format(layout, row.name, width,
                           figure(100 * row.rate / report.rows.front().rate), figure(each.queue),
                           figure(each.decide), figure(each.commit), figure(each.tell));
    }
  }
  return table;
}

} // namespace

std::string to_table(const Report& report) {
  std::size_t width = 0;
  for (const Row& row : report.rows) {
    width = std::max(width, row.name.size() + 1);
  }
  constexpr std::string_view layout = "{:<{}}{:>10}{:>22}{:>10}{:>10}{:>10}{:>9}{:>8}{:>7}{:>10}\n";
  std::string table = fmt::format(layout, "", width, "events/s", "range", "p50 ms", "p99 ms",
                                  "p99.9 ms", "events", "refused", "no-op", "writes/ev");
  for (const Row& row : report.rows) {
    const auto milliseconds = [](double micro) { return micro > 0 ? figure(micro / 1000) : "-"; };
    table += fmt::format(layout, row.name, width, figure(row.rate),
                         figure(row.lowest_rate) + " - " + figure(row.highest_rate),
                         milliseconds(row.p50), milliseconds(row.p99), milliseconds(row.p999),
                         row.events, row.refused, row.no_ops, figure(row.per_event.store_writes));
  }
  table += phases_table(report, width);
  for (const DescribeModules::Row& module : report.modules) {
    if (module.faults > 0) {
      table += fmt::format("module {} had {}; the last: {}\n", module.name,
                           counted(module.faults, "fault"), module.last_fault);
    }
  }
  return table;
}

std::string to_json(const Report& report) {
  const Options& options = report.options;
  std::vector<std::string> rows;
  std::ranges::transform(report.rows, std::back_inserter(rows), row_to_json);
  return fmt::format(R"({{
  "options": {{"brokers": {}, "partitions": {}, "events": {}, "seed": {}, "rate": {}, "runs": {},
              "policy": "{}", "workers": {}, "mix": "{}"}},
  "results": [
{}
  ]
}}
)",
                     options.brokers, options.partitions, options.events, options.seed,
                     options.rate, options.runs, options.scheduler, options.workers,
                     canonical_mix(options), fmt::join(rows, ",\n"));
}

Result<Report> parse_baseline(std::string_view json) {
  auto report = znodes::json::decode(json, read_report);
  const Error error = report ? check_options(report->options) : Error();
  return error ? error : report;
}

Error check_comparable(const Options& baseline, const Options& options) {
  if (as_flags(baseline) != as_flags(options)) {
    return failure(ErrorCode::InvalidConfig, "it was measured with other flags: {}",
                   as_flags(baseline));
  }
  return {};
}

std::vector<std::string> slowdowns(const Report& baseline, const Report& report) {
  std::vector<std::string> lines;
  for (const Row& now : report.rows) {
    const auto then = std::ranges::find(baseline.rows, now.name, &Row::name);
    // The bare actor measures the machine, not Regent.
    if (then == baseline.rows.end() || now.name == bare_actor_row) {
      continue;
    }
    const double spread =
        then->highest_rate - then->lowest_rate + now.highest_rate - now.lowest_rate;
    if (then->rate - now.rate > spread) {
      lines.push_back(fmt::format("{} fell from {} to {} events/s, and the spread is {}", now.name,
                                  figure(then->rate), figure(now.rate), figure(spread)));
    }
  }
  return lines;
}

} // namespace regent::bench
