// What is found in old clusters' stores, and that no controller would write.
#include "tests/controller/cluster.hpp"

#include <fmt/format.h>

namespace regent::test {
namespace {

using Catch::Contains;

/// A store that is filled before its first controller starts.
struct OddStore : TestCluster {
  OddStore()
      : TestCluster({.controllers = 0, .settings = {{"auto.leader.rebalance.enable", "false"}}}) {
    write("/controller_epoch", "1");
  }

  /// Partition 0 is sound, on 1 and 2. `others` is the rest of the map of partitions.
  void store(const std::string& others, const std::string& moves = "") {
    write(topic_path("t"),
          fmt::format(R"({{"version":2,"partitions":{{"0":[1,2],{}}}{}}})", others, moves));
    write(state_path("t", 0), state_json(1, 0, {1, 2}));
  }

  [[nodiscard]] std::string znode() const { return read(topic_path("t")).value(); }

  /// What `why` says. `status` must have the same, and nothing else.
  std::string only_oddity(std::optional<int> number) {
    const auto listed = describe().set_aside;
    REQUIRE(listed.size() == 1);
    CHECK(logged(listed[0].path));
    const auto partition = number ? std::optional(PartitionId(*number)) : std::nullopt;
    auto waits = call(ExplainTopic{"t", partition})->waits;
    std::erase_if(waits, [](auto& one) { return one.kind != Explanation::Wait::Kind::SetAside; });
    REQUIRE(waits.size() == 1);
    CHECK(waits[0].partition == partition);
    CHECK_THAT(listed[0].cause, Catch::EndsWith(waits[0].remedy));
    return waits[0].waits_for + "; " + waits[0].remedy;
  }

  [[nodiscard]] bool leads(Node node, int number) const {
    return holds(node, number) && broker(node).replicas.at(partition("t", number)).role ==
                                      BrokerView::Replica::Role::Leader;
  }

  void check_mended(const Ids& target) {
    replicate();
    CHECK(replicas("t", 1) == target);
    CHECK(describe().set_aside.empty());
    check_agreement();
    bounce(100);
    CHECK(describe().set_aside.empty());
  }
};

} // namespace

TEST_CASE_METHOD(OddStore, "KAFKA-1653: a partition is served on what is sound of its lists") {
  using Case = std::array<std::string, 3>;
  const auto [list, moves, fault] =
      GENERATE(Case{"[3,3]", "", "repeats a broker"}, Case{"[-1,3]", "", "negative broker id"},
               Case{"[3]", R"("adding_replicas":{"1":[7]})", "names broker 7"},
               Case{"[3]", R"("removing_replicas":{"1":[3]})", "without a replica"});
  store(R"("1":)" + list, moves.empty() ? "" : "," + moves);
  write(state_path("t", 1), state_json(3, 0, {3, 3}));
  add_controller(100);
  crash(1);
  CHECK(leads(2, 0));
  CHECK(leads(3, 1));
  CHECK_THAT(only_oddity(1), Contains(fault) && Contains("reassign"));

  SECTION("rewrites keep the lists") {
    CHECK(move(ids({2, 3})) == Code::None);
    replicate();
    CHECK(replicas("t", 0) == Ids{2, 3});
    CHECK_THAT(znode(), Contains(R"("1":)" + list) && Contains(moves));
  }
  SECTION("a move mends them") {
    const Ids target = GENERATE(Ids{3}, Ids{2, 3});
    CHECK(move(target.size() == 1 ? ids({3}) : ids({2, 3}), 1) == Code::None);
    check_mended(target);
  }
  SECTION("the topic can be deleted") {
    restart(1);
    write(marker_path("t"));
    check_deleted();
  }
}

TEST_CASE_METHOD(OddStore, "a partition without a usable replica is the only one to suffer") {
  const std::string list = GENERATE("[]", "[-1]", R"(["x"])");
  store(R"("1":)" + list);
  add_controller(100);
  crash(1);
  CHECK(leads(2, 0));
  CHECK_THAT(only_oddity(1), Contains("no usable replica") && Contains("reassign"));
  restart(1);

  SECTION("growth keeps its number and its list") {
    CHECK(call(CreatePartitions{{{"t", 2}}})->topics.at(0).error.code == Code::InvalidPartitions);
    CHECK_FALSE(call(CreatePartitions{{{"t", 3}}})->topics.at(0).error);
    CHECK(state(2).stored());
    CHECK_THAT(znode(), Contains(R"("1":)" + list));
  }
  SECTION("a request mends it") {
    CHECK(move(ids({3, 2}), 1) == Code::None);
    check_mended({3, 2});
  }
  SECTION("a plan mends it") {
    write(plan_path, plan_json({{1, 2}, {3, 2}}));
    CHECK_FALSE(read(plan_path));
    check_mended({3, 2});
  }
  SECTION("the topic can be deleted") {
    call(DeleteTopics{{{.name = "t"}}});
    check_deleted();
    CHECK(describe().set_aside.empty());
  }
}

TEST_CASE_METHOD(OddStore, "a partition that has lost its replica list does not lose its data") {
  add_controller(100);
  given({{1, 2}, {3}});
  REQUIRE(produce("t", 1));
  crash(100);
  std::string data = znode();
  write(topic_path("t"), data.replace(data.find("[3]"), 3, "[]"));
  restart(100);

  SECTION("a move copies from the ISR") {
    CHECK(move(ids({1}), 1) == Code::None);
    CHECK(stored("t", 1).assignment == Assignment{ids({1, 3}), ids({1}), ids({3})});
    CHECK(leader("t", 1) == 3);
    check_mended({1});
  }
  SECTION("a deletion reaches it") {
    write(marker_path("t"));
    check_deleted();
  }
}

TEST_CASE_METHOD(OddStore, "a gap in the partitions' numbers is served, and named") {
  store(R"("2":[3])");
  add_controller(100);
  CHECK(leads(3, 2));
  CHECK_THAT(only_oddity({}), Contains("lacks partition 1") && Contains("add the missing"));
  write(topic_path("t"), R"({"version":1,"partitions":{"0":[1,2],"1":[2],"2":[3]}})");
  check_mended({2});
}

TEST_CASE_METHOD(OddStore, "negative numbers in a state stand for nothing") {
  store(R"("1":[2,3])");
  write(state_path("t", 1), GENERATE(state_json(-2, 4, {2, 3}), state_json(2, 4, {-1, 2}),
                                     state_json(2, -1, {2, 3}), state_json(2, 4, {2}, -1)));
  add_controller(100);
  CHECK(leads(2, 1));
  CHECK(state(1).leader_epoch.value() >= 0);
  check_mended({2, 3});
}

TEST_CASE_METHOD(OddStore, "an ISR without a broker takes an unclean election, and says so") {
  store(R"("1":[2,3])");
  write(state_path("t", 1), state_json(-1, 4, GENERATE(Ids{}, Ids{-1})));
  add_controller(100);
  CHECK(leader("t", 1) == -1);
  CHECK_THAT(only_oddity(1), Contains("names no broker") && Contains("unclean"));
  CHECK(elect(ElectLeaders::Kind::Unclean, 1) == Code::None);
  check_mended({2, 3});
}

TEST_CASE_METHOD(OddStore, "a leader that is no replica is watched, and can be moved from") {
  store(R"("1":[1,2])");
  write(state_path("t", 1), state_json(3, 4, {3}));
  add_controller(100);
  CHECK_THAT(only_oddity(1), Contains("leader 3 is not among the replicas"));
  SECTION("it dies") {
    crash(3);
    CHECK(leader("t", 1) == -1);
    restart(3);
    CHECK_THAT(only_oddity(1), Contains("reassign the partition to include one"));
    CHECK(move(ids({3, 1}), 1) == Code::None);
    CHECK(leads(3, 1));
    check_mended({3, 1});
  }
  SECTION("the partition is moved") {
    CHECK(move(ids({1, 2}), 1) == Code::None);
    CHECK(leads(3, 1));
    check_mended({1, 2});
  }
}

TEST_CASE_METHOD(OddStore, "a state with a later controller epoch is served as it is stored") {
  store(R"("1":[3,2])");
  write(state_path("t", 1), state_json(3, 4, {3, 2}, 40));
  add_controller(100);
  CHECK(leads(3, 1));
  CHECK(broker(1).metadata.at(partition("t", 1)).leadership.isr == ids({3, 2}));
  CHECK_THAT(only_oddity(1), Contains("set /controller_epoch to at least 40"));

  SECTION("also by a leader that has restarted") {
    bounce(3);
    CHECK(leads(3, 1));
  }
  SECTION("its leader can change the ISR") {
    crash(2);
    CHECK(propose(proposal({3}, 1)) == Code::None);
    CHECK(isr("t", 1) == Ids{3});
    check_mended({3, 2});
  }
  SECTION("a move mends it") {
    CHECK(move(ids({3, 2}), 1) == Code::None);
    check_mended({3, 2});
  }
  SECTION("so does the remedy") {
    crash(3);
    write("/controller_epoch", "40");
    remove("/controller");
    advance(10s);
    CHECK(leads(2, 1));
    check_mended({3, 2});
  }
  SECTION("the topic can be deleted") {
    write(marker_path("t"));
    check_deleted();
  }
}

TEST_CASE_METHOD(TestCluster, "a plan with repeated and unknown entries runs") {
  given({{1, 2}, {1, 2}});
  write(plan_path, R"({"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[3]},)"
                   R"({"topic":"t","partition":0,"replicas":[2,3]},)"
                   R"({"topic":"t","partition":-1,"replicas":[2,3]},)"
                   R"({"topic":"t","partition":1,"replicas":[3,1]}]})");
  replicate();
  CHECK(replicas("t", 0) == Ids{2, 3});
  CHECK(replicas("t", 1) == Ids{3, 1});
  CHECK_FALSE(read(plan_path));
}

TEST_CASE_METHOD(TestCluster, "a topic whose znode is malformed can be deleted") {
  given({{1, 2}, {2, 3}});
  crash(100);
  write(topic_path("t"), GENERATE(as<std::string>(), "", "{", R"({"version":1})"));
  restart(100);
  if (GENERATE(false, true)) {
    write(marker_path("t"));
  } else {
    CHECK_FALSE(call(DeleteTopics{{{.name = "t"}}})->topics.at(0).error);
  }
  check_deleted();
  CHECK(describe().set_aside.empty());
}

TEST_CASE_METHOD(TestCluster, "a state that was made again unseen is not taken for the old one") {
  add_controller(101);
  given({{1, 2}});
  advance(11s);
  remove(state_path("t", 0));
  write(state_path("t", 0), state_json(2, 7, {2}));
  crash(100);
  CHECK(describe().partitions.at(0)->leadership.leader == BrokerId(2));
  check_agreement();
}

} // namespace regent::test
