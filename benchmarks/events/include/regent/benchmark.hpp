// Event throughput: the whole controller, with your modules and policies, on the in-memory store
// and with brokers that only acknowledge. Link regent::benchmark.
#pragma once

#include <regent/broker.hpp>
#include <regent/error.hpp>
#include <regent/module.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace regent::bench {

/// A request to one of your modules, to be measured as a row of this name.
struct Request {
  std::string name;
  /// Gives `ModuleCall::of(request)`. It is called before each run, with numbers that count from
  /// zero through all runs.
  std::function<ModuleCall(std::int64_t number)> make;
};

struct Options {
  std::int32_t brokers = 6;
  /// In topics of 50, named topic-0 and so on, with three replicas.
  std::int32_t partitions = 100'000;
  /// ISR changes in a run, and as many of each of your requests. Other kinds and the mix get fewer.
  std::int64_t events = 100'000;
  /// Kinds of event, each with its weight or else 1. It may be empty if there are `requests`.
  std::string mix =
      "isr=90000,move=4000,elect=4000,create=1000,delete=1000,shutdown=1,failure=1,start=1";
  std::uint64_t seed = 1;
  /// Events a second. Zero sends all at once, as a backlog.
  std::int64_t rate = 0;
  std::int32_t runs = 3;
  /// CAF's: "sharing" or "stealing".
  std::string scheduler = "sharing";
  /// Zero is one for each core.
  std::int32_t workers = 0;
  std::vector<Module> modules{};
  std::vector<Request> requests{};
  /// A run repeats its events, each time on a restored cluster, until it has timed this much.
  std::chrono::milliseconds least_run{0};
  /// If set, each broker is this actor, and events wait for its answers. The benchmark makes the
  /// ISR changes itself, so the actor's host answers every request with OperationNotAttempted.
  BrokerFactory broker_actor{};
};

/// What the controller did, which needs no clock to count.
struct Traffic {
  double multis = 0;
  double store_writes = 0;
  double store_bytes = 0;
  double control_requests = 0;
  /// Partitions named in those requests.
  double control_entries = 0;
};

/// Where an event's time goes, in microseconds. The last three are its share of work that events
/// have in common, and `tell` goes on beside the other two.
struct Phases {
  /// The mean wait for its turn.
  double queue = 0;
  /// The controller's own work, with the state machines', your modules' and your policies'.
  double decide = 0;
  /// Waiting for the store, reads included.
  double commit = 0;
  /// While a broker has requests to acknowledge: the mean over the brokers.
  double tell = 0;
};

struct Row {
  std::string name;
  /// These three are summed over all runs. Only `events` had an effect, and counts in the rates.
  std::int64_t events = 0;
  std::int64_t refused = 0;
  std::int64_t no_ops = 0;
  /// Events a second: the median run, the slowest and the fastest.
  double rate = 0;
  double lowest_rate = 0;
  double highest_rate = 0;
  /// From when an event was due to its answer, in microseconds.
  double p50 = 0;
  double p99 = 0;
  double p999 = 0;
  Traffic per_event{};
  Phases phases{};
};

struct Report {
  Options options;
  /// A bare actor, each kind of the mix alone, the mix if it has several, and then your requests.
  std::vector<Row> rows{};
  /// How your modules have fared.
  DescribeModules::Response modules{};
};

/// Runs in an actor system of its own. It fails for a bad option, and if your modules leave it too
/// few partitions to work on. `progress` hears the name of each stage as it begins.
[[nodiscard]] Result<Report> run(
    const Options& options,
    const std::function<void(std::string_view)>& progress = [](std::string_view) {});

/// A line of rates and one of phases for each row, and one for each module that has had a fault.
[[nodiscard]] std::string to_table(const Report& report);

} // namespace regent::bench
