#include <regent/testkit/simulation.hpp>

#include "testkit/simulation/run.hpp"

#include <future>
#include <mutex>
#include <span>

namespace regent::testkit {

namespace {

void add_up(Coverage& total, const Coverage& more) {
  for (const auto field :
       {&Coverage::runs, &Coverage::operations, &Coverage::steps, &Coverage::terms,
        &Coverage::commits, &Coverage::lost_messages, &Coverage::leader_changes,
        &Coverage::unclean_elections, &Coverage::moves_ended, &Coverage::topics_deleted,
        &Coverage::records_acknowledged, &Coverage::plans, &Coverage::rebuilds}) {
    total.*field += more.*field;
  }
}

/// Hands the seeds out in order, and gathers what comes of them.
class Campaign {
public:
  explicit Campaign(const Simulation& simulation) : simulation_(&simulation) {}

  void work() {
    try {
      while (const auto seed = next_seed()) {
        play(*seed);
      }
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      begun_ = simulation_->runs;
      throw;
    }
  }

  SimulationReport report() && {
    std::ranges::sort(report_.findings, {}, &Finding::seed);
    report_.findings.resize(std::min(report_.findings.size(), simulation_->max_findings));
    return std::move(report_);
  }

private:
  std::optional<std::uint64_t> next_seed() {
    const std::scoped_lock lock(mutex_);
    if (begun_ == simulation_->runs || report_.findings.size() >= simulation_->max_findings) {
      return std::nullopt;
    }
    return simulation_->seed + static_cast<std::uint64_t>(begun_++);
  }

  void play(std::uint64_t seed) {
    const RunOutcome outcome = run_seed(*simulation_, seed, nullptr);
    std::optional<Finding> finding;
    if (outcome.violation) {
      finding = {seed, outcome.violation->rule, outcome.violation->detail};
      finding->replays = run_seed(*simulation_, seed, &finding->trace) == outcome;
    }
    const std::scoped_lock lock(mutex_);
    add_up(report_.coverage, outcome.coverage);
    if (finding) {
      report_.findings.push_back(*std::move(finding));
    }
    if (simulation_->on_progress) {
      simulation_->on_progress(report_.coverage);
    }
  }

  const Simulation* simulation_;
  std::mutex mutex_;
  std::int64_t begun_ = 0;
  SimulationReport report_;
};

} // namespace

SimulationReport simulate(const Simulation& simulation) {
  if (simulation.runs < 1 || simulation.operations < 1 || simulation.jobs < 1 ||
      simulation.max_findings < 1) {
    throw Failure("a simulation's runs, operations, jobs and max_findings must be at least 1");
  }
  Campaign campaign(simulation);
  std::vector<std::future<void>> others;
  for (int job = 1; job < simulation.jobs && job < simulation.runs; ++job) {
    others.push_back(std::async(std::launch::async, [&] { campaign.work(); }));
  }
  campaign.work();
  for (auto& other : others) {
    other.get();
  }
  return std::move(campaign).report();
}

std::vector<std::string> trace(const Simulation& simulation) {
  std::vector<std::string> lines;
  if (const auto violation = run_seed(simulation, simulation.seed, &lines).violation) {
    lines.push_back(fmt::format("broken: {}: {}", violation->rule, violation->detail));
  }
  return lines;
}

std::string to_string(const Finding& finding, std::size_t last_events) {
  std::string text;
  for (const std::string& line :
       std::span(finding.trace).last(std::min(last_events, finding.trace.size()))) {
    text += line + '\n';
  }
  return fmt::format("{}seed {} breaks the rule \"{}\": {}{}", text, finding.seed, finding.rule,
                     finding.detail,
                     finding.replays ? "" : "\nIts replay went otherwise, so the events may too.");
}

} // namespace regent::testkit
