// Regent beside Kafka's own controller, on one real ZooKeeper. `./dev bench` builds and runs this.
#include "benchmarks/kafka/client_wait.hpp"
#include "benchmarks/kafka/floor.hpp"
#include "benchmarks/kafka/operations.hpp"
#include "tests/support/kafka_cluster.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

namespace regent::versus {
namespace {

using Names = std::vector<std::string>;
using Step = void (*)(const Stage&);

constexpr int usual_brokers = 6;
constexpr int many_brokers = 200;

/// What can be done between creation and deletion, in the order in which it is.
const std::vector<std::pair<std::string, Step>>& middle_steps() {
  static const std::vector<std::pair<std::string, Step>> steps{
      {"failure", fail_broker},  {"shutdown", shut_down_broker}, {"one-isr", change_one_isr},
      {"isr", change_many_isrs}, {"reelection", reelect},        {"failover", fail_over},
      {"reassign", reassign}};
  return steps;
}

Names step_names() {
  Names names;
  for (const auto& [name, step] : middle_steps()) {
    names.push_back(name);
  }
  return names;
}

struct Options {
  int partitions = 100'000;
  int topics = 2000;
  int runs = 3;
  int growth_runs = 1;
  int warm_up = 10'000;
  int client_partitions = 3000;
  Names cases{"standard", "behind", "tenfold", "small-topics", "many-brokers", "clients"};
  Names operations = step_names();
  Names controllers{"regent", "kafka", "floor"};
  bool kafka_grows = false;
  std::string out = "build/benchmark-results";
};

bool has(const Names& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

struct Case {
  std::string name;
  Layout layout;
  std::vector<Step> steps;
  bool is_growth = true;
};

std::vector<Case> all_cases(const Options& options) {
  const auto steps = [&](const Names& wanted, Step extra = nullptr) {
    std::vector<Step> chosen{create_topics};
    if (extra != nullptr) {
      chosen.push_back(extra);
    }
    for (const auto& [name, step] : middle_steps()) {
      if (has(wanted, name) && has(options.operations, name)) {
        chosen.push_back(step);
      }
    }
    chosen.push_back(delete_topics);
    return chosen;
  };
  const Names few{"failure", "shutdown", "one-isr", "reelection"};
  const int partitions = options.partitions;
  const Layout usual{partitions, options.topics, usual_brokers};
  return {
      {"standard", usual, steps(step_names()), false},
      {"behind", usual, {fail_behind_creation, fail_behind_deletion}},
      {"tenfold", {10 * partitions, 10 * options.topics, usual_brokers}, steps(few)},
      {"small-topics", {partitions, partitions, usual_brokers}, steps(few, reconnect)},
      {"many-brokers", {partitions, options.topics, many_brokers}, steps(few)},
  };
}

std::vector<test::ControllerKind> controllers_of(const Options& options, bool is_growth) {
  std::vector<test::ControllerKind> kinds;
  if (has(options.controllers, "regent")) {
    kinds.push_back(test::ControllerKind::Regent);
  }
  if (has(options.controllers, "kafka") && (!is_growth || options.kafka_grows)) {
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

void measure_controller(Report& report, const Options& options, const Case& what,
                        test::ZooKeeperServer& server, test::ControllerKind kind) {
  const std::string name = to_string(kind);
  // Kafka's client must be able to list 100,000 topics.
  const auto jvm = test::joined(production_jvm(), {"-Djute.maxbuffer=16777216"});
  test::RecordedCluster cluster(
      {.kind = kind, .jvm = jvm, .log_level = "WARN", .spare_host_broker = true}, server.address(),
      "/" + name, what.layout.broker_ids());
  if (options.warm_up > 0) {
    progress(fmt::format("  {}, warming up", name));
    const Stage stage{server, cluster, warm_up_layout(options, what.layout),
                      [](const Figure&, double) {}};
    for (const Step step : what.steps) {
      // These start other processes, and warm nothing.
      if (step != fail_over && step != reconnect) {
        step(stage);
      }
    }
  }
  const Stage stage{server, cluster, what.layout,
                    [&](const Figure& figure, double value) { report.add(figure, name, value); }};
  const int runs = what.is_growth ? options.growth_runs : options.runs;
  for (int run = 1; run <= runs; ++run) {
    progress(fmt::format("  {}, run {} of {}", name, run, runs));
    for (const Step step : what.steps) {
      step(stage);
    }
  }
  if (kind == test::ControllerKind::Regent) {
    report.add({"Peak memory", "MiB"}, name, stage.peak_memory_mib());
  }
}

void measure_case(Report& report, const Options& options, const Case& what) {
  report.begin_section(what.name, what.layout.description());
  test::ZooKeeperServer server(
      {.tick = std::chrono::seconds(2), .fsync = true, .jvm = production_jvm()});
  if (options.warm_up > 0) {
    progress("  ZooKeeper, warming up");
    const Layout usual{options.partitions, options.topics, usual_brokers};
    measure_floor(server.address(), "/floor", usual, [](const char*, double) {});
  }
  if (has(options.controllers, "floor") && !what.is_growth) {
    for (int run = 1; run <= options.runs; ++run) {
      measure_floor(server.address(), "/floor", what.layout, [&](const char* figure, double value) {
        report.add({figure}, floor_name, value);
      });
    }
  }
  for (const test::ControllerKind kind : controllers_of(options, what.is_growth)) {
    measure_controller(report, options, what, server, kind);
  }
}

void declare(CLI::App& app, Options& options) {
  app.option_defaults()->always_capture_default();
  const auto positive = [&app](const char* flag, int& value, const char* help) {
    app.add_option(flag, value, help)->check(CLI::PositiveNumber.description(""));
  };
  const auto list = [&app](const char* flag, Names& names, const char* help) {
    app.add_option(flag, names, help)
        ->delimiter(',')
        ->check(CLI::IsMember(Names(names)).description(""));
  };
  positive("--partitions", options.partitions, "In all, in the standard case");
  positive("--topics", options.topics, "Must divide the partitions");
  positive("--runs", options.runs, "Of the cases standard and clients");
  positive("--growth-runs", options.growth_runs, "Of the other cases");
  positive("--client-partitions", options.client_partitions, "On the real brokers");
  app.add_option("--warm-up", options.warm_up, "Partitions of a first, unmeasured run; 0 for none");
  list("--cases", options.cases, "Which to run");
  list("--operations", options.operations, "Besides creation and deletion");
  list("--controllers", options.controllers, "floor is ZooKeeper alone");
  app.add_flag("--kafka-grows", options.kafka_grows, "Put Kafka through the growth cases too");
  app.add_option("--out", options.out, "The folder for results.json and the charts");
}

void run_benchmarks(const Options& options, const std::string& command) {
  if (options.partitions % options.topics != 0) {
    throw std::runtime_error("--topics must divide --partitions");
  }
  const bool wants_clients = has(options.cases, "clients");
  if ((wants_clients || has(options.controllers, "kafka")) && !test::kafka_available()) {
    throw std::runtime_error("Kafka is needed; ./dev bench fetches it");
  }
  Report report(options.out, command);
  for (const Case& what : all_cases(options)) {
    if (has(options.cases, what.name)) {
      measure_case(report, options, what);
    }
  }
  if (wants_clients) {
    measure_client_wait(report, options.client_partitions, options.runs,
                        controllers_of(options, false));
  }
  report.print_summary();
}

} // namespace
} // namespace regent::versus

int main(int argc, char** argv) {
  try {
    CLI::App app("Measures Regent beside Kafka's own controller.", "./dev bench");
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
