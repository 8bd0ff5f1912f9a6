#include "tests/tools/views.hpp"
#include "tools/survey/reports.hpp"

#include <catch2/catch.hpp>

namespace regent::test {
namespace {

using survey::Verdict;
using Kind = survey::Trouble::Kind;
using Troubles = std::map<std::string, Kind>;

Troubles by_topic(const std::vector<survey::Trouble>& troubles) {
  Troubles kinds;
  for (const auto& trouble : troubles) {
    kinds[trouble.state.id.topic] = trouble.kind;
  }
  return kinds;
}

struct ForecastFixture : ViewFixture {
  [[nodiscard]] survey::Forecast lose(const std::vector<int>& numbers) const {
    const BrokerList ids = broker_ids(numbers);
    return *survey::forecast_loss(view, {{ids.begin(), ids.end()}});
  }
};

} // namespace

TEST_CASE_METHOD(ForecastFixture, "a leader goes to the first in-sync replica that is left") {
  add_topic("a", {1, 2, 3}, {1, 3, 2});
  add_topic("b", {1, 2, 3}, {1, 3});
  add_topic("c", {2, 1}, {2, 1});
  const auto forecast = lose({1});
  CHECK(forecast.verdict() == Verdict::Yes);
  CHECK(as_text(forecast) == "Leaders would move:\n"
                             "FROM  TO  LEADERS  PARTITIONS\n"
                             "1     2   1        a-0\n"
                             "1     3   1        b-0\n\n"
                             "Safe: losing broker 1 harms no partition.\n");
  CHECK(by_topic(lose({1, 2}).caused) == Troubles{{"c", Kind::Offline}});
}

TEST_CASE_METHOD(ForecastFixture, "the loss of the last in-sync replica is unsafe either way") {
  const std::string unclean = "unclean.leader.election.enable";
  add_topic("alone", {1}, {1});
  add_topic("plain", {1, 2}, {1});
  add_topic("bold", {1, 2}, {1}).config[unclean] = "TRUE";
  add_topic("wary", {1, 2}, {1}).config[unclean] = "false";
  Troubles expected{{"alone", Kind::Offline},
                    {"plain", Kind::NeedsUncleanElection},
                    {"bold", Kind::UncleanElection},
                    {"wary", Kind::NeedsUncleanElection}};
  CHECK(lose({1}).verdict() == Verdict::No);
  CHECK(by_topic(lose({1}).caused) == expected);
  view.default_config[unclean] = "true";
  expected["plain"] = Kind::UncleanElection;
  CHECK(by_topic(lose({1}).caused) == expected);
}

TEST_CASE_METHOD(ForecastFixture, "min.insync.replicas is the topic's, else the next leader's") {
  const std::string key = "min.insync.replicas";
  ConfigMap& of_topic = add_topic("a", {1, 2, 3}, {1, 2, 3}).config;
  static_config(1)[key] = "3";
  CHECK(lose({1}).verdict() == Verdict::Yes);
  static_config(2)[key] = "3";
  CHECK(by_topic(lose({1}).caused) == Troubles{{"a", Kind::BelowMinIsr}});
  view.default_config[key] = "2";
  CHECK(lose({1}).verdict() == Verdict::Yes);
  broker(2).dynamic_config[key] = "3";
  CHECK(lose({1}).verdict() == Verdict::No);
  of_topic[key] = " 2";
  CHECK(lose({1}).verdict() == Verdict::Yes);
  CHECK(lose({2, 3}).verdict() == Verdict::No);
}

TEST_CASE_METHOD(ForecastFixture, "what is bad already counts only if the loss makes it worse") {
  view.default_config["min.insync.replicas"] = "3";
  add_topic("dead", {4, 1}, {4});
  add_topic("thin", {2, 3, 1}, {2, 3});
  add_topic("going", {1}, {1}).marked_for_deletion = true;
  const auto forecast = lose({1});
  CHECK(forecast.verdict() == Verdict::Yes);
  CHECK(by_topic(forecast.existing) ==
        Troubles{{"dead", Kind::Offline}, {"thin", Kind::BelowMinIsr}});
  CHECK(by_topic(lose({3}).caused) == Troubles{{"thin", Kind::BelowMinIsr}});
  CHECK(lose({4}).notes == std::vector<std::string>{"broker 4 is down already"});

  static_config(2)["delete.topic.enable"] = "false";
  CHECK(by_topic(lose({1}).caused) == Troubles{{"going", Kind::Offline}});
}

TEST_CASE_METHOD(ForecastFixture, "what the controller has yet to do is done first") {
  add_topic("stale", {1, 4}, {1, 4});
  add_topic("new", {1}, {1}).partitions[0].leadership = {};
  add_topic("back", {1}, {1}).partitions[0].leadership.leader = no_leader;
  CHECK(by_topic(lose({1}).caused) ==
        Troubles{{"stale", Kind::Offline}, {"new", Kind::Offline}, {"back", Kind::Offline}});
}

TEST_CASE_METHOD(ForecastFixture, "it never says safe from a guess") {
  ConfigMap& of_topic = add_topic("a", {1, 2}, {1, 2}).config;
  REQUIRE(lose({1}).verdict() == Verdict::Yes);
  SECTION("a silent broker") {
    broker(2).static_config = Error{ErrorCode::BrokerNotAvailable, "silent"};
  }
  SECTION("a broker that leaves the setting out") {
    static_config(2).erase("min.insync.replicas");
  }
  SECTION("a setting that is no number") {
    of_topic["min.insync.replicas"] = "two";
  }
  SECTION("a config that cannot be read, whatever lies below it") {
    view.unreadable["/config/topics/a"] = "it is not JSON";
    view.default_config["min.insync.replicas"] = "2";
  }
  SECTION("a state that is missing") {
    view.topics["a"].partitions[0].leadership = {};
  }
  SECTION("no controller") {
    view.role.controller = {};
  }
  SECTION("brokers on the move") {
    view.brokers_changed = true;
  }
  CHECK(lose({1}).verdict() == Verdict::CannotTell);
  CHECK(lose({1, 2}).verdict() == Verdict::No);
}

TEST_CASE_METHOD(ForecastFixture, "a rack stands for its brokers, and what is unknown is refused") {
  add_topic("a", {1, 2, 3}, {1, 2, 3});
  const auto east = *survey::forecast_loss(view, {.rack = "east"});
  CHECK(east.lost == broker_ids({1, 2}));
  CHECK(east.verdict() == Verdict::Yes);
  CHECK_THAT(survey::forecast_loss(view, {.rack = "East"}).error().message,
             Catch::Contains("[east, west]"));
  CHECK_THAT(survey::forecast_loss(view, {{BrokerId(1), BrokerId(9)}}).error().message,
             Catch::Contains("no broker 9"));
  broker(3).info.rack.reset();
  CHECK(survey::forecast_loss(view, {.rack = "east"})->verdict() == Verdict::CannotTell);

  CHECK(survey::parse_broker_ids("2, 1,2")->size() == 2);
  for (const auto* text : {"", "1,", "one", "-1", "1 2", "4294967297"}) {
    CHECK_FALSE(survey::parse_broker_ids(text));
  }
}

TEST_CASE_METHOD(ForecastFixture, "a name from outside stays text") {
  add_topic("a\x1b\n\"\xFF", {1}, {1});
  CHECK_THAT(as_text(lose({1})), Catch::Contains(R"(a\x1b\x0a"\xff-0)"));
  CHECK_THAT(as_json(lose({1})), Catch::Contains(R"("topic":"a\u001b\n\"\ufffd")"));
}

} // namespace regent::test
