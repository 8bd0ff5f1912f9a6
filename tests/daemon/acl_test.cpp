// Real ACLs, under which ZooKeeper drops a watch without a word.
#include "tests/daemon/fixture.hpp"

#include <catch2/catch.hpp>

#ifndef THREADED
#define THREADED
#endif
#include <zookeeper/zookeeper.h>

#include <memory>

namespace regent::test {
namespace {

/// For everyone. ADMIN is always left, so that it can be repaired.
void permit(const ZooKeeperServer& server, const std::string& path, int permissions) {
  const std::unique_ptr<zhandle_t, decltype(&zookeeper_close)> handle(
      zookeeper_init(server.address().c_str(), nullptr, 30'000, nullptr, nullptr, 0),
      zookeeper_close);
  ACL entry{permissions | ZOO_PERM_ADMIN, ZOO_ANYONE_ID_UNSAFE};
  const ACL_vector acl{1, &entry};
  REQUIRE(eventually([&] { return zoo_set_acl(handle.get(), path.c_str(), -1, &acl) == ZOK; }));
}

} // namespace

TEST_CASE_METHOD(DaemonFixture,
                 "a topic that was made while its parent could not be read is served") {
  register_broker(1);
  auto& daemon = start_active();
  create_topic("before");
  CHECK(epoch_of_state("before") == 1);

  const bool unseen = GENERATE(true, false);
  if (unseen) {
    daemon.freeze();
  }
  permit(server, "/brokers/topics", ZOO_PERM_CREATE);
  create_topic("meanwhile");
  CHECK(eventually([&] { return unseen || daemon.logged("/brokers/topics is set aside"); }));
  permit(server, "/brokers/topics", ZOO_PERM_ALL);
  if (unseen) {
    daemon.resume();
  }
  CHECK(epoch_of_state("meanwhile") == 1);
  create_topic("after");
  CHECK(epoch_of_state("after") == 1);
}

TEST_CASE_METHOD(DaemonFixture, "a read-only state loses its dead leader once it can be written") {
  const std::string state = "/brokers/topics/t/partitions/0/state";
  register_broker(1);
  auto& daemon = start_active();
  create_topic("t");
  CHECK(epoch_of_state("t") == 1);

  permit(server, state, ZOO_PERM_READ);
  znodes.remove("/brokers/ids/1");
  REQUIRE(eventually([&] { return daemon.logged(state + " is set aside"); }));
  permit(server, state, ZOO_PERM_ALL);
  CHECK(eventually([&] { return znodes.number(state, "leader") == -1; }));
  CHECK(znodes.controller_epoch() == 1);
}

} // namespace regent::test
