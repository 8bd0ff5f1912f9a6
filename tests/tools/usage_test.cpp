// Slips on the command line, and output that goes nowhere.
#include "tests/tools/survey_fixture.hpp"

#include <nlohmann/json.hpp>

namespace regent::test {
namespace {

Outcome run_to_full_disk(const CommandLine& words) {
  return run(joined({"sh", "-c", R"(exec "$0" "$@" >/dev/full)", regent_program()}, words));
}

CommandLine tiny_bench(const CommandLine& more) {
  return joined({"bench", "--partitions", "6", "--events", "10", "--runs", "1", "--mix", "isr"},
                more);
}

} // namespace

TEST_CASE("an empty value is refused, and not taken for an absent flag") {
  const std::string nowhere = loopback_address(free_port());
  const CommandLine node{"--id", "9", "--zookeeper", nowhere, "--listeners", own_listener()};
  const CommandLine what_if{"what-if", "--zookeeper", nowhere, "--timeout", "1", "--lose", "1"};
  for (const CommandLine& words :
       {joined(joined({"run"}, node), {"--config"}), joined(joined({"run"}, node), {"--http"}),
        joined(joined({"check"}, node), {"--config"}), joined(joined({"check"}, node), {"--set"}),
        CommandLine{"check", "--id", "9", "--zookeeper"}, joined(what_if, {"--lose-rack"}),
        joined(what_if, {"--accept"}), tiny_bench({"--baseline"}),
        CommandLine{"why", "--http", nowhere}, CommandLine{"why", "--http", nowhere, "t"},
        CommandLine{"scenario"}}) {
    const Outcome outcome = run(joined(joined({regent_program()}, words), {""}));
    CAPTURE(words);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.errors, Contains("the value is empty"));
  }
}

TEST_CASE_METHOD(SurveyFixture, "no command succeeds if its output is lost") {
  set_default_min_isr();
  const std::vector<std::pair<CommandLine, int>> cases{
      {{"--version"}, 1},
      {{"check", "--help"}, 1},
      {{"demo"}, 1},
      {tiny_bench({"--json"}), 1},
      {{"what-if", "--zookeeper", address, "--lose", "1", "--json"}, 3},
      {{"check", "--zookeeper", address, "--id", "9", "--listeners", own_listener()}, 3}};
  for (const auto& [words, status] : cases) {
    CAPTURE(words);
    CHECK(look(words).status == 0);
    const Outcome outcome = run_to_full_disk(words);
    CHECK(outcome.status == status);
    CHECK_THAT(outcome.errors, Contains("cannot write"));
  }
}

TEST_CASE("a baseline that is endless, or has nothing to compare, is refused") {
  const auto refusal_of = [](const std::string& path) {
    const Outcome outcome = run(joined({regent_program()}, tiny_bench({"--baseline", path})));
    CHECK(outcome.status == 2);
    return outcome.errors;
  };
  CHECK_THAT(refusal_of("/dev/zero"), Contains("larger than 4 MiB"));

  const TempDir folder;
  auto report =
      nlohmann::json::parse(output_of(joined({regent_program()}, tiny_bench({"--json"}))));
  auto& rows = report.at("results");
  rows.at(1).at("name") = "renamed";
  write_file(folder / "renamed.json", report.dump());
  CHECK_THAT(refusal_of(folder / "renamed.json"), Contains(R"("renamed" was not measured)"));

  rows.erase(rows.begin() + 1, rows.end());
  write_file(folder / "bare.json", report.dump());
  CHECK_THAT(refusal_of(folder / "bare.json"), Contains("no row that measures Regent"));
}

} // namespace regent::test
