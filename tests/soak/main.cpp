// ./dev soak: real brokers under load, while they, Regents and ZooKeeper servers are killed.
#include "tests/soak/soak.hpp"
#include "tests/support/failures.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <zookeeper/zookeeper.h>

#include <cstdio>
#include <cstdlib>
#include <random>

namespace regent::soak {
namespace {

/// Puts the files of every process, and our own ZooKeeper client's complaints, below one folder.
void gather_files_in(const test::TempDir& folder) {
  ::setenv("TMPDIR", folder.path().c_str(), 1);
  zoo_set_log_stream(std::fopen((folder / "zookeeper-client.log").c_str(), "we"));
}

bool passes(std::chrono::minutes length, std::uint64_t seed) {
  if (!test::kafka_available()) {
    throw std::runtime_error("Kafka is needed; ./dev soak fetches it");
  }
  const test::TempDir folder("soak");
  gather_files_in(folder);
  fmt::print("Soaking for {} minutes with seed {}. The logs are in {}, and stay if it fails.\n"
             "Starting three ZooKeeper servers, three brokers and two Regents\n",
             length.count(), seed, folder.path().native());
  std::fflush(stdout);

  Soak soak(folder, seed);
  const Record record = soak.run(length);
  fmt::print("\n{}\n", summary(record));
  const auto broken = broken_rules(record);
  for (const std::string& rule : broken) {
    fmt::print("FAILED: {}\n", rule);
    ++test::failed_assertions; // This keeps the folders.
  }
  std::fflush(stdout);
  return broken.empty();
}

} // namespace
} // namespace regent::soak

int main(int argc, char** argv) {
  int minutes = 20;
  std::uint64_t seed = std::random_device()();
  try {
    CLI::App app("Kills brokers, Regents and ZooKeeper servers under load, and checks that no "
                 "acknowledged message is lost and that Regent's memory does not grow.",
                 "./dev soak");
    app.add_option("--minutes", minutes, "For how long; it ends with the round that is under way")
        ->check(CLI::Range(1, 100'000).description(""))
        ->capture_default_str();
    app.add_option("--seed", seed, "Decides the faults and their order; random by default");
    CLI11_PARSE(app, argc, argv);
    if (regent::soak::passes(std::chrono::minutes(minutes), seed)) {
      std::puts("The soak has passed");
      return 0;
    }
  } catch (const std::exception& error) {
    fmt::print("FAILED: {}\n", error.what());
  }
  fmt::print("The soak has failed, with seed {}\n", seed);
  return 1;
}
