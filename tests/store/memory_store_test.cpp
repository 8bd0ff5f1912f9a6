// What the in-memory store offers beyond the contract.
#include "runtime/store/memory_store.hpp"
#include "testkit/scheduler.hpp"
#include "tests/store/client.hpp"

#include <thread>

using namespace regent;
using namespace regent::store;
using namespace regent::test;

TEST_CASE("the observer sees each multi that lands, with the tree as it left it") {
  MemoryEnsemble ensemble;
  const SessionId session = ensemble.open_session();
  std::vector<std::pair<SessionId, std::string>> seen;
  ensemble.observe([&](SessionId writer, const Multi& multi) {
    seen.emplace_back(writer, ensemble.read(multi.ops.front().path).data);
  });
  ensemble.multi(session, {{Op::create_ephemeral("/a", "1")}});
  ensemble.multi(session, {{Op::create("/a", "refused")}});
  ensemble.multi({{Op::set("/a", "2", any_version)}});
  ensemble.expire_session(session);
  CHECK(ensemble.multi(session, {{Op::create("/b")}}).status == Status::SessionExpired);
  CHECK(seen == decltype(seen){{session, "1"}, {SessionId{}, "2"}});
  CHECK_FALSE(ensemble.read("/a").exists());
  CHECK(ensemble.sessions().empty());
}

TEST_CASE("an ACL binds sessions until it is repaired, and no outsider") {
  const auto [permission, op] = GENERATE(table<Permission, Op>({
      {Permission::Read, Op::check("/a", any_version)},
      {Permission::Write, Op::set("/a", "x", any_version)},
      {Permission::Children, Op::create("/a/c")},
      {Permission::Children, Op::remove("/a/b")},
  }));
  MemoryEnsemble ensemble;
  const SessionId session = ensemble.open_session();
  CHECK_FALSE(ensemble.deny("/a", permission));
  ensemble.multi({{Op::create("/a"), Op::create("/a/b")}});
  REQUIRE(ensemble.deny("/a", permission));
  const Multi multi{{Op::create("/first"), op}};
  CHECK(ensemble.multi(session, multi).status == Status::Rejected);
  CHECK(ensemble.multi(session, multi).failed_op == 1);
  const auto nodes =
      ensemble.read(session, {{{Read::Kind::Exists, "/a"}, {Read::Kind::Data, "/a"}}}).nodes;
  CHECK(nodes.at(0).exists());
  CHECK(nodes.at(1).exists() == (permission != Permission::Read));
  CHECK(ensemble.read("/a").exists());
  REQUIRE(ensemble.allow_all("/a"));
  CHECK(ensemble.multi(session, multi).status == Status::Ok);
}

TEST_CASE("an outsider can have no ephemeral") {
  MemoryEnsemble ensemble;
  CHECK(ensemble.multi({{Op::create_ephemeral("/e", "")}}).status == Status::Rejected);
}

TEST_CASE("a handler may watch again at once, and hears no more once dropped") {
  MemoryEnsemble ensemble;
  const SessionId session = ensemble.open_session();
  const ReadBatch batch{{{Read::Kind::Exists, "/a", Watch::Yes}}};
  int calls = 0;
  WatchHandlerPtr handler;
  handler = std::make_shared<const WatchHandler>([&](const std::string&) {
    ++calls;
    ensemble.read(session, batch, handler);
  });
  ensemble.read(session, batch, handler);
  ensemble.multi({{Op::create("/a"), Op::set("/a", "", any_version)}});
  ensemble.multi({{Op::remove("/a")}});
  handler.reset();
  ensemble.multi({{Op::create("/a")}});
  CHECK(calls == 2);
}

TEST_CASE("threads that race for one node lose no update") {
  constexpr int each = 300;
  MemoryEnsemble ensemble;
  ensemble.multi({{Op::create("/n", "0")}});
  const auto count = [&] {
    for (int done = 0; done < each;) {
      const Node node = ensemble.read("/n");
      const Op op = Op::set("/n", std::to_string(std::stoi(node.data) + 1), node.stat.version);
      done += ensemble.multi({{op}}).status == Status::Ok ? 1 : 0;
    }
  };
  std::thread other(count);
  count();
  other.join();
  CHECK(ensemble.read("/n").data == std::to_string(2 * each));
}

TEST_CASE("the in-memory store runs under the deterministic scheduler") {
  testkit::Scheduler scheduler;
  caf::actor_system& system = scheduler.system();
  const auto settle = [&] {
    while (scheduler.ready() > 0) {
      scheduler.run(0);
    }
  };
  const auto ensemble = std::make_shared<MemoryEnsemble>();
  {
    StoreClient client(system, spawn_memory_store(system, ensemble));
    client.start_open();
    client.start_read({{{Read::Kind::Exists, "/e", Watch::Yes}}});
    client.start_multi({Op::create_ephemeral("/e", "")});
    CHECK(ensemble->sessions().empty());
    settle();
    CHECK(client.reads_before_firing().size() == 1);

    const SessionId session = ensemble->read("/e").stat.owner;
    ensemble->expire_session(session);
    client.start_open();
    settle();
    CHECK(client.expired() == std::vector{session});
    CHECK(ensemble->sessions().size() == 1);
  }
  settle();
  CHECK(ensemble->sessions().empty());
}
