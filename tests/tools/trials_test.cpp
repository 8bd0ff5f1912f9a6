// What `regent check` finds by trying: ports and ACLs.
#include "tests/tools/survey_fixture.hpp"

#ifndef THREADED
#define THREADED
#endif
#include <zookeeper/zookeeper.h>

namespace regent::test {
namespace {

void allow_only(const std::string& address, const std::string& path, int permissions) {
  const std::unique_ptr<zhandle_t, int (*)(zhandle_t*)> handle(
      zookeeper_init(address.c_str(), nullptr, 120'000, nullptr, nullptr, 0), zookeeper_close);
  REQUIRE(eventually([&] { return zoo_state(handle.get()) == ZOO_CONNECTED_STATE; }));
  ACL entry{permissions, ZOO_ANYONE_ID_UNSAFE};
  const ACL_vector list{1, &entry};
  REQUIRE(zoo_set_acl(handle.get(), path.c_str(), -1, &list) == ZOK);
}

} // namespace

TEST_CASE_METHOD(SurveyFixture, "check tries to listen where run would") {
  const CommandLine check{"check", "--zookeeper", address, "--id", "900", "--listeners"};
  const auto port = free_port();
  const auto taken = listen_on(port);
  const std::string busy = loopback_address(port);
  expect(joined(check, {"PLAINTEXT://" + busy}), 0, "PLAINTEXT://" + busy + " is in use");
  expect(joined(check, {own_listener(), "--http", busy}), 0, "HTTP://" + busy + " is in use");
  // The loopback interface has no link-local address.
  expect(joined(check, {"PLAINTEXT://[fe80::1%lo]:9092"}), 0,
         "cannot listen on PLAINTEXT://[fe80::1%lo]:9092");
}

TEST_CASE_METHOD(SurveyFixture, "check finds the writes that an ACL denies, and makes none") {
  store_topic("orders", {1, 2}, {1, 2});
  znodes.create(paths::deletion_markers);
  const CommandLine check{"check", "--zookeeper", address,       "--id",
                          "900",   "--listeners", own_listener()};
  const std::string state = paths::partition_state({"orders", PartitionId(0)});
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {paths::controller_epoch, ZOO_PERM_WRITE, "write /controller_epoch"},
      {state, ZOO_PERM_WRITE, "write " + state},
      {"/", ZOO_PERM_CREATE, "create znodes under /"},
      {paths::topics, ZOO_PERM_CREATE, "create znodes under /brokers/topics"},
      {paths::deletion_markers, ZOO_PERM_DELETE, "delete znodes under /admin/delete_topics"}};
  for (const auto& [path, denied, words] : cases) {
    allow_only(address, path, ZOO_PERM_ALL & ~denied);
    expect(check, 1, "does not let Regent " + words + ". ");
    allow_only(address, path, ZOO_PERM_ALL);
  }
  expect(check, 0, "Regent can take this cluster over");
}

} // namespace regent::test
