#include "benchmarks/events/bench.hpp"

#include <catch2/catch.hpp>

#include <algorithm>

using namespace regent;
using Catch::Contains;

namespace {

const bench::Report& small_report() {
  static const bench::Report report = *bench::run({.partitions = 600, .events = 2000, .runs = 2});
  return report;
}

const bench::Row& row(std::string_view name) {
  const auto found = std::ranges::find(small_report().rows, name, &bench::Row::name);
  REQUIRE(found != small_report().rows.end());
  return *found;
}

bench::Report report_with_rates(double lowest, double median, double highest) {
  return {
      .rows = {{.name = "isr", .rate = median, .lowest_rate = lowest, .highest_rate = highest}}};
}

} // namespace

TEST_CASE("every generated event is valid, and has an effect") {
  REQUIRE(small_report().rows.size() == 10);
  for (const bench::Row& each : small_report().rows) {
    CAPTURE(each.name);
    CHECK(each.events > 0);
    CHECK(each.refused == 0);
    CHECK(each.no_ops == 0);
  }
}

TEST_CASE("an ISR change costs one write, and at most one entry for each broker") {
  const bench::Traffic cost = row("isr").per_event;
  CHECK(row("isr").events == 4000);
  CHECK(cost.store_writes == 1);
  CHECK(cost.store_bytes < 160);
  CHECK(cost.control_entries <= 6);
}

TEST_CASE(
    "a broker's failure writes each of its partitions once, and tells each broker in one wave") {
  // Six partitions place exactly three replicas on each broker, and no move has disturbed that.
  const bench::Report report = *bench::run({.partitions = 6, .events = 1, .mix = "failure"});
  const bench::Traffic cost = report.rows.at(1).per_event;
  CHECK(cost.store_writes == 3);
  CHECK(cost.multis == 1);
  CHECK(cost.control_requests == 2 * 5);
}

TEST_CASE("a broker's return writes nothing but its own registration") {
  CHECK(row("start").per_event.store_writes == 1);
}

TEST_CASE("a slowdown counts only beyond the spread") {
  const bench::Report baseline = report_with_rates(95, 100, 105);
  CHECK(bench::slowdowns(baseline, report_with_rates(85, 86, 90)).empty());
  CHECK(bench::slowdowns(baseline, report_with_rates(200, 200, 200)).empty());
  const auto lines = bench::slowdowns(baseline, report_with_rates(79, 80, 81));
  REQUIRE(lines.size() == 1);
  CHECK_THAT(lines[0], Contains("isr fell from 100 to 80.00"));
}

TEST_CASE("a report is a baseline for the same flags only") {
  const auto baseline = bench::parse_baseline("\xEF\xBB\xBF" + bench::to_json(small_report()));
  REQUIRE(baseline);
  CHECK(baseline->rows.at(1).rate == Approx(row("isr").rate).margin(1));
  CHECK_FALSE(bench::check_comparable(baseline->options, small_report().options));
  CHECK_THAT(bench::check_comparable(baseline->options, {}).message, Contains("--partitions 600"));
  CHECK_THAT(bench::parse_baseline("{}").error().message, Contains("options"));
}

TEST_CASE("bad options name their fault") {
  CHECK_THAT(bench::check_options({.brokers = 3}).message, Contains("--brokers is 3"));
  CHECK_THAT(bench::check_options({.mix = "isr,mvoe"}).message, Contains("\"mvoe\""));
  CHECK_THAT(bench::check_options({.mix = "isr=0"}).message, Contains("weight of isr"));
  CHECK_THAT(bench::check_options({.mix = "isr,isr=2"}).message, Contains("twice"));
  CHECK_FALSE(bench::check_options({.mix = " isr = 2, move"}));
}
