// The simulator, with policies and a module that do all they can to break its rules.
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"
#include "testkit/world.hpp"
#include "tests/simulation/meddler.hpp"

#include <catch2/catch.hpp>

#include <mutex>

namespace regent::test {
namespace {

using testkit::Cluster;
using Complaint = std::optional<std::string>;

/// The test's part in one run.
class HostileRun {
public:
  const WitnessPtr witness = std::make_shared<Witness>();

  void prepare(Cluster& cluster) const {
    testkit::World& world = testkit::world_of(cluster);
    witness->cluster = &cluster;
    witness->random = testkit::Random(~world.options().seed.value());
    auto& on_finished = world.network().on_finished;
    on_finished = [simulator = on_finished, seen = witness](const testkit::Message& message) {
      simulator(message);
      const auto* commit = std::get_if<testkit::Commit>(&message.body);
      if (commit != nullptr && commit->landed) {
        check_meddling(*seen);
      }
    };
  }

  void operate(Cluster& cluster, std::uint64_t bits) {
    witness->whims = 2;
    const std::string child = fmt::format("{}/{}", meddler_inbox, bits / 8 % 2);
    if (bits % 8 == 0) {
      cluster.write(meddler_inbox, std::to_string(bits));
    } else if (bits % 8 == 1) {
      cluster.version(child) ? cluster.remove(child) : cluster.write(child);
    } else if (bits % 8 < 6) {
      ask(cluster);
    }
  }

  /// Each record must be stored by the step in which its caller hears.
  void hear_answers(const Cluster& cluster) {
    std::erase_if(waiting_, [&](const auto& entry) {
      const auto& [number, pending] = entry;
      if (pending.ready() && !pending.error()) {
        ++witness->taken["a request is answered"];
        answered_.push_back(number);
        require_stored(cluster, number);
      }
      return pending.ready();
    });
  }

  /// Amid faults, terms end for other causes. So once all is calm, the modules get more chances.
  Complaint provoke(Cluster& cluster) {
    if (std::exchange(provoked_, true)) {
      return {};
    }
    const auto epoch = cluster.read(paths::controller_epoch);
    const std::size_t waited = waiting_.size();
    for (int round = 0; round < 8; ++round) {
      ask(cluster);
    }
    cluster.settle();
    witness->require(cluster.read(paths::controller_epoch) == epoch && waiting_.size() <= waited,
                     promise::term_goes_on, "the epoch has changed, or a request has no answer");
    return "the cluster must converge once more";
  }

  Complaint conclude(const Cluster& cluster) {
    for (const int number : answered_) {
      require_stored(cluster, number);
    }
    for (const std::string& line : cluster.logs()) {
      for (const char* name : {"leaders", "placement", "admission", "meddler"}) {
        if (line.find(fmt::format("error module {}: ", name)) != std::string::npos) {
          ++witness->taken[fmt::format("{} is blamed in the log", name)];
        }
      }
    }
    return breach_of(promise::durable);
  }

  [[nodiscard]] Complaint breach_of(const char* rule) const {
    return witness->broken && witness->broken->first == rule ? Complaint(witness->broken->second)
                                                             : std::nullopt;
  }

private:
  void ask(Cluster& cluster) {
    const int number = ++witness->last_number;
    waiting_.emplace(number,
                     cluster.call(Meddle{number}, cluster.active_controller().value_or(100)));
  }

  void require_stored(const Cluster& cluster, int number) const {
    const std::string path = meddler_record(fmt::format("asked-{}", number));
    witness->require(cluster.version(path).has_value(), promise::durable, path + " is missing");
  }

  std::map<int, testkit::Pending<bool>> waiting_;
  std::vector<int> answered_;
  bool provoked_ = false;
};

/// `on_end` gets the tally of a run that has passed.
testkit::Application hostile_application(const std::function<void(const Tally&)>& on_end) {
  const auto run = std::make_shared<HostileRun>();
  testkit::Application application{.unclean_elections = true,
                                   .prepare = std::bind_front(&HostileRun::prepare, run),
                                   .operate = std::bind_front(&HostileRun::operate, run),
                                   .modules = hostile_policies(run->witness)};
  application.modules.push_back(meddler(run->witness));
  application.always.push_back({promise::durable, [run](Cluster& cluster) {
                                  run->hear_answers(cluster);
                                  return run->breach_of(promise::durable);
                                }});
  for (const char* rule : {promise::safe_candidates, promise::refusal_holds, promise::one_multi,
                           promise::true_records, promise::in_order, promise::term_goes_on}) {
    application.always.push_back({rule, [run, rule](Cluster&) { return run->breach_of(rule); }});
  }
  application.eventually = {{promise::term_goes_on, std::bind_front(&HostileRun::provoke, run)},
                            {promise::durable, [run, on_end](Cluster& cluster) {
                               Complaint complaint = run->conclude(cluster);
                               on_end(run->witness->taken);
                               return complaint;
                             }}};
  return application;
}

void require_hostile_seeds_to_pass(std::int64_t runs) {
  std::mutex mutex;
  Tally taken;
  const auto add_up = [&](const Tally& more) {
    const std::scoped_lock lock(mutex);
    for (const auto& [path, count] : more) {
      taken[path] += count;
    }
  };
  const auto [coverage, findings] = testkit::simulate(
      {.runs = runs, .jobs = 2, .application = [&] { return hostile_application(add_up); }});
  for (const testkit::Finding& finding : findings) {
    FAIL(to_string(finding));
  }
  CHECK(coverage.operations == runs * 200);
  CHECK(coverage.terms > 2 * runs);

  const std::map<std::string, std::vector<const char*>> paths{
      {"leaders",
       {"overrules the default", "names a dead replica", "names a replica out of sync",
        "names a replica that is leaving", "names a stranger", "names nobody", "names -7"}},
      {"placement",
       {"answers at random", "names a dead broker", "repeats a broker", "names 77", "names -1",
        "names 100", "drops a replica", "drops a partition", "adds a partition"}},
      {"admission", {"admits", "refuses"}},
      {"meddler", {"inherits records", "afterwards throws an exception"}},
      {"meddler acts on",
       {"a failure", "a broker's start", "a deletion", "its timer", "its post", "a znode's data",
        "a znode's children"}},
      {"meddler proposes",
       {"a bad key", "a huge record", "a stray post", "a bad name", "a repeated replica",
        "an unknown replica", "an unknown topic"}},
      {"a record lands with", {"create", "grow", "delete", "move", "elect", "nothing"}},
      {"a request", {"is answered"}}};
  const auto check_taken = [&](const std::string& who, const std::vector<const char*>& all) {
    for (const char* path : all) {
      CAPTURE(who, path);
      CHECK(taken[who + " " + path] >= runs / 50);
    }
  };
  for (const auto& [who, all] : paths) {
    check_taken(who, all);
  }
  for (const char* who : {"leaders", "placement", "admission", "meddler"}) {
    check_taken(who, {"throws an exception", "throws an oddity", "is blamed in the log"});
  }
}

TEST_CASE("a hundred seeds pass with hostile policies and a hostile module") {
  require_hostile_seeds_to_pass(100);
}

TEST_CASE("ten thousand seeds pass with hostile policies and a hostile module", "[.slow]") {
  require_hostile_seeds_to_pass(10'000);
}

TEST_CASE("a deposed controller does not take its successor's record for its own") {
  const auto report = testkit::simulate(
      {.seed = 6038, .application = [] { return hostile_application([](const Tally&) {}); }});
  CHECK(report.findings.empty());
}

TEST_CASE("a seed with hostile modules replays exactly") {
  const testkit::Simulation simulation{
      .seed = 7, .application = [] { return hostile_application([](const Tally&) {}); }};
  const std::vector<std::string> lines = testkit::trace(simulation);
  CHECK(lines == testkit::trace(simulation));
  CHECK_THAT(fmt::to_string(fmt::join(lines, "\n")), Catch::Contains("error module meddler: "));
}

TEST_CASE("an error that is no fault of a given module still breaks a rule") {
  const auto as_default = [](const LeaderQuestion& asked) { return asked.by_default; };
  const auto rule_broken_by = [&](const char* line) {
    const auto prepare = [line](Cluster& cluster) {
      testkit::world_of(cluster).logger(100)->error(line);
    };
    const auto application = [&] {
      return testkit::Application{.prepare = prepare,
                                  .modules = {leader_policy("mine", as_default)}};
    };
    const auto findings = testkit::simulate({.operations = 1, .application = application}).findings;
    return findings.empty() ? "none" : findings.front().rule;
  };
  CHECK(rule_broken_by("module mine: it threw") == "none");
  CHECK(rule_broken_by("module regent.balance: it threw") == "no error is logged");
}

} // namespace
} // namespace regent::test
