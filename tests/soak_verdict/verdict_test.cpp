// The soak runs outside CI. These show that each of its rules can fail.
#include "tests/soak/verdict.hpp"

#include <catch2/catch.hpp>

#include <algorithm>

namespace regent::soak {
namespace {

Record sound_record() {
  Record record{.offered = 1000,
                .acknowledged = 900,
                .depositions = 1,
                .regent_share = 0.8,
                .spared_share = 0.5,
                .memory_kib = std::vector<std::int64_t>(100, 8000)};
  for (const Victim victim : all_victims) {
    for (const Signal signal : all_signals) {
      record.kills.emplace(victim, signal);
    }
  }
  for (const Chore chore : all_chores) {
    record.chores[chore] = 1;
  }
  return record;
}

} // namespace

TEST_CASE("neither warm-up nor a passing peak counts as growth") {
  Record record = sound_record();
  std::fill_n(record.memory_kib.begin(), 30, 1000);
  record.memory_kib.back() = 50'000;
  CHECK(broken_rules(record).empty());
}

TEST_CASE("each rule fails the soak by itself") {
  Record record = sound_record();
  const auto check_broken = [&record](const char* words) {
    const auto broken = broken_rules(record);
    REQUIRE(broken.size() == 1);
    CHECK_THAT(broken.front(), Catch::Contains(words));
  };
  SECTION("a lost message") {
    record.missing = {"417"};
    check_broken("missing, such as 417");
  }
  SECTION("too little acknowledged") {
    record.acknowledged = 899;
    check_broken("were acknowledged");
  }
  SECTION("nothing offered") {
    record.offered = record.acknowledged = 0;
    check_broken("were acknowledged");
  }
  SECTION("a kind of kill that never happened") {
    record.kills.erase(record.kills.lower_bound(Victim::ZooKeeper));
    check_broken("no ZooKeeper server was sent SIGKILL");
  }
  SECTION("a kind of request that never succeeded") {
    record.chores.erase(Chore::Move);
    check_broken("no move");
  }
  SECTION("brokers in control") {
    record.regent_share = 0.5;
    check_broken("most of the time");
  }
  SECTION("an idle spared Regent") {
    record.spared_share = 0.2;
    check_broken("shows nothing");
  }
  SECTION("a spared Regent that never lost the role") {
    record.depositions = 0;
    check_broken("shows nothing");
  }
  SECTION("no samples") {
    record.memory_kib.clear();
    check_broken("too few samples");
  }
  SECTION("a slow leak") {
    std::ranges::generate(record.memory_kib, [kib = 8000]() mutable { return kib += 40; });
    check_broken("grew by 2400 KiB");
  }
}

} // namespace regent::soak
