#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "testkit/random.hpp"
#include "tests/upkeep/optimum.hpp"
#include "tools/plans/plan_file.hpp"

#include <regent/admin.hpp>

#include <catch2/catch.hpp>

namespace regent::test {
namespace {

using Racks = std::vector<std::string>;
using Lists = std::vector<std::vector<int>>;

/// Brokers from 1. An empty name is no rack.
ClusterState cluster_with(const Racks& racks) {
  auto members = std::make_shared<Membership>();
  for (BrokerId id; const std::string& rack : racks) {
    id = id.next();
    members->brokers.push_back(
        {.id = id, .rack = rack.empty() ? std::nullopt : std::optional(rack)});
  }
  return {.members = std::move(members)};
}

void add_partition(ClusterState& cluster, const std::string& topic, int number,
                   const BrokerList& replicas) {
  cluster.partitions.push_back(std::make_shared<PartitionState>(
      PartitionState{{topic, PartitionId(number)},
                     {},
                     {replicas},
                     {.leader = replicas.front(), .isr = replicas}}));
}

ClusterState cluster_of(const Racks& racks, const Lists& lists) {
  ClusterState cluster = cluster_with(racks);
  for (int number = 0; const auto& list : lists) {
    add_partition(cluster, "t", number++, BrokerList(list.begin(), list.end()));
  }
  return cluster;
}

ClusterState after(ClusterState cluster, const Result<MovePlan>& plan) {
  INFO((plan ? "" : plan.error().message));
  REQUIRE(plan);
  for (const PlannedMove& move : plan->moves) {
    PartitionState state = *find_partition(cluster, move.partition);
    if (state.assignment.replicas != move.from || has_repeats(move.to)) {
      FAIL(fmt::format("{} goes from {} to {}", move.partition, move.from, move.to));
    }
    state.assignment.replicas = state.leadership.isr = move.to;
    state.leadership.leader = move.to.front();
    apply({.changes = {PartitionChanged{std::make_shared<PartitionState>(state)}}}, cluster);
  }
  return cluster;
}

/// The widest difference between two brokers, in any topic or over all.
int spread(const ClusterState& cluster, bool of_leaders) {
  std::map<std::string, std::vector<int>> counts;
  for (const PartitionPtr& state : cluster.partitions) {
    const BrokerList& replicas = state->assignment.replicas;
    for (const std::string& scope : {state->id.topic, std::string()}) {
      auto& on = counts.try_emplace(scope, cluster.members->brokers.size()).first->second;
      for (const BrokerId id : of_leaders ? BrokerList{replicas.front()} : replicas) {
        ++on[id.value() - 1];
      }
    }
  }
  int widest = 0;
  for (const auto& [scope, on] : counts) {
    widest = std::max(widest, std::ranges::max(on) - std::ranges::min(on));
  }
  return widest;
}

struct Size {
  int brokers;
  int topics;
  int partitions;
};

/// Placed at random, or in turn, on some of the brokers: the others have just joined.
ClusterState generate(testkit::Random& random, Size most, bool even_racks, bool one_width) {
  const int rack_count = random.pick(std::array{0, 2, 3, 4});
  int brokers = random.between(4, most.brokers);
  brokers -= even_racks && rack_count > 0 ? brokers % rack_count : 0;
  Racks racks(brokers);
  for (int index = 0; index < brokers && rack_count > 0; ++index) {
    racks[index] = std::to_string(even_racks ? index % rack_count : random.between(1, rack_count));
  }
  ClusterState cluster = cluster_with(racks);
  BrokerList old(random.between(3, brokers));
  std::ranges::generate(old, [id = BrokerId()]() mutable { return id = id.next(); });
  const bool in_turn = random.percent(50);
  const int usual_width = random.between(1, 3);
  for (int topic = 0, topics = random.between(1, most.topics); topic < topics; ++topic) {
    const int width = one_width ? usual_width : random.between(1, 3);
    for (int number = 0, count = random.between(1, most.partitions); number < count; ++number) {
      std::ranges::rotate(old, old.begin() + 1);
      add_partition(cluster, fmt::format("t{:03}", topic), number,
                    in_turn ? BrokerList(old.begin(), old.begin() + width)
                            : random.sample(old, width));
    }
  }
  return cluster;
}

void compare_with_the_best(int seeds, Size most) {
  std::int64_t copies = 0;
  std::int64_t fewest = 0;
  int over_a_tenth = 0;
  for (int seed = 1; seed <= seeds; ++seed) {
    testkit::Random random(seed);
    const bool even_racks = random.percent(60);
    const bool one_width = random.percent(50);
    const ClusterState cluster = generate(random, most, even_racks, one_width);
    const ClusterState balanced = after(cluster, make_plan(cluster, {.balance = true}));
    const Score score = score_of(cluster, balanced);
    const Score best = best_score(cluster);
    CAPTURE(seed, even_racks, one_width, score.copies, best.copies);
    CHECK(std::tie(score.racks, score.topics, score.brokers) ==
          std::tie(best.racks, best.topics, best.brokers));
    // The best knows nothing of leaders. Among topics of several widths, evening those can take a
    // trade of two replicas, which is over a tenth of a small plan.
    CHECK(score.copies <= std::max(best.copies * 11 / 10, best.copies + (one_width ? 0 : 2)));
    over_a_tenth += score.copies * 10 > best.copies * 11 ? 1 : 0;
    if (even_racks) {
      CHECK(spread(balanced, false) <= 1);
      CHECK(spread(balanced, true) <= 1);
    }
    CHECK(make_plan(balanced, {.balance = true})->moves.empty());
    copies += score.copies;
    fewest += best.copies;
  }
  CHECK(fewest > seeds);
  fmt::print("{} clusters: {} copies, where the fewest are {}; {} plans are over by a tenth\n",
             seeds, copies, fewest, over_a_tenth);
}

std::string refusal_of(const ClusterState& cluster, const PlanGoal& goal) {
  const auto plan = make_plan(cluster, goal);
  REQUIRE_FALSE(plan);
  return plan.error().message;
}

} // namespace

TEST_CASE("a balance is as even as can be, with hardly more than the fewest copies") {
  compare_with_the_best(100, {8, 5, 8});
}

TEST_CASE("so it is for many more clusters, and larger ones", "[.slow]") {
  compare_with_the_best(2000, {8, 5, 8});
  compare_with_the_best(60, {24, 12, 30});
}

TEST_CASE("brokers that join a large, even cluster get their share, and nothing else moves") {
  const int partitions = GENERATE(1, 7, 200);
  ClusterState cluster = cluster_with(Racks(27, ""));
  testkit::Random random(partitions);
  BrokerList old;
  std::ranges::transform(cluster.members->brokers, std::back_inserter(old), &BrokerInfo::id);
  for (int index = 0; index < 4200; ++index) {
    add_partition(cluster, fmt::format("t{:04}", index / partitions), index % partitions,
                  random.sample(old, 3));
  }
  cluster = after(cluster, make_plan(cluster, {.balance = true}));
  cluster.members = cluster_with(Racks(30, "")).members;
  const ClusterState grown = after(cluster, make_plan(cluster, {.balance = true}));
  CHECK(spread(grown, false) <= 1);
  CHECK(spread(grown, true) <= 1);
  CHECK(score_of(cluster, grown).copies == 3 * 4200 * 3 / 30);
}

TEST_CASE("a drain moves that broker's replicas alone, to the lightest that keep racks apart") {
  const ClusterState cluster =
      cluster_of({"a", "b", "a", "b", "a"}, {{1, 2}, {2, 1}, {1, 4}, {3, 2}, {3, 4}, {4, 3}});
  const auto plan = make_plan(cluster, {.drain = {BrokerId(1)}});
  REQUIRE(plan->moves.size() == 3);
  for (const PlannedMove& move : plan->moves) {
    CHECK(move.copies() == BrokerList{BrokerId(5)});
  }
  CHECK(plan->purpose == PlanPurpose::Drain);
}

TEST_CASE("a replication factor rises onto other racks, and falls by what is out of sync") {
  ClusterState cluster = cluster_of({"a", "a", "b", "c"}, {{1, 3}, {3, 2}});
  const ClusterState wider =
      after(cluster, make_plan(cluster, {.replication_factors = {{"t", 3}}}));
  CHECK(score_of(cluster, wider).racks == 6);
  CHECK(score_of(cluster, wider).copies == 2);

  PartitionState lagging = *cluster.partitions[0];
  lagging.leadership = {.leader = BrokerId(3), .isr = {BrokerId(3)}};
  cluster.partitions[0] = std::make_shared<PartitionState>(lagging);
  const auto plan = make_plan(cluster, {.replication_factors = {{"t", 1}}});
  CHECK(plan->moves.at(0).to == BrokerList{BrokerId(3)});
  CHECK(plan->moves.at(1).to == BrokerList{BrokerId(2)});
}

TEST_CASE("a goal that cannot be met is refused with its cause") {
  using Catch::Contains;
  const ClusterState cluster = cluster_of({"a", "b", "b"}, {{1, 2}});
  const BrokerId one(1);
  CHECK_THAT(refusal_of(cluster, {.drain = {one}}), Contains("too few racks"));
  CHECK(make_plan(cluster, {.drain = {one}, .share_racks = true})->moves.size() == 1);
  CHECK_THAT(refusal_of(cluster, {.drain = {one, BrokerId(3)}}), Contains("too few brokers"));
  CHECK_THAT(refusal_of(cluster, {.drain = {BrokerId(9)}}), Contains("no broker 9"));
  CHECK_THAT(refusal_of(cluster, {.replication_factors = {{"t", 2'000'000'000}}}),
             Contains("too few brokers"));
  CHECK_THAT(refusal_of(cluster, {.replication_factors = {{"t", 0}}}), Contains("at least 1"));
  CHECK_THAT(refusal_of(cluster, {.replication_factors = {{"u", 1}}}), Contains("no topic u"));

  const ClusterState ailing = cluster_of({"", "", ""}, {{1, 7}, {8}});
  CHECK_THAT(refusal_of(ailing, {.balance = true}), Contains("broker 7 is down"));
  CHECK_THAT(refusal_of(ailing, {.drain = {one}}), Contains("broker 7 is down"));
  CHECK_THAT(refusal_of(ailing, {.drain = {BrokerId(8)}}), Contains("t-1 has no leader"));
  CHECK(make_plan(ailing, {.drain = {BrokerId(7)}})->moves.size() == 1);
}

TEST_CASE("a closed broker keeps its replicas, and a dead one's unknown rack refuses nothing") {
  const ClusterState cluster = cluster_of({"a", "b", "a", "b"}, {{1, 2}, {1, 2}});
  const ClusterState balanced =
      after(cluster, make_plan(cluster, {.balance = true}, {BrokerId(1)}));
  CHECK(score_of(cluster, balanced).copies == 1);
  CHECK(make_plan(cluster_of({"a", "b", "a"}, {{1, 2, 7}}), {.drain = {BrokerId(7)}}));
}

TEST_CASE("a plan file is checked as the controller would check it") {
  const ClusterState cluster = cluster_of({"", "", ""}, {{1, 2}, {2, 1}});
  const auto parse = [&](const std::string& entries) {
    return tools::parse_plan(R"({"version":1,"partitions":[)" + entries + "]}", cluster,
                             {BrokerId(3)});
  };
  const std::string first = R"({"topic":"t","partition":0,"replicas":)";
  const auto plan = parse(first + R"([2],"log_dirs":["any"]},
                          {"topic":"t","partition":1,"replicas":[2,1]})");
  CHECK(plan->moves == std::vector<PlannedMove>{
                           {{"t", PartitionId(0)}, {BrokerId(1), BrokerId(2)}, {BrokerId(2)}}});
  const auto [entries, cause] = GENERATE_COPY(table<std::string, std::string>({
      {first + "[1,1]}", "each once"},
      {first + "[]}", "at least one"},
      {first + "[1,4]}", "broker 4 is down"},
      {first + "[1,3]}", "broker 3 is draining"},
      {first + "[1]}," + first + "[2]}", "t-0 twice"},
      {first + R"([1],"log_dirs":["/data"]})", "log_dirs"},
      {first + R"(["1"]})", "replicas[0]"},
      {R"({"topic":"u","partition":0,"replicas":[1]})", "no partition u-0"},
  }));
  CHECK_THAT(parse(entries).error().message, Catch::Contains(cause));
}

} // namespace regent::test
