#include "tests/support/locations.hpp"
#include "tests/support/process.hpp"

#include <catch2/catch.hpp>

namespace regent::test {
namespace {

using Catch::Contains;

Outcome run_regent(const CommandLine& arguments) {
  return run(joined({regent_program().string()}, arguments));
}

TEST_CASE("the demo shows leaders move and the standby take over") {
  const Outcome demo = run_regent({"demo"});
  CHECK(demo.status == 0);
  CHECK(demo.errors.empty());
  CHECK_THAT(demo.output, Contains("controller 100 (epoch 1), live brokers 1 2 3 4 5") &&
                              Contains("2. Kill broker") && Contains("<- was led by") &&
                              Contains("3. Kill controller 100\n   controller 101 (epoch 2)"));
}

TEST_CASE("simulate names the seeds that passed") {
  const Outcome outcome =
      run_regent({"simulate", "--seed", "5", "--runs", "3", "--operations", "20"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.output, Contains("Seeds 5 to 7 passed") && Contains("60 operations"));
}

TEST_CASE("simulate can print all of one run") {
  CHECK_THAT(run_regent({"simulate", "--trace", "--operations", "20"}).output,
             Contains("-> 1 UpdateMetadata") && Contains("the faults stop"));
}

TEST_CASE("simulate refuses a count below one") {
  const std::string flag = GENERATE("--runs", "--operations", "--jobs", "--failures");
  const Outcome outcome = run_regent({"simulate", flag, "0"});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.errors, Contains(flag + " must be at least 1"));
}

} // namespace
} // namespace regent::test
