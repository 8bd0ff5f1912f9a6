// The mirror may save a new controller reads, but must never change what it finds.
#include <catch2/catch.hpp>

#include <regent/testkit/catch2.hpp>

#include <fmt/format.h>

#include <algorithm>

using namespace regent;
using namespace regent::testkit;
using namespace std::chrono_literals;

namespace {

constexpr int wide = 60;
constexpr const char* notice_for_first =
    R"({"version":1,"partitions":[{"topic":"t","partition":0}]})";

std::string state_path(int number) {
  return fmt::format("/brokers/topics/t/partitions/{}/state", number);
}

std::string state_of(int leader, int leader_epoch) {
  return fmt::format(
      R"({{"version":1,"leader":{0},"leader_epoch":{1},"isr":[{0}],"controller_epoch":1}})", leader,
      leader_epoch);
}

/// Controller 100 is active, and 101 has read the states of topic t.
struct WarmStandby {
  Cluster cluster{{.controllers = 2, .settings = {{"auto.leader.rebalance.enable", "false"}}}};

  WarmStandby() {
    cluster.create_topic("t", std::vector<std::vector<int>>(wide, {1, 2, 3}));
    cluster.advance(11s);
    cluster.clear_transcript();
  }

  [[nodiscard]] std::ptrdiff_t states_checked_by(Node controller) const {
    std::ptrdiff_t count = 0;
    for (const Commit& commit : cluster.received(Match<Commit>().from(controller))) {
      count += std::ranges::count_if(commit.ops, [](const Commit::Op& op) {
        return op.kind == Commit::Op::Kind::Check && op.path.ends_with("/state");
      });
    }
    return count;
  }

  void check_context_is_as_stored() {
    const ClusterState state = cluster.describe();
    REQUIRE_FALSE(state.partitions.empty());
    for (const PartitionPtr& partition : state.partitions) {
      CHECK(partition->leadership ==
            cluster.stored("t", partition->id.partition.value()).leadership);
    }
  }
};

} // namespace

TEST_CASE_METHOD(WarmStandby, "a standby only reads, and checks its states once it has won") {
  cluster.advance(11min);
  REQUIRE_NOT_SENT(cluster, Match<Commit>().from(101));

  cluster.crash(100);
  CHECK(states_checked_by(101) == wide);
  check_context_is_as_stored();
}

TEST_CASE_METHOD(WarmStandby, "states that changed behind the mirror are read again") {
  const auto changed = GENERATE(std::vector{0}, std::vector{wide - 1}, std::vector{10, 11, 30, 41},
                                std::vector{1, 3, 5, 7, 9, 50});
  for (const int number : changed) {
    cluster.write(state_path(number), state_of(3, 7));
  }
  cluster.crash(100);

  check_context_is_as_stored();
  for (const int number : changed) {
    CHECK(cluster.broker(3).replicas.at(partition("t", number)).role ==
          BrokerView::Replica::Role::Leader);
  }
}

TEST_CASE_METHOD(WarmStandby, "a topic made again is not taken for the mirrored one") {
  cluster.call(DeleteTopics{{{.name = "t"}}});
  cluster.create_topic("t", {{3, 2}});
  REQUIRE(cluster.version(state_path(0)) == 0);
  cluster.crash(100);

  CHECK(states_checked_by(101) == 0);
  CHECK(cluster.describe().partitions.at(0)->leadership.isr == ids({3, 2}));
}

TEST_CASE_METHOD(WarmStandby,
                 "a state that the controller saw made again is not taken from the mirror") {
  cluster.remove(state_path(0));
  if (GENERATE(false, true)) {
    cluster.append("/isr_change_notification/isr_change_", notice_for_first);
  }
  cluster.write(state_path(0), state_of(3, 7));
  cluster.append("/isr_change_notification/isr_change_", notice_for_first);
  REQUIRE(cluster.version(state_path(0)) == 0);
  cluster.crash(100);

  CHECK(cluster.describe().partitions.at(0)->leadership.leader == BrokerId{3});
}

TEST_CASE_METHOD(WarmStandby, "a mirror is dropped when another term has come between") {
  cluster.freeze(101);
  cluster.crash(100);
  // What a controller in between does to a state that an operator has removed.
  cluster.remove(state_path(0));
  cluster.write(state_path(0), state_of(2, 0));
  cluster.write("/controller_epoch", "2");
  cluster.thaw(101);

  CHECK(states_checked_by(101) == 0);
  CHECK(cluster.describe().partitions.at(0)->leadership.leader == BrokerId{2});
}

TEST_CASE_METHOD(WarmStandby,
                 "states that a broker's failure has changed are not checked in vain") {
  cluster.crash(1);
  cluster.crash(100);

  CHECK(states_checked_by(101) == 0);
  check_context_is_as_stored();
}

TEST_CASE_METHOD(WarmStandby, "a controller that is elected again checks what it knew") {
  cluster.stop(101);
  cluster.remove("/controller");

  REQUIRE(cluster.active_controller() == Node(100));
  CHECK(states_checked_by(100) == wide);
  check_context_is_as_stored();
}

TEST_CASE_METHOD(WarmStandby, "a check whose reply is lost proves nothing") {
  cluster.write(state_path(5), state_of(3, 7));
  cluster.drop(Match<Commit>().from(101).containing("/state"));
  cluster.crash(100);

  check_context_is_as_stored();
}
