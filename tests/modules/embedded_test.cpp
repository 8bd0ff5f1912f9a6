// Modules and callbacks in a real actor system, and the form in which requests travel.
#include "tests/modules/scripted.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/znode_client.hpp"
#include "tests/support/zookeeper_server.hpp"

#include <regent/regent.hpp>

#include <atomic>

namespace regent::test {

namespace {

struct Everything {
  static constexpr auto module = "echo";
  using Response = Everything;

  bool flag = false;
  double number = 0;
  Role role = Role::Standby;
  std::optional<BrokerId> broker;
  std::vector<TopicPartition> partitions;
  std::vector<DescribeModules::Row> rows;

  static auto fields(auto& self) {
    return std::tie(self.flag, self.number, self.role, self.broker, self.partitions, self.rows);
  }
};

const Everything sample{
    true, 0.5, Role::Active, BrokerId(-7), {partition("t", 3)}, {{"a", false, 2}}};

struct Embedded {
  caf::actor_system_config config;
  caf::actor_system system{config};
};

} // namespace

TEST_CASE("a request's wire form is fixed, and a cut or padded one is refused") {
  const std::string bytes = ModuleCall::encode(Everything{.broker = BrokerId(258)});
  CHECK(bytes == std::string(10, '\0') + std::string("\1\2\1\0\0", 5) + std::string(8, '\0'));

  const std::string whole = ModuleCall::encode(sample);
  CHECK(ModuleCall::encode(*ModuleCall::decode<Everything>(whole)) == whole);
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CHECK_FALSE(ModuleCall::decode<Everything>(whole.substr(0, size)));
  }
  CHECK(ModuleCall::decode<Everything>(whole + "x").error().message ==
        "the two ends do not agree on the fields of Everything");
  CHECK_FALSE(ModuleCall::decode<std::vector<Act>>("\xff\xff\xff\xff"));
  CHECK(*ModuleCall::decode<TopicId>(ModuleCall::encode(TopicId{{1, 2}})) == TopicId{{1, 2}});
}

TEST_CASE_METHOD(Embedded, "a module's request reaches it from another process's admin") {
  const ZooKeeperServer zookeeper;
  const Module echo = inline_module("echo", [](Inline::On& on) {
    on.request<Everything>(
        [](auto&, const Everything& asked) { return Answered<Everything>{asked}; });
  });
  const EmbeddedCluster here(system, {.zookeeper = zookeeper.address()});
  const EmbeddedCluster there(system, {.zookeeper = zookeeper.address()});
  const auto controller = there.start_controller({.id = BrokerId(100), .modules = {echo}});

  const Admin admin = here.admin();
  const Everything answer = *admin.call(sample);
  CHECK(answer.partitions == sample.partitions);
  CHECK(answer.rows.at(0).faults == 2);
  CHECK(admin.call(DescribeModules{})->back().name == "echo");
  CHECK(admin.call(Act{}).error().message ==
        "controller 100 runs no module scripted that answers Act");
  const ModuleCall large{"echo", "Everything", std::string(ModuleCall::max_bytes + 1, 'x')};
  CHECK_THAT(admin.call(large).error().message, Catch::Contains("the limit is 1048576"));
}

TEST_CASE("the custom controller example runs on real ZooKeeper") {
  const ZooKeeperServer zookeeper;
  const auto program = binary_dir() / "tests/examples/custom_controller/custom_controller";
  CHECK(output_of({program, zookeeper.address() + "/example"}) ==
        "jobs-0: the partition was new; the leader policy of quarantine chose 2\n"
        "broker 1 had 2 marks\n");
}

TEST_CASE_METHOD(Embedded, "a controller does not start with a module of a bad or taken name") {
  const std::string name = GENERATE("first", "regent", "regent.balance", "", "a/b");
  const auto none = [](Inline::On&) {};
  const auto controller = EmbeddedCluster(system).start_controller(
      {.id = BrokerId(100), .modules = {inline_module("first", none), inline_module(name, none)}});
  REQUIRE_FALSE(controller);
  CHECK_THAT(controller.error().message, Catch::Contains("module") && Catch::Contains(name));
}

TEST_CASE_METHOD(Embedded, "on_role_change may throw at every change") {
  const ZooKeeperServer zookeeper;
  const EmbeddedCluster cluster(system, {.zookeeper = zookeeper.address()});
  std::atomic<int> calls = 0;
  auto controller = cluster.start_controller({.id = BrokerId(100), .on_role_change = [&](auto&) {
                                                throw ++calls; // NOLINT
                                              }});
  REQUIRE(cluster.admin().describe());
  ZnodeClient(zookeeper.address()).remove("/controller");
  REQUIRE(eventually([&] { return calls == 3; }));
  CHECK(cluster.admin().describe()->cursor.epoch == ControllerEpoch(2));
  controller->stop();
  CHECK(controller->role().role == Role::Stopped);
  CHECK(calls == 5);
}

} // namespace regent::test
