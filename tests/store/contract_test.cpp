// What messages/store.hpp promises, asked of both stores.
#include "runtime/store/memory_store.hpp"
#include "runtime/store/zookeeper_store.hpp"
#include "tests/store/client.hpp"
#include "tests/support/zookeeper_proxy.hpp"

#include <random>

using namespace regent;
using namespace regent::store;
using namespace regent::test;
using Kind = Read::Kind;

namespace {

struct InMemory {
  StoreActor spawn(caf::actor_system& system, bool /*may_expire*/) const {
    return spawn_memory_store(system, ensemble);
  }
  void expire(SessionId session) const { ensemble->expire_session(session); }

  MemoryEnsemblePtr ensemble = std::make_shared<MemoryEnsemble>();
};

struct OnZooKeeper {
  StoreActor spawn(caf::actor_system& system, bool may_expire) const {
    const std::string hosts = may_expire ? proxy.address() : shared_zookeeper().address();
    return spawn_zookeeper_store(system, {hosts + chroot, std::chrono::seconds{30}});
  }
  void expire(SessionId /*session*/) { REQUIRE(proxy.expire_sessions() == 1); }

  std::string chroot = fresh_chroot();
  ZooKeeperProxy proxy{shared_zookeeper().port()};
};

/// Two clients of one empty store.
template <class Backend>
struct Contract {
  Backend backend;
  std::unique_ptr<caf::actor_system> system = store_test_system();
  StoreClient us{*system, backend.spawn(*system, true)};
  StoreClient them{*system, backend.spawn(*system, false)};
  SessionId session = us.open();
  SessionId their_session = them.open();
};

std::pair<Status, std::size_t> outcome(MultiResult result) {
  return {result.status, result.failed_op};
}

std::pair<Status, std::size_t> failed(Status status, std::size_t op) {
  return {status, op};
}

} // namespace

#define CONTRACT_CASE(name) TEMPLATE_TEST_CASE(name, "[contract]", InMemory, OnZooKeeper)

CONTRACT_CASE("a node counts the children that were ever created below it, and removed") {
  Contract<TestType> c;
  c.us.write({Op::create("/p"), Op::create("/p/a"), Op::create("/p/b"), Op::create("/p/c")});
  c.them.write({Op::remove("/p/a"), Op::remove("/p/b"), Op::create("/p/a")});
  REQUIRE(c.us.multi({Op::create("/p/d"), Op::remove("/p/e")}).status == Status::NoNode);

  const Node parent = c.us.read({{{Kind::Children, "/p", Watch::Yes, false}}, true}).nodes.at(0);
  CHECK(parent.stat.children == ChildCounts{4, 2});
  CHECK(parent.children.empty());
  c.them.write({Op::create("/p/f")});
  CHECK(c.us.fired() == Paths{"/p"});
}

CONTRACT_CASE("a node has data, a version and zxids") {
  Contract<TestType> c;
  CHECK(c.us.get("/a").status == Status::NoNode);
  const std::string binary("x\0\xFF", 3);
  c.us.write({Op::create("/a", binary), Op::create("/b")});
  const Node made = c.us.get("/a");
  CHECK(made.data == binary);
  CHECK(made.stat == Stat{made.stat.created, made.stat.created, made.stat.created, Version{0}, {}});
  CHECK(c.us.get("/b").stat.created == made.stat.created);
  CHECK(c.us.get("/b").data.empty());

  c.them.write({Op::set("/a", "y", Version{0})});
  const Node changed = c.us.get("/a");
  CHECK(changed.data == "y");
  CHECK(changed.stat.version == Version{1});
  CHECK(changed.stat.created == made.stat.created);
  CHECK(changed.stat.modified > made.stat.modified);
  CHECK(c.us.get("/a", Kind::Exists).stat == changed.stat);
  CHECK(c.us.get("/a", Kind::Exists).data.empty());

  c.us.write({Op::remove("/a", Version{1}), Op::create("/a")});
  CHECK(c.us.get("/a").stat.version == Version{0});
  CHECK(c.us.get("/a").stat.created > changed.stat.modified);
}

CONTRACT_CASE("children are sorted, and only their coming and going marks the parent") {
  Contract<TestType> c;
  c.us.write({Op::create("/p")});
  c.us.write({Op::create("/p/b"), Op::create("/p/10"), Op::create("/p/9"), Op::create("/p/a")});
  const Node parent = c.us.get("/p", Kind::Children);
  CHECK(parent.children == Paths{"10", "9", "a", "b"});
  CHECK(parent.stat.children_modified == c.us.get("/p/a").stat.created);
  c.us.write({Op::set("/p/a", "x", any_version), Op::create("/p/a/deep")});
  CHECK(c.us.get("/p").stat == parent.stat);
  c.us.write({Op::remove("/p/b")});
  CHECK(c.us.get("/p").stat.children_modified > parent.stat.children_modified);
  CHECK(c.us.get("/p").stat.version == Version{0});
  CHECK(c.us.get("/", Kind::Children).children == Paths{"p"});
}

CONTRACT_CASE("a failed multi names its first fault and leaves no trace") {
  Contract<TestType> c;
  c.us.write({Op::create("/p", "old"), Op::create("/p/c"), Op::create("/gone"),
              Op::create_ephemeral("/e", "")});
  const Node before = c.us.get("/p", Kind::Data, Watch::Yes);
  const Node root = c.us.get("/", Kind::Children, Watch::Yes);
  const std::vector<std::pair<Op, Status>> faults{
      {Op::check("/p", Version{0}), Status::BadVersion},
      {Op::check("/gone", any_version), Status::NoNode},
      {Op::check_absent("/new"), Status::NodeExists},
      {Op::check_absent("/none/x"), Status::NoNode},
      {Op::create("/p"), Status::NodeExists},
      {Op::create("/none/x"), Status::NoNode},
      {Op::create("/e/x"), Status::Rejected},
      {Op::set("/none", "", any_version), Status::NoNode},
      {Op::set("/p", "", Version{7}), Status::BadVersion},
      {Op::remove("/none"), Status::NoNode},
      {Op::remove("/p", Version{7}), Status::BadVersion},
      {Op::remove("/p"), Status::NotEmpty},
  };
  for (const auto& [op, status] : faults) {
    CAPTURE(op.kind, op.path);
    CHECK(outcome(c.us.multi({Op::check_absent("/free"), Op::set("/p", "new", Version{0}),
                              Op::create("/new"), Op::remove("/gone"), op,
                              Op::remove("/also/bad")})) == failed(status, 4));
  }
  CHECK(c.us.get("/p").data == "old");
  CHECK(c.us.get("/p").stat == before.stat);
  CHECK(c.us.get("/", Kind::Children).children == root.children);
  CHECK(c.us.get("/").stat == root.stat);
  CHECK(c.us.fired().empty());
}

CONTRACT_CASE("bad paths are rejected, and empty requests succeed") {
  Contract<TestType> c;
  for (const std::string& path :
       Paths{"", "a", "/a/", "//a", "/a/./b", "/a/..", "/a\n", std::string("/a\0b", 4), "/\x7F",
             "/\xC2\x85", "/\xF0\x9F\x98\x80", "/" + std::string(2'000'000, 'x')}) {
    CAPTURE(path.substr(0, 20));
    const ReadResults results = c.us.read({{{Kind::Exists, path, Watch::Yes}, {Kind::Data, "/"}}});
    CHECK(results.nodes.at(0).status == Status::Rejected);
    CHECK_FALSE(results.nodes.at(0).watched);
    CHECK(results.nodes.at(1).exists());
    if (path.size() < max_multi_bytes) {
      CHECK(outcome(c.us.multi({Op::create("/ok"), Op::create(path)})) ==
            failed(Status::Rejected, 1));
    }
  }
  CHECK(c.us.multi({Op::remove("/")}).status == Status::Rejected);
  c.us.write({Op::create("/..a"), Op::create("/<default>"), Op::create("/caf\xC3\xA9")});
  CHECK(c.us.get("/", Kind::Children).children == Paths{"..a", "<default>", "caf\xC3\xA9"});
  c.us.write({});
  CHECK(c.us.read({}).status == Status::Ok);
  CHECK(c.us.read({{}, true}).status == Status::Ok);
}

CONTRACT_CASE("sequential nodes count their parent's creations") {
  Contract<TestType> c;
  c.us.write({Op::create("/q"), Op::create_sequential("/q/n_", "first"), Op::create("/q/plain")});
  c.us.write({Op::remove("/q/plain")});
  CHECK(c.us.multi({Op::create_sequential("/q/n_", ""), Op::remove("/none")}).status ==
        Status::NoNode);
  c.us.write({Op::create_sequential("/q/n_", ""), Op::create_sequential("/q/", "")});
  CHECK(c.us.get("/q", Kind::Children).children ==
        Paths{"0000000003", "n_0000000000", "n_0000000002"});
  CHECK(c.us.get("/q/n_0000000000").data == "first");
}

CONTRACT_CASE("a multi is capped by its bytes") {
  Contract<TestType> c;
  Op op = Op::create("/big");
  op.data.assign(max_multi_bytes - op.bytes() + 1, 'x');
  CHECK(c.us.multi({op}).status == Status::TooLarge);
  op.data.pop_back();
  c.us.write({op});
  CHECK(c.us.get("/big").data.size() == op.data.size());
}

CONTRACT_CASE("a watch fires once, at a change of what was read") {
  Contract<TestType> c;
  c.them.write({Op::create("/a")});
  SECTION("data") {
    CHECK(c.us.get("/a", Kind::Data, Watch::Yes).watched);
    CHECK(c.us.get("/a", Kind::Exists, Watch::Yes).watched);
    c.them.write({Op::create("/a/child")});
    CHECK(c.us.fired().empty());
    c.them.write({Op::set("/a", "1", any_version)});
    c.them.write({Op::set("/a", "2", any_version)});
    CHECK(c.us.fired() == Paths{"/a"});
    CHECK(c.them.fired().empty());
  }
  SECTION("children") {
    CHECK(c.us.get("/", Kind::Children, Watch::Yes).watched);
    c.them.write({Op::set("/", "1", any_version), Op::create("/a/deep")});
    CHECK(c.us.fired().empty());
    c.them.write({Op::create("/b"), Op::create("/c")});
    CHECK(c.us.fired() == Paths{"/"});
  }
  SECTION("a removal fires both kinds as one") {
    c.us.read({{{Kind::Data, "/a", Watch::Yes}, {Kind::Children, "/a", Watch::Yes}}});
    c.them.write({Op::remove("/a")});
    CHECK(c.us.fired() == Paths{"/a"});
  }
  SECTION("only Exists watches an absent node") {
    CHECK_FALSE(c.us.get("/x", Kind::Data, Watch::Yes).watched);
    CHECK_FALSE(c.us.get("/y", Kind::Children, Watch::Yes).watched);
    CHECK(c.us.get("/z", Kind::Exists, Watch::Yes).watched);
    c.them.write({Op::create("/x"), Op::create("/y"), Op::create("/y/c"), Op::create("/z")});
    CHECK(c.us.fired() == Paths{"/z"});
  }
  SECTION("CheckAbsent creates and removes") {
    c.us.read({{{Kind::Exists, "/a/x", Watch::Yes}, {Kind::Children, "/a", Watch::Yes}}});
    c.them.write({Op::check_absent("/a/x")});
    CHECK(c.us.fired() == Paths{"/a/x", "/a"});
    CHECK_FALSE(c.us.get("/a/x").exists());
  }
}

CONTRACT_CASE("every watcher of a path hears") {
  Contract<TestType> c;
  const StoreActor store = c.backend.spawn(*c.system, false);
  StoreClient first(*c.system, store);
  StoreClient second(*c.system, store);
  first.open();
  first.get("/a", Kind::Exists, Watch::Yes);
  second.get("/a", Kind::Exists, Watch::Yes);
  c.them.write({Op::create("/a")});
  CHECK(first.fired() == Paths{"/a"});
  CHECK(second.fired() == Paths{"/a"});
}

CONTRACT_CASE("a watch never fires before the answer that set it") {
  Contract<TestType> c;
  c.them.write({Op::create("/a")});
  ReadBatch batch{std::vector<Read>(3000, {Kind::Exists, "/other"})};
  batch.reads.front() = {Kind::Data, "/a", Watch::Yes};
  auto reading = c.us.start_read(batch);
  while (!reading.ready()) {
    REQUIRE(c.them.multi({Op::set("/a", "", any_version)}).status == Status::Ok);
  }
  c.them.write({Op::set("/a", "", any_version)});
  CHECK(c.us.fired() == Paths{"/a"});
  CHECK(c.us.reads_before_firing() == std::vector<std::size_t>{1});
}

CONTRACT_CASE("watches have a budget") {
  Contract<TestType> c;
  const auto path = [](std::size_t index) { return fmt::format("/{:09999}", index); };
  ReadBatch batch;
  for (std::size_t index = 0; index < 80; ++index) {
    batch.reads.push_back({Kind::Exists, path(index), Watch::IfRoom});
  }
  const std::vector<Node> nodes = c.us.read(batch).nodes;
  CHECK(std::ranges::is_partitioned(nodes, &Node::watched));
  CHECK(std::ranges::count_if(nodes, &Node::watched) == 69);

  CHECK(c.us.get(path(0), Kind::Exists, Watch::IfRoom).watched);
  CHECK_FALSE(c.us.get(path(70), Kind::Exists, Watch::IfRoom).watched);
  c.them.write({Op::create(path(0)), Op::create(path(79))});
  CHECK(c.us.fired() == Paths{path(0)});
  CHECK(c.us.get(path(70), Kind::Exists, Watch::IfRoom).watched);
  CHECK_FALSE(c.us.get(path(71), Kind::Exists, Watch::IfRoom).watched);
  CHECK(c.us.get(path(71), Kind::Exists, Watch::Yes).watched);
}

CONTRACT_CASE("requests take effect in the order sent") {
  Contract<TestType> c;
  c.us.write({Op::create("/n")});
  std::vector<Pending<MultiResult>> writes;
  std::vector<Pending<ReadResults>> reads;
  for (int round = 0; round < 200; ++round) {
    writes.push_back(c.us.start_multi({Op::set("/n", "", Version{round})}));
    reads.push_back(c.us.start_read({{{Kind::Data, "/n"}}, round % 7 == 0}));
  }
  for (int round = 0; round < 200; ++round) {
    REQUIRE(writes[round].get().status == Status::Ok);
    REQUIRE(reads[round].get().nodes.at(0).stat.version.value() == round + 1);
  }
}

CONTRACT_CASE("ephemerals and watches end with their session") {
  Contract<TestType> c;
  c.us.write({Op::create_ephemeral("/e", "ours"), Op::create_ephemeral("/reused", "")});
  c.them.write({Op::remove("/reused"), Op::create("/reused")});
  CHECK(c.session != c.their_session);
  CHECK(c.them.get("/e", Kind::Data, Watch::Yes).stat.owner == c.session);
  c.us.get("/later", Kind::Exists, Watch::Yes);

  std::vector<SessionId> expired;
  const auto check_no_session = [&] {
    CHECK(c.us.read({{{Kind::Data, "/"}}}).status == Status::SessionExpired);
    CHECK(c.us.multi({Op::create("/x")}).status == Status::SessionExpired);
  };
  SECTION("by closing") {
    auto last_write = c.us.start_multi({Op::create("/last")});
    c.us.close();
    CHECK(last_write.get().status == Status::Ok);
    CHECK_FALSE(c.them.get("/e").exists());
    check_no_session();
    c.us.close();
  }
  SECTION("by expiry") {
    c.backend.expire(c.session);
    expired.push_back(c.session);
    REQUIRE(eventually([&] { return !c.us.expired().empty(); }));
    check_no_session();
  }
  SECTION("by opening another") {}

  auto opening = c.us.start_open();
  CHECK_FALSE(c.us.get("/e").exists());
  CHECK(opening.get().session != c.session);
  CHECK(c.them.fired() == Paths{"/e"});
  CHECK(c.them.get("/reused").exists());
  c.them.write({Op::create("/later")});
  CHECK(c.us.fired().empty());
  CHECK(c.us.expired() == expired);
}

CONTRACT_CASE("the session is closed when its store ends") {
  Contract<TestType> c;
  c.us.write({Op::create_ephemeral("/e", "")});
  c.us.end_store();
  // Sooner than the session could time out.
  CHECK(eventually([&] { return !c.them.get("/e").exists(); }, std::chrono::seconds{20}));
  CHECK(c.us.expired().empty());
}

TEST_CASE("both stores answer random requests alike") {
  Contract<InMemory> memory;
  Contract<OnZooKeeper> real;
  std::mt19937 random(Catch::rngSeed());
  const Paths paths{"/a", "/b", "/a/x", "/a/y", "/b/x", "/a/x/z"};
  const auto any_path = [&] { return paths[random() % paths.size()]; };
  for (int round = 0; round < 500; ++round) {
    CAPTURE(Catch::rngSeed(), round);
    std::vector<Op> ops(1 + (random() % 2));
    for (Op& op : ops) {
      const Version version{random() % 2 == 0 ? -1 : static_cast<std::int32_t>(random() % 2)};
      const std::array choices{
          Op::check(any_path(), version),    Op::check_absent(any_path()),
          Op::create(any_path(), "made"),    Op::create_ephemeral(any_path(), "mine"),
          Op::create_sequential("/b/s", ""), Op::set(any_path(), "set", version),
          Op::remove(any_path(), version),   Op::remove(any_path())};
      op = choices[random() % choices.size()];
    }
    REQUIRE(outcome(memory.us.multi(ops)) == outcome(real.us.multi(ops)));
    REQUIRE(memory.us.fired() == real.us.fired());

    const std::string path = any_path();
    const auto kind = static_cast<Kind>(random() % 3);
    const auto seen = [&](StoreClient& client) {
      const Node node = client.get(path, kind, Watch::Yes);
      return std::tuple{node.status,
                        node.data,
                        node.children,
                        node.watched,
                        node.stat.version.value(),
                        node.stat.owner == SessionId{},
                        node.stat.modified == node.stat.created,
                        node.stat.children_modified == node.stat.created};
    };
    REQUIRE(seen(memory.us) == seen(real.us));
  }
}
