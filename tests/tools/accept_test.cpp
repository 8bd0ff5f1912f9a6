#include "tests/tools/survey_fixture.hpp"

#include <nlohmann/json.hpp>

namespace regent::test {

TEST_CASE_METHOD(SurveyFixture,
                 "what-if passes over harm to the accepted topics, and to no other") {
  set_default_min_isr();
  store_topic("scratch", {1}, {1});
  store_topic("scratch2", {1, 2}, {1, 2}, {{"min.insync.replicas", "2"}});
  const auto accepting = [&](const CommandLine& more) {
    return joined({"what-if", "--zookeeper", address, "--lose", "1", "--accept"}, more);
  };
  expect(accepting({"scratch"}), 1, "harms 1 partition.");
  expect(accepting({"scratch,scratch2"}), 0, "harms no partition outside the accepted topics");
  expect(accepting({"scratch", "--accept", "scratch2"}), 0, "Would be harmed, which is accepted");
  expect(accepting({"scratch,scratch3"}), 1, "there is no topic scratch3");
  expect(accepting({"scratch,"}), 2, "name is empty");

  const auto report = nlohmann::json::parse(look(accepting({"scratch", "--json"})).output);
  CHECK(report.at("accepted").at(0).at("topic").get<std::string>() == "scratch");
  CHECK(report.at("harmed").at(0).at("topic").get<std::string>() == "scratch2");
}

} // namespace regent::test
