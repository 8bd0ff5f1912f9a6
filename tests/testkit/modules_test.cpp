#include <catch2/catch.hpp>
#include <regent/testkit/catch2.hpp>

using namespace regent;
using namespace regent::testkit;

namespace {

Module admit_all() {
  return admission_policy("open", [](const auto&...) { return std::nullopt; });
}

bool lists_it(const testkit::Pending<DescribeModules::Response>& modules) {
  return std::ranges::count(*modules, "open", &DescribeModules::Row::name) == 1;
}

} // namespace

TEST_CASE("a controller has the cluster's modules, unless it is given its own") {
  Cluster cluster({.modules = {admit_all()}});
  cluster.add_controller(101, {.modules = std::vector<Module>{}});
  CHECK(lists_it(cluster.call(DescribeModules{})));
  CHECK(cluster.call(DescribeModules{}, 101).error().code == ErrorCode::NotController);
  cluster.crash(100);
  CHECK_FALSE(lists_it(cluster.call(DescribeModules{})));
}

TEST_CASE("a module's request crosses the network, and is not in the transcript") {
  Cluster cluster({.modules = {admit_all()}});
  cluster.clear_transcript();
  cluster.cut_off(100);
  const auto modules = cluster.call(DescribeModules{});
  CHECK_FALSE(modules.ready());
  SECTION("it arrives late") {
    cluster.reconnect(100);
    CHECK(lists_it(modules));
    CHECK(cluster.transcript().empty());
  }
  SECTION("it is lost") {
    cluster.crash(100);
    CHECK(modules.error().code == ErrorCode::NetworkException);
  }
}
