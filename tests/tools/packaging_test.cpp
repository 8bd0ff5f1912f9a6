// The files under packaging/, held against the real program.
#include "runtime/monitor/http.hpp"
#include "tests/support/regent_process.hpp"
#include "tests/tools/survey_fixture.hpp"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <regex>

namespace regent::test {
namespace {

std::string packaged(const std::string& name) {
  return read_file(source_dir() / "packaging" / name);
}

std::string first_group(const std::string& text, const std::string& pattern) {
  std::smatch match;
  REQUIRE(std::regex_search(text, match, std::regex(pattern)));
  return match[1];
}

} // namespace

TEST_CASE_METHOD(SurveyFixture,
                 "the alert rules are valid, and name only metrics that Regent has") {
  CHECK(run({"promtool", "check", "rules", source_dir() / "packaging/alerts.yml"}).status == 0);

  const auto port = free_port();
  const RegentProcess daemon(address, 900, own_listener(),
                             {"--take-over", "--http", loopback_address(port)});
  std::string metrics;
  REQUIRE(eventually([&] {
    const auto response = monitor::http_get({loopback, port}, {"/metrics"});
    metrics = response ? response->body : "";
    return metrics.find("broker_id=") != std::string::npos;
  }));
  const std::string rules = packaged("alerts.yml");
  const std::regex metric(R"(\b(regent|kafka)_\w+)");
  int names = 0;
  for (auto match = std::sregex_iterator(rules.begin(), rules.end(), metric);
       match != std::sregex_iterator(); ++match, ++names) {
    CHECK_THAT(metrics, Contains("\n" + match->str() + " ") || Contains("\n" + match->str() + "{"));
  }
  CHECK(names > 10);
}

TEST_CASE_METHOD(SurveyFixture, "the unit's command runs, and exits as its restart rules expect") {
  const TempDir folder;
  const std::string unit = packaged("regent.service");
  const std::string flags =
      absl::StrReplaceAll(first_group(packaged("regent.env"), "\nREGENT_FLAGS=\"(.*)\""),
                          {{"regent1.example:9092", loopback_address(free_port())}});
  const CommandLine command = absl::StrSplit(
      absl::StrReplaceAll(first_group(unit, "\nExecStart=(.*)"), {{"$REGENT_FLAGS", flags}}), ' ');
  CommandLine here;
  for (const std::string& word : command) {
    here.push_back(absl::StrReplaceAll(word, {{"/usr/bin/regent", regent_program().native()},
                                              {"/etc/regent", folder.path().native()}}));
  }
  CHECK(std::to_string(run(here).status) == first_group(unit, "\nRestartPreventExitStatus=(.*)"));

  write_file(
      folder / "regent.properties",
      std::regex_replace(packaged("regent.properties"), std::regex("zk1.example.*"), address));
  Process daemon(here, folder / "regent.log");
  REQUIRE(eventually([&] { return daemon.logged("in charge of 3 brokers"); }));
  CHECK(daemon.terminate() == 0);
}

} // namespace regent::test
