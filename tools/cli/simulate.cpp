#include "messages/counted.hpp"
#include "tools/cli/command.hpp"

#include <regent/testkit/simulation.hpp>

#include <fmt/format.h>

#include <chrono>
#include <cstdio>
#include <memory>
#include <thread>

namespace regent::cli {
namespace {

using SimulationClock = std::chrono::steady_clock;

constexpr std::chrono::seconds progress_interval{5};

struct SimulateFlags {
  testkit::Simulation simulation{
      .jobs = static_cast<int>(std::max(1U, std::thread::hardware_concurrency()))};
  std::int32_t failures = 1;
  bool trace = false;
};

double seconds_since(SimulationClock::time_point start) {
  return std::chrono::duration<double>(SimulationClock::now() - start).count();
}

void print_coverage(const testkit::Coverage& coverage) {
  fmt::print("  {}, {}, {}, {} lost\n", counted(coverage.operations, "operation"),
             counted(coverage.steps, "step"), counted(coverage.commits, "commit"),
             counted(coverage.lost_messages, "message"));
  fmt::print("  {}, {} of leader ({} unclean)\n", counted(coverage.terms, "controller term"),
             counted(coverage.leader_changes, "change"), coverage.unclean_elections);
  fmt::print("  {} ended, {} deleted, {} acknowledged\n", counted(coverage.moves_ended, "move"),
             counted(coverage.topics_deleted, "topic"),
             counted(coverage.records_acknowledged, "record"));
  fmt::print("  {} begun, {} among them\n", counted(coverage.plans, "plan"),
             counted(coverage.rebuilds, "rebuild"));
}

const char* misuse(const SimulateFlags& flags) {
  const testkit::Simulation& simulation = flags.simulation;
  for (const auto& [value, complaint] :
       {std::pair<std::int64_t, const char*>{simulation.runs, "--runs must be at least 1"},
        {simulation.operations, "--operations must be at least 1"},
        {simulation.jobs, "--jobs must be at least 1"},
        {flags.failures, "--failures must be at least 1"}}) {
    if (value < 1) {
      return complaint;
    }
  }
  return flags.trace && simulation.runs > 1 ? "--trace shows one run; leave out --runs" : nullptr;
}

int run_simulation(SimulateFlags flags) {
  if (const char* complaint = misuse(flags)) {
    fmt::print(stderr, "regent simulate: {}\n", complaint);
    return exit_bad_usage;
  }
  testkit::Simulation& simulation = flags.simulation;
  if (flags.trace) {
    fmt::print("{}\n", fmt::join(testkit::trace(simulation), "\n"));
  }
  const auto start = SimulationClock::now();
  simulation.max_findings = static_cast<std::size_t>(flags.failures);
  simulation.on_progress = [&, shown = start](const testkit::Coverage& so_far) mutable {
    if (SimulationClock::now() - shown >= progress_interval) {
      shown = SimulationClock::now();
      fmt::print(stderr, "{} of {} runs, {:.0f} a second\n", so_far.runs, simulation.runs,
                 static_cast<double>(so_far.runs) / seconds_since(start));
    }
  };

  const auto [coverage, findings] = testkit::simulate(simulation);
  if (findings.empty()) {
    fmt::print("Seeds {} to {} passed in {:.1f} s.\n", simulation.seed,
               simulation.seed + static_cast<std::uint64_t>(simulation.runs - 1),
               seconds_since(start));
    print_coverage(coverage);
    return exit_ok;
  }
  const bool with_events = findings.size() == 1 && !flags.trace;
  for (const testkit::Finding& finding : findings) {
    fmt::print("{}\n", with_events ? to_string(finding) : to_string(finding, 0));
  }
  fmt::print("Replay it with: regent simulate --seed {} --operations {} --trace\n",
             findings.front().seed, simulation.operations);
  return exit_failed;
}

const Command simulate_command(
    {.name = "simulate",
     .summary = "Run the controller under seeded faults, and check its rules at every step",
     .example = "regent simulate --seed 1 --runs 2000",
     .declare = [](Flags& flags) -> Action {
       auto given = std::make_shared<SimulateFlags>();
       testkit::Simulation& simulation = given->simulation;
       flags.option("--seed", simulation.seed, "The first run's seed; each run takes the next");
       flags.option("--runs", simulation.runs, "How many runs to make");
       flags.option("--operations", simulation.operations, "Faults and requests in each run");
       flags.option("--jobs", simulation.jobs, "Threads; a seed goes the same way on any number");
       flags.option("--failures", given->failures, "Stop when this many runs have failed");
       flags.option("--trace", given->trace, "Print all that happens in the run");
       return [given] { return run_simulation(*given); };
     }});

} // namespace
} // namespace regent::cli
