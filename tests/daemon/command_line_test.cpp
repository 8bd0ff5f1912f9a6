#include "tests/support/locations.hpp"
#include "tests/support/process.hpp"

#include <catch2/catch.hpp>

#include <map>

namespace regent::test {
namespace {

/// `regent run` with sound flags, but for one.
Outcome run_with(const std::string& flag, const std::string& value) {
  std::map<std::string, std::string> flags{
      {"--zookeeper", loopback_address(free_port())},
      {"--id", "100"},
      {"--listeners", "PLAINTEXT://" + loopback_address(free_port())}};
  flags[flag] = value;
  CommandLine command{regent_program(), "run"};
  for (const auto& [name, given] : flags) {
    command.insert(command.end(), {name, given});
  }
  return run(command);
}

} // namespace

TEST_CASE("the program tells its version and its commands") {
  CHECK_THAT(output_of({regent_program(), "--version"}),
             Catch::Matches(R"(regent \d+\.\d+\.\d+\n)"));
  CHECK_THAT(output_of({regent_program(), "run", "--help"}),
             Catch::Contains("--take-over") && Catch::Contains("Example:\n  regent run --"));

  const auto bare = run({regent_program()});
  CHECK(bare.status == 2);
  CHECK_THAT(bare.errors, Catch::Contains("  run "));
  const auto unknown = run({regent_program(), "rule"});
  CHECK(unknown.status == 2);
  CHECK_THAT(unknown.errors, Catch::Contains("rule"));
  const auto incomplete = run({regent_program(), "run", "--id", "1"});
  CHECK(incomplete.status == 2);
  CHECK_THAT(incomplete.errors, Catch::Contains("--zookeeper is required") &&
                                    Catch::Contains("\nregent run: --listeners is required"));
}

TEST_CASE("a bad flag is refused with its cause") {
  const auto [flag, value, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"--colour", "red", "--colour"},
      {"--id", "ten", "not a whole number"},
      {"--id", "", "not a whole number"},
      {"--id", "4294967396", "not a whole number"},
      {"--id", "-1", "negative"},
      {"--zookeeper", "127.0.0.1:port", "port"},
      {"--listeners", "127.0.0.1:9092", "NAME://HOST:PORT"},
      {"--listeners", "SSL://127.0.0.1:9092", "needs ssl.keystore.location"},
      {"--set", "advertised.listeners=PLAINTEXT://0.0.0.0:9092", "wildcard"},
      {"--set", "advertised.listeners=PLAINTEXT://[::]:9092", "wildcard"},
      {"--set", "advertised.listeners=OTHER://127.0.0.1:9092", "not among the listeners"},
      {"--set", "num.partitions", "KEY=VALUE"},
      {"--set", "num.partitions=0", "num.partitions"},
      {"--set", "delete.topics.enable=true", "delete.topic.enable"},
      {"--log-level", "loud", "--log-level"},
  }));
  CAPTURE(flag, value);
  const auto outcome = run_with(flag, value);
  CHECK(outcome.status == 2);
  CHECK(outcome.output.empty());
  CHECK_THAT(outcome.errors, Catch::Contains(cause));
}

} // namespace regent::test
