// Faults that the simulator has found, each cut down to its steps.
#include <catch2/catch.hpp>
#include <regent/testkit/catch2.hpp>

namespace regent::testkit {
namespace {

TEST_CASE("a deposed controller does not report its successor's states as damaged") {
  Cluster cluster({.controllers = 2});
  cluster.hold(Match<Notification>().to(100));
  cluster.remove("/controller");
  cluster.create_topic("orders", {{1, 2}});
  cluster.release_one(Match<Notification>().to(100).containing("/brokers/topics"));
  CHECK_FALSE(cluster.logged("set aside"));
  CHECK(cluster.role_changes(100).back().role == Role::Standby);
}

} // namespace
} // namespace regent::testkit
