// regent bench: event throughput on the in-memory store.
#include "benchmarks/events/bench.hpp"
#include "messages/format.hpp"
#include "messages/printable.hpp"
#include "tools/cli/command.hpp"
#include "tools/config/node_config.hpp"

#include <algorithm>
#include <memory>

namespace regent::cli {
namespace {

struct BenchFlags {
  bench::Options options;
  bool json = false;
  std::string baseline;
};

Result<bench::Report> read_baseline(const BenchFlags& flags) {
  const auto file = tools::read_config_file(flags.baseline);
  if (!file) {
    return file.error();
  }
  auto baseline = bench::parse_baseline(file->text);
  const Error error =
      baseline ? bench::check_comparable(baseline->options, flags.options) : baseline.error();
  if (error) {
    return failure(error.code, "{}: {}", flags.baseline, error.message);
  }
  return baseline;
}

/// A row that is compared with nothing would pass. The report may have more, from a later release.
Error check_rows(const bench::Report& baseline, const bench::Report& report) {
  for (const bench::Row& row : baseline.rows) {
    if (std::ranges::count(report.rows, row.name, &bench::Row::name) == 0) {
      return failure(ErrorCode::InvalidConfig, "its row \"{}\" was not measured", row.name);
    }
  }
  if (std::ranges::all_of(
          baseline.rows, [](const bench::Row& row) { return row.name == bench::bare_actor_row; })) {
    return {ErrorCode::InvalidConfig, "it has no row that measures Regent"};
  }
  return {};
}

int run_bench(BenchFlags flags) {
  if (flags.options.events == bench::Options().events) {
    flags.options.least_run = std::chrono::seconds(1);
  }
  if (const Error error = bench::check_options(flags.options)) {
    fmt::print(stderr, "regent bench: {}\n", error.message);
    return exit_bad_usage;
  }
  const auto baseline = flags.baseline.empty() ? bench::Report() : read_baseline(flags);
  if (!baseline) {
    fmt::print(stderr, "regent bench: {}\n", printable(baseline.error().message));
    return exit_bad_usage;
  }
  const auto report = bench::run(
      flags.options, [](std::string_view stage) { fmt::print(stderr, "... {}\n", stage); });
  if (!report) {
    fmt::print(stderr, "regent bench: {}\n", report.error().message);
    return exit_failed;
  }
  fmt::print("{}", flags.json ? bench::to_json(*report) : bench::to_table(*report));

  if (const Error error = flags.baseline.empty() ? Error() : check_rows(*baseline, *report)) {
    fmt::print(stderr, "regent bench: {}\n", printable(flags.baseline + ": " + error.message));
    return exit_bad_usage;
  }
  const auto slower = bench::slowdowns(*baseline, *report);
  for (const std::string& line : slower) {
    fmt::print(stderr, "regent bench: {}\n", line);
  }
  return slower.empty() ? exit_ok : exit_failed;
}

Action declare_bench(Flags& flags) {
  auto given = std::make_shared<BenchFlags>();
  bench::Options& options = given->options;
  flags.option("--brokers", options.brokers, "Brokers, which only acknowledge");
  flags.option("--partitions", options.partitions, "Partitions, 50 to a topic, with 3 replicas");
  flags.option("--events", options.events,
               "ISR changes in a run. The mix gets a tenth as many events, other\n"
               "single-partition kinds a hundredth, and broker events one.\n"
               "With the default, a run repeats them until it has timed a second");
  flags.add({.name = "--mix",
             .target = &options.mix,
             .help = "The kinds of event, each measured alone and then all by weight",
             .placeholder = "KIND[=WEIGHT],..."});
  flags.option("--seed", options.seed, "Decides the placement and the events");
  flags.option("--rate", options.rate, "Events to send a second; 0 sends all at once");
  flags.option("--runs", options.runs, "Runs of each row, for the median and the range");
  flags.add({.name = "--policy",
             .target = &options.scheduler,
             .help = "CAF's scheduler policy",
             .choices = {"sharing", "stealing"}});
  flags.option("--workers", options.workers, "CAF's worker threads; 0 is CAF's default");
  flags.option("--json", given->json, "Print JSON instead of a table");
  flags.add({.name = "--baseline",
             .target = &given->baseline,
             .help = "An earlier --json output. Exit 1 if a median has fallen by more\n"
                     "than the two ranges together",
             .placeholder = "FILE"});
  return [given] { return run_bench(*given); };
}

const Command bench_command({
    .name = "bench",
    .summary = "Measure the controller's event throughput, in memory",
    .example = "regent bench --partitions 10000 --mix isr=9,move=1 --json",
    .declare = declare_bench,
});

} // namespace
} // namespace regent::cli
