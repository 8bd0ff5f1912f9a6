// What a standby learns from the journal, and what it keeps of the topics' own znodes.
#include "testkit/world.hpp"

#include <catch2/catch.hpp>
#include <regent/testkit/catch2.hpp>

using namespace regent;
using namespace regent::testkit;
using namespace std::chrono_literals;

namespace {

constexpr int partitions = 3000;

/// Controller 100 is active, and 101 has read all.
struct Following : Cluster {
  Following()
      : Cluster({.controllers = 2, .settings = {{"auto.leader.rebalance.enable", "false"}}}) {
    create_topic("big", std::vector<std::vector<int>>(partitions, {1, 2, 3}));
    create_topic("small", {{1, 2}});
    advance(11s);
    clear_transcript();
  }

  /// By checks that have held, and so spared a read.
  [[nodiscard]] std::ptrdiff_t vouched_for(std::string_view suffix) const {
    std::ptrdiff_t count = 0;
    for (const Commit& commit : received(Match<Commit>().from(101))) {
      count += std::ranges::count_if(commit.ops, [&](const Commit::Op& op) {
        return commit.landed && op.kind == Commit::Op::Kind::Check && op.path.ends_with(suffix);
      });
    }
    return count;
  }

  [[nodiscard]] PartitionState known(const std::string& topic) {
    const ClusterState state = describe();
    const auto found =
        std::ranges::find(state.partitions, topic, [](const auto& one) { return one->id.topic; });
    REQUIRE(found != state.partitions.end());
    return **found;
  }
};

} // namespace

TEST_CASE_METHOD(Following, "a standby reads no state that a broker's failure has just changed") {
  crash(1);
  crash(100);

  CHECK(vouched_for("/state") == partitions + 1);
  CHECK(known("big").leadership == stored("big", 0).leadership);
  CHECK(known("big").leadership.leader == BrokerId(2));
}

TEST_CASE_METHOD(Following, "a journal that is spoilt, or of another term, is passed over") {
  crash(1);
  for (const std::string& name : children("/regent/journal")) {
    std::string page = read("/regent/journal/" + name).value();
    const std::string fence = R"("fence":)";
    write("/regent/journal/" + name, GENERATE(true, false)
                                         ? page.substr(0, page.size() / 2)
                                         : page.insert(page.find(fence) + fence.size(), "9"));
  }
  crash(100);

  CHECK(vouched_for("/state") == 0);
  CHECK(known("big").leadership == stored("big", 0).leadership);
}

TEST_CASE_METHOD(Following, "a state that has changed since the journal had it is read") {
  crash(1);
  write("/brokers/topics/big/partitions/0/state",
        R"({"version":1,"leader":3,"leader_epoch":9,"isr":[3],"controller_epoch":1})");
  crash(100);
  CHECK(known("big").leadership.isr == ids({3}));
}

TEST_CASE_METHOD(Following, "the journal is a ring") {
  for (int round = 0; round < 6; ++round) {
    bounce(1 + (round % 3));
    replicate();
    advance(2s);
  }
  CHECK(children("/regent/journal").size() == 8);
}

TEST_CASE_METHOD(Following, "a topic's znode is checked, and not read again") {
  crash(100);
  CHECK(vouched_for("/brokers/topics/small") == 1);
  CHECK(known("small").assignment.replicas == ids({1, 2}));
}

TEST_CASE_METHOD(Following, "a topic that was made again at the same version is read") {
  const int version = this->version("/brokers/topics/small").value();
  freeze(100);
  remove("/brokers/topics/small");
  for (int written = 0; written <= version; ++written) {
    write("/brokers/topics/small", R"({"version":3,"partitions":{"0":[3]}})");
  }
  if (GENERATE(false, true)) {
    advance(6s);
  }
  crash(100);
  CHECK(known("small").assignment.replicas == ids({3}));
}

TEST_CASE_METHOD(Following,
                 "replicas that were edited in place count for the same controller's next term") {
  stop(101);
  std::string data = read("/brokers/topics/small").value();
  write("/brokers/topics/small", data.replace(data.find("[1,2]"), 5, "[2,1]"));
  REQUIRE(known("small").assignment.replicas == ids({1, 2}));

  remove("/controller");
  CHECK(known("small").assignment.replicas == ids({2, 1}));
}

TEST_CASE("a deposed controller that has yet to hear of it tells a broker that starts nothing") {
  Cluster cluster({.controllers = 2});
  cluster.create_topic("t", {{1, 2}});
  cluster.crash(2);
  cluster.hold(Match<Notification>().to(100).containing("/controller"));
  cluster.remove("/controller");
  REQUIRE(cluster.active_controller() == Node(101));

  cluster.clear_transcript();
  cluster.restart(2);
  REQUIRE_NOT_SENT(cluster, Match<LeaderAndIsr>().from(100));
  CHECK(cluster.broker(2).replicas.contains(partition("t", 0)));
}
