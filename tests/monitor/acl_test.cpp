// What an ACL refuses shows, and is taken up again once the ACL is repaired.
#include "testkit/world.hpp"
#include "tests/monitor/watched_cluster.hpp"

#include <algorithm>

namespace regent::test {
namespace {

using store::Permission;

constexpr const char* state_znode = "/brokers/topics/t/partitions/0/state";
constexpr const char* offline_count = "kafka_controller_kafkacontroller_offlinepartitionscount";

struct Guarded : WatchedCluster {
  Guarded() { create_topic("t", {{1, 2}, {1, 2}}); }

  void deny(const std::string& path, Permission permission) {
    REQUIRE(world_of(*this).ensemble().deny(path, permission));
  }
  void repair(const std::string& path) {
    REQUIRE(world_of(*this).ensemble().allow_all(path));
    advance(40s);
    CHECK(describe().set_aside.empty());
    CHECK(get({"/readyz"}).body == "active\n");
  }
  [[nodiscard]] std::ptrdiff_t times_logged(std::string_view text) const {
    return std::ranges::count_if(
        logs(), [&](const std::string& line) { return occurrences(line, text) > 0; });
  }
};

} // namespace

TEST_CASE_METHOD(Guarded,
                 "a controller that may not list the topics says so, serves on, and catches up") {
  deny("/brokers/topics", Permission::Read);
  create_topic("u", {{2, 3}});
  advance(5s);
  CHECK(get({"/readyz"}).status == 503);
  CHECK_THAT(status_text(), Contains("an ACL keeps it from watching /brokers/topics"));
  crash(1);
  CHECK(leader("t", 0) == 2);

  repair("/brokers/topics");
  CHECK(leader("u", 0) == 2);
  create_topic("v", {{3}});
  CHECK(leader("v", 0) == 3);
  CHECK(role_changes(100).size() == 1);
}

TEST_CASE_METHOD(
    Guarded, "an election that an ACL refuses counts as offline, and is made after the repair") {
  deny(state_znode, Permission::Write);
  crash(1);
  CHECK(leader("t", 1) == 2);
  const auto stored_before = read(state_znode);
  clear_transcript();
  advance(20s);
  CHECK(read(state_znode) == stored_before);
  CHECK(metrics().at(offline_count) == 1);
  CHECK_THAT(status_text(), Contains("Offline (1)") && Contains(state_znode));
  CHECK(times_logged("set aside") == 1);
  forbid(Match<LeaderAndIsr>());

  repair(state_znode);
  CHECK(leader("t", 0) == 2);
  CHECK(broker(2).replicas.at(partition("t", 0)).leadership.leader == BrokerId(2));
  CHECK(metrics().at(offline_count) == 0);
}

TEST_CASE_METHOD(Guarded, "whichever ACL was in the way, the work is done after its repair") {
  const auto [path, permission] = GENERATE(table<std::string, Permission>({
      {state_znode, Permission::Read},
      {"/brokers/topics/t", Permission::Read},
      {"/brokers/topics/t", Permission::Write},
      {"/brokers/topics/t/partitions", Permission::Children},
      {"/brokers/ids", Permission::Read},
      {"/brokers/ids/3", Permission::Read},
      {"/controller", Permission::Read},
      {"/controller_epoch", Permission::Read},
      {"/admin/delete_topics", Permission::Read},
      {"/admin/delete_topics", Permission::Children},
      {"/brokers/topics/old/partitions/0", Permission::Children},
  }));
  const bool new_term = GENERATE(false, true);
  CAPTURE(path, permission, new_term);
  create_topic("old", {{2}});
  deny(path, permission);
  if (new_term) {
    expire_session(100);
  }
  write("/brokers/topics/t", R"({"version":1,"partitions":{"0":[1,2],"1":[1,2],"2":[3,2]}})");
  mark_for_deletion("old");
  crash(1);
  advance(10s);

  repair(path);
  CHECK(leader("t", 0) == 2);
  CHECK(isr("t", 1) == std::vector{2});
  CHECK(leader("t", 2) != -1);
  CHECK(describe().members->brokers.size() == 2);
  CHECK_FALSE(read("/brokers/topics/old"));
  CHECK(metrics().at(offline_count) == 0);
}

TEST_CASE_METHOD(Guarded, "states are read and served where an ACL hides the list of partitions") {
  deny("/brokers/topics/t/partitions", Permission::Read);
  expire_session(100);
  crash(1);
  CHECK(leader("t", 0) == 2);
  CHECK(describe().set_aside.empty());
}

TEST_CASE_METHOD(Guarded,
                 "a topic that could not be loaded gets new epochs, whoever sees the repair") {
  deny("/brokers/topics/t", Permission::Read);
  expire_session(100);
  // The listener and the retries each have their own beat.
  advance(GENERATE(range(0, 8)) * 250ms);
  repair("/brokers/topics/t");
  CHECK(stored("t", 0).leadership.leader_epoch == LeaderEpoch(1));
}

TEST_CASE_METHOD(Guarded, "a leader is not told that a topic is unknown while an ACL hides it") {
  crash(2);
  restart(2);
  deny("/brokers/topics/t", Permission::Read);
  expire_session(100);
  replicate();
  // The next controller knows nothing of this, and raises no epoch.
  crash(100);
  REQUIRE(world_of(*this).ensemble().allow_all("/brokers/topics/t"));
  restart(100);
  replicate();
  CHECK(isr("t", 0) == std::vector{1, 2});
}

TEST_CASE_METHOD(Guarded, "a proposal that may have landed is never refused for good") {
  const AlterPartition::Proposal shrink{.partition = partition("t", 0), .isr = ids({1})};
  const AlterPartition request{.broker = BrokerId(1),
                               .broker_epoch = describe().members->find(BrokerId(1))->epoch,
                               .proposals = {shrink}};
  REQUIRE(call(request)->partitions.at(0).error == Error{});
  deny(GENERATE(as<std::string>(), state_znode, "/brokers/topics/t"), Permission::Read);
  expire_session(100);
  CHECK(call(request).error().code == ErrorCode::UnknownServerError);
}

TEST_CASE_METHOD(Guarded, "an ACL on the epoch is blamed on the epoch, and the role is given up") {
  const Permission permission = GENERATE(Permission::Read, Permission::Write);
  deny("/controller_epoch", permission);
  if (permission == Permission::Write) {
    remove("/controller");
  }
  crash(1);
  advance(12s);
  CHECK_FALSE(active_controller());
  CHECK(get({"/readyz"}).status == 503);
  CHECK(logged(permission == Permission::Read ? "the ACL of /controller_epoch"
                                              : "forbid writing /controller_epoch"));
  CHECK_FALSE(logged(state_znode));

  repair("/controller_epoch");
  CHECK(leader("t", 0) == 2);
}

} // namespace regent::test
