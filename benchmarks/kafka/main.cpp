// Regent beside Kafka's ZooKeeper controller and KRaft. `./dev bench` builds and runs this.
#include "benchmarks/kafka/client_wait.hpp"
#include "benchmarks/kafka/figures.hpp"
#include "benchmarks/kafka/floor.hpp"
#include "benchmarks/kafka/operations.hpp"
#include "benchmarks/kafka/plan.hpp"
#include "tests/support/kafka_cluster.hpp"
#include "tests/support/secured_zookeeper.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <list>
#include <span>

namespace regent::versus {
namespace {

constexpr int usual_brokers = 6;
/// ZooKeeper's heap needs about a quarter of this, and the rest keeps its collector from being
/// timed.
constexpr std::int64_t heap_bytes_per_partition = 4096;
constexpr std::int64_t least_heap_bytes = std::int64_t{4} << 30U;

struct Options {
  int partitions = 100'000;
  int topics = 2000;
  int requests = 100 * many_connections;
  int runs = 3;
  std::optional<int> kafka_runs;
  int growth_runs = 1;
  int warm_up = 10'000;
  int kraft_linger_ms = 25;
  int client_partitions = 3000;
  Names cases{"standard",     "behind",       "tenfold", "twentyfold", "few-topics",
              "small-topics", "many-brokers", "clients", "tls"};
  Names operations = operation_names();
  Names controllers{"regent", "kraft", "kafka", "floor"};
  bool kafka_grows = false;
  bool skip_last_deletion = false;
  std::string out = "build/benchmark-results";

  [[nodiscard]] Layout usual() const { return {partitions, topics, usual_brokers}; }

  [[nodiscard]] bool measures(const std::string& controller, bool is_growth) const {
    return has(controllers, controller) && (!is_growth || kafka_grows || controller == "regent");
  }

  [[nodiscard]] int runs_of(const Case& what, const std::string& contestant) const {
    if (what.is_growth) {
      return what.runs_once ? 1 : growth_runs;
    }
    return contestant == kafka_name ? kafka_runs.value_or(runs) : runs;
  }
};

std::vector<test::ControllerKind> controllers_of(const Options& options, bool is_growth) {
  std::vector<test::ControllerKind> kinds;
  if (options.measures("regent", is_growth)) {
    kinds.push_back(test::ControllerKind::Regent);
  }
  if (options.measures("kafka", is_growth)) {
    kinds.push_back(test::ControllerKind::Kafka);
  }
  return kinds;
}

Layout warm_up_layout(const Options& options, Layout layout) {
  const int width = layout.partitions_per_topic();
  layout.topics = std::clamp(options.warm_up / width, 1, layout.topics);
  layout.partitions = layout.topics * width;
  return layout;
}

/// Warms one controller up, and puts it through the case's runs, each on a new stage.
template <class AnyStage>
void measure_runs(Report& report, const Options& options, const Case& what, const std::string& name,
                  std::function<void(AnyStage&)> Operation::* step, auto&... cluster) {
  const auto play = [&](Round round, std::span<const Operation> operations, bool is_warm_up) {
    AnyStage stage(std::move(round), cluster...);
    for (const Operation& operation : operations) {
      if (operation.*step && (operation.warms || !is_warm_up)) {
        (operation.*step)(stage);
      }
    }
  };
  if (options.warm_up > 0) {
    progress(fmt::format("  {}, warming up", name));
    play({warm_up_layout(options, what.layout), options.requests, [](const Figure&, double) {}},
         what.operations, true);
  }
  const auto record = [&](const Figure& figure, double value) { report.add(figure, name, value); };
  const int runs = options.runs_of(what, name);
  for (int run = 1; run <= runs; ++run) {
    progress(fmt::format("  {}, run {} of {}", name, run, runs));
    const std::size_t skipped = run == runs && options.skip_last_deletion ? 1 : 0;
    play({what.layout, options.requests, record},
         std::span(what.operations).first(what.operations.size() - skipped), false);
  }
}

void measure_controller(Report& report, const Options& options, const Case& what,
                        test::ZooKeeperServer& server, test::ControllerKind kind) {
  const std::string name = to_string(kind);
  // Kafka's client must be able to list 100,000 topics.
  const auto jvm = test::joined(production_jvm(), {"-Djute.maxbuffer=16777216"});
  test::RecordedCluster cluster(
      {.kind = kind, .jvm = jvm, .log_level = "WARN", .spare_host_broker = true}, server.address(),
      "/" + name, what.layout.broker_ids());
  measure_runs(report, options, what, name, &Operation::on_zookeeper, server, cluster);
  if (kind == test::ControllerKind::Regent) {
    const double bytes = peak_resident_bytes(cluster.controller().process().pid());
    report.add({"Peak memory", "MiB"}, name, bytes / (1U << 20U));
    report.add({"Peak memory for each partition", "B"}, name, bytes / what.layout.partitions);
  }
}

void measure_on_zookeeper(Report& report, const Options& options, const Case& what) {
  const bool wants_floor = has(options.controllers, "floor") && !what.is_growth;
  const auto kinds = controllers_of(options, what.is_growth);
  if (!wants_floor && kinds.empty()) {
    return;
  }
  const auto heap = std::max(least_heap_bytes, heap_bytes_per_partition * what.layout.partitions);
  test::ZooKeeperServer server(
      {.tick = std::chrono::seconds(2),
       .fsync = true,
       .jvm = test::joined(production_jvm(), {fmt::format("-Xmx{}", heap)})});
  if (options.warm_up > 0) {
    progress("  ZooKeeper, warming up");
    // Reads are many times slower than writes, and a few will do.
    const auto discard = [](const char*, double) {};
    measure_floor(server.address(), "/floor", warm_up_layout(options, options.usual()), true,
                  discard);
    measure_floor(server.address(), "/floor", options.usual(), false, discard);
  }
  for (int run = 1; wants_floor && run <= options.runs; ++run) {
    measure_floor(
        server.address(), "/floor", what.layout, has(options.operations, "failover"),
        [&](const char* figure, double value) { report.add({figure}, floor_name, value); });
  }
  for (const test::ControllerKind kind : kinds) {
    measure_controller(report, options, what, server, kind);
  }
}

void measure_case(Report& report, const Options& options, const Case& what) {
  report.begin_section(what.name, what.layout.description());
  if (options.measures("kraft", what.is_growth) && what.operations.front().on_kraft) {
    KraftCluster cluster(what.layout.broker_ids(),
                         std::chrono::milliseconds(options.kraft_linger_ms));
    measure_runs(report, options, what, kraft_name, &Operation::on_kraft, cluster);
  }
  measure_on_zookeeper(report, options, what);
}

/// Three clusters on one ZooKeeper take turns, so that a change in the machine's load meets all.
void measure_tls(Report& report, const Options& options) {
  const Layout layout = options.usual();
  report.begin_section("tls", layout.description());
  const test::Authority authority;
  const test::IssuedKeys keys = authority.issue("node");
  const ConfigMap mutual = test::merged(authority.showing(keys), {{"ssl.client.auth", "required"}});
  test::SecuredZooKeeper zookeeper(
      authority,
      {.tick = std::chrono::seconds(2),
       .fsync = true,
       .jvm = test::joined(production_jvm(), {fmt::format("-Xmx{}", least_heap_bytes)})});
  const std::vector<std::pair<std::string, test::ControllerOptions>> ways{
      {"plain text", {}},
      {"TLS to brokers", {.tls = mutual}},
      {"TLS to brokers and ZooKeeper",
       {.zookeeper = zookeeper.tls_address() + "/2",
        .tls = mutual,
        .settings = test::SecuredZooKeeper::over_tls(authority, keys)}}};

  std::list<test::RecordedCluster> clusters;
  for (const auto& [name, controller] : ways) {
    clusters.emplace_back(controller, zookeeper.address(), fmt::format("/{}", clusters.size()),
                          layout.broker_ids());
  }
  for (int run = options.warm_up > 0 ? 0 : 1; run <= options.runs; ++run) {
    progress(run == 0 ? "  warming up" : fmt::format("  run {} of {}", run, options.runs));
    std::vector<double> times;
    const auto record = [&](const Figure& figure, double value) {
      if (figure.name == figures::failure) {
        times.push_back(value);
      }
    };
    for (test::RecordedCluster& cluster : clusters) {
      const Stage stage({run == 0 ? warm_up_layout(options, layout) : layout, 0, record},
                        zookeeper.server(), cluster);
      create_topics(stage);
      fail_broker(stage);
      delete_topics(stage);
    }
    for (std::size_t way = 0; run > 0 && way < ways.size(); ++way) {
      report.add({fmt::format("{}, {}", figures::failure, ways[way].first)}, regent_name,
                 times[way]);
      if (way > 0) {
        report.add({fmt::format("{} over plain text", ways[way].first), "times"}, regent_name,
                   times[way] / times[0]);
      }
    }
  }
}

void declare(CLI::App& app, Options& options) {
  app.option_defaults()->always_capture_default();
  const auto positive = [&app](const char* flag, auto& value, const char* help) {
    app.add_option(flag, value, help)->check(CLI::PositiveNumber.description(""));
  };
  const auto list = [&app](const char* flag, Names& names, const char* help) {
    app.add_option(flag, names, help)
        ->delimiter(',')
        ->check(CLI::IsMember(Names(names)).description(""));
  };
  positive("--partitions", options.partitions, "In all, in the standard case");
  positive("--topics", options.topics, "Must divide the partitions");
  positive("--requests", options.requests, "The most single requests from which a rate is taken");
  positive("--runs", options.runs, "Of the cases standard, clients and tls");
  positive("--kafka-runs", options.kafka_runs, "Of standard on Kafka's controller, if fewer");
  positive("--growth-runs", options.growth_runs, "Of the other cases; twentyfold runs once");
  positive("--client-partitions", options.client_partitions, "On the real brokers");
  app.add_option("--warm-up", options.warm_up, "Partitions of a first, unmeasured run; 0 for none");
  app.add_option("--kraft-linger", options.kraft_linger_ms,
                 "Milliseconds for which KRaft gathers records; the default is its own")
      ->check(CLI::NonNegativeNumber.description(""));
  list("--cases", options.cases, "Which to run");
  list("--operations", options.operations, "Besides creation and deletion");
  list("--controllers", options.controllers, "kafka is on ZooKeeper; floor is ZooKeeper alone");
  app.add_flag("--kafka-grows", options.kafka_grows,
               "Put Kafka and KRaft through the growth cases too");
  app.add_flag("--skip-last-deletion", options.skip_last_deletion,
               "End each controller's last run before it deletes all topics");
  app.add_option("--out", options.out, "The folder for results.json and the charts");
}

void run_benchmarks(const Options& options, const std::string& command) {
  if (options.partitions % options.topics != 0) {
    throw std::runtime_error("--topics must divide --partitions");
  }
  const bool wants_clients = has(options.cases, "clients");
  const bool wants_kafka = has(options.controllers, "kafka") || has(options.controllers, "kraft");
  if ((wants_clients || wants_kafka) && !test::kafka_available()) {
    throw std::runtime_error("Kafka is needed; ./dev bench fetches it");
  }
  Report report(options.out, command);
  for (const Case& what : all_cases(options.usual(), options.operations)) {
    if (has(options.cases, what.name)) {
      measure_case(report, options, what);
    }
  }
  if (has(options.cases, "tls") && has(options.controllers, "regent")) {
    measure_tls(report, options);
  }
  if (wants_clients && !controllers_of(options, false).empty()) {
    measure_client_wait(report, options.client_partitions, options.runs,
                        controllers_of(options, false));
  }
  report.print_summary();
}

} // namespace
} // namespace regent::versus

int main(int argc, char** argv) {
  try {
    CLI::App app("Measures Regent beside Kafka's own controllers.", "./dev bench");
    regent::versus::Options options;
    regent::versus::declare(app, options);
    CLI11_PARSE(app, argc, argv);
    const auto arguments = std::span(argv, argc).subspan(1);
    regent::versus::run_benchmarks(options,
                                   fmt::format("./dev bench {}", fmt::join(arguments, " ")));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "The benchmark has failed: %s\n", error.what());
    return 1;
  }
}
