#include "tests/support/regent_process.hpp"
#include "tests/tools/survey_fixture.hpp"

#include <nlohmann/json.hpp>

namespace regent::test {

TEST_CASE_METHOD(SurveyFixture,
                 "why takes a partition as it is printed, unless a topic is named so") {
  for (const char* name : {"t", "u", "u-0"}) {
    store_topic(name, {1, 2}, {1, 2});
  }
  const std::string http = loopback_address(free_port());
  const RegentProcess daemon(address, 900, own_listener(), {"--take-over", "--http", http});
  const auto why = [&](const std::string& name) {
    return run({regent_program(), "why", name, "--json", "--http", http});
  };
  REQUIRE(eventually([&] { return why("t").status == 0; }));
  const auto subject_of = [&](const std::string& name) {
    const auto answer = nlohmann::json::parse(why(name).output);
    return answer.at("topic").get<std::string>() + " " + answer.at("partition").dump();
  };
  CHECK(subject_of("t-0") == "t 0");
  CHECK(subject_of("u-0") == "u-0 null");
  CHECK(subject_of("u-0-0") == "u-0 0");
  for (const std::string name : {"t-1", "v-0", "t-", "t-x"}) {
    const Outcome outcome = why(name);
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.errors, Contains("there is no topic " + name));
  }
}

} // namespace regent::test
