// What only a real server and a real network can do to a store.
#include "runtime/store/zookeeper_store.hpp"
#include "tests/store/client.hpp"
#include "tests/support/movable_name.hpp"
#include "tests/support/zookeeper_proxy.hpp"

#include <spdlog/sinks/ringbuffer_sink.h>

using namespace regent;
using namespace regent::store;
using namespace regent::test;
using namespace std::chrono_literals;
using Kind = Read::Kind;

namespace {

struct KeptLog {
  KeptLog() { logger->set_level(spdlog::level::debug); }

  [[nodiscard]] std::size_t count(std::string_view text) const {
    return std::ranges::count_if(sink->last_formatted(), [&](const std::string& line) {
      return line.find(text) != std::string::npos;
    });
  }

  std::shared_ptr<spdlog::sinks::ringbuffer_sink_mt> sink =
      std::make_shared<spdlog::sinks::ringbuffer_sink_mt>(5000);
  std::shared_ptr<spdlog::logger> logger = std::make_shared<spdlog::logger>("test", sink);
};

struct Clients {
  StoreClient connect(std::string address, std::chrono::milliseconds timeout = 20s) {
    return {*system, spawn_zookeeper_store(*system, {std::move(address), timeout, log.logger})};
  }

  void await_line(std::string_view text) const {
    REQUIRE(eventually([&] { return log.count(text) > 0; }));
  }

  KeptLog log;
  std::unique_ptr<caf::actor_system> system = store_test_system();
};

/// Our client goes through a proxy, and theirs does not.
struct Proxied : Clients {
  Proxied() { them.open(); }

  std::string chroot = fresh_chroot();
  ZooKeeperProxy proxy{shared_zookeeper().port()};
  StoreClient us = connect(proxy.address() + chroot);
  StoreClient them = connect(shared_zookeeper().address() + chroot);
  SessionId session = us.open();
};

constexpr std::string_view lost_line = "Lost the connection";

} // namespace

TEST_CASE_METHOD(Proxied, "a multi in flight at a break is reported lost, and never sent again") {
  const bool lands = GENERATE(true, false);
  us.write({Op::create("/n")});
  if (lands) {
    proxy.lose_next_multi_reply();
  } else {
    proxy.lose_next_multi();
  }
  auto write = us.start_multi({Op::set("/n", "", any_version)});
  auto read = us.start_read({{{Kind::Data, "/n"}}});
  CHECK(write.get().status == Status::ReplyLost);
  CHECK(read.get().nodes.at(0).stat.version == Version{lands ? 1 : 0});
  us.write({Op::create_ephemeral("/e", "")});
  CHECK(them.get("/e").stat.owner == session);
  CHECK(them.get("/n").stat.version == Version{lands ? 1 : 0});
}

TEST_CASE_METHOD(Proxied, "requests wait for the connection, and watches outlast its loss") {
  us.write({Op::create("/changed"), Op::create("/same")});
  us.read({{{Kind::Data, "/changed", Watch::Yes},
            {Kind::Data, "/same", Watch::Yes},
            {Kind::Exists, "/made", Watch::Yes}}});
  proxy.block();
  await_line(lost_line);
  auto before = us.start_read({{{Kind::Exists, "/ours"}}});
  auto write = us.start_multi({Op::create("/ours")});
  auto after = us.start_read({{{Kind::Exists, "/ours"}}});
  them.write({Op::set("/changed", "x", any_version), Op::create("/made")});
  CHECK_FALSE(write.ready());

  proxy.unblock();
  CHECK_FALSE(before.get().nodes.at(0).exists());
  CHECK(write.get().status == Status::Ok);
  CHECK(after.get().nodes.at(0).exists());
  CHECK_THAT(us.fired(), Catch::UnorderedEquals(Paths{"/changed", "/made"}));
  them.write({Op::remove("/same")});
  CHECK(us.fired() == Paths{"/same"});
  CHECK(us.expired().empty());
}

TEST_CASE_METHOD(Proxied, "KAFKA-4041: the server's name is resolved again at each reconnection") {
  const std::string address = proxy.address();
  move_name_to(loopback);
  StoreClient named = connect(movable_name + address.substr(address.find(':')) + chroot);
  const SessionId own = named.open();

  move_name_to(vacant_loopback);
  proxy.cut();
  await_line(lost_line);
  REQUIRE(eventually([] { return name_lookups() >= 3; }));
  auto read = named.start_read({{{Kind::Exists, "/"}}});
  REQUIRE(eventually([] { return name_lookups() >= 6; }));
  CHECK_FALSE(read.ready());

  move_name_to(loopback);
  CHECK(read.get().status == Status::Ok);
  named.write({Op::create_ephemeral("/e", "")});
  CHECK(them.get("/e").stat.owner == own);
}

TEST_CASE_METHOD(Proxied, "a client whose server's name no longer resolves does not spin") {
  const std::string address = proxy.address();
  move_name_to(loopback);
  StoreClient named = connect(movable_name + address.substr(address.find(':')) + chroot, 120s);
  named.open();

  const auto began = std::chrono::steady_clock::now();
  move_name_to("::1%nowhere0");
  proxy.cut();
  REQUIRE(eventually([] { return name_lookups() >= 10; }));
  // A slow machine only makes for fewer.
  const auto lookups = static_cast<std::int64_t>(name_lookups());
  CHECK(lookups <= 4 + ((std::chrono::steady_clock::now() - began) / 25ms));
  move_name_to(loopback);
  CHECK(named.read({{{Kind::Exists, "/"}}}).status == Status::Ok);
}

TEST_CASE_METHOD(Proxied, "order holds while the connection breaks again and again") {
  us.write({Op::create("/ours", "0"), Op::create("/theirs")});
  proxy.cut_after_replies(1500);
  constexpr int rounds = 12;
  ReadBatch batch{std::vector<Read>(900, {Kind::Data, "/theirs", Watch::Yes})};
  batch.reads.front() = batch.reads.back() = {Kind::Data, "/ours"};
  std::vector<Pending<MultiResult>> writes;
  std::vector<Pending<ReadResults>> reads;
  for (int round = 1; round <= rounds; ++round) {
    writes.push_back(us.start_multi({Op::set("/ours", std::to_string(round), any_version)}));
    reads.push_back(us.start_read(batch));
  }
  while (!reads.back().ready()) {
    them.write({Op::set("/theirs", "", any_version)});
    std::this_thread::sleep_for(5ms);
  }

  std::string ours = "0";
  std::vector<Version> theirs;
  for (int round = 1; round <= rounds; ++round) {
    const Status status = writes[round - 1].get().status;
    const std::vector<Node> nodes = reads[round - 1].get().nodes;
    REQUIRE(nodes.size() == batch.reads.size());
    if (status != Status::ReplyLost || nodes.front().data != ours) {
      CHECK((status == Status::Ok || status == Status::ReplyLost));
      ours = std::to_string(round);
    }
    CHECK(nodes.front().data == ours);
    CHECK(nodes.back().data == ours);
    CHECK(std::ranges::all_of(nodes, &Node::exists));
    for (std::size_t index = 1; index + 1 < nodes.size(); ++index) {
      theirs.push_back(nodes[index].stat.version);
    }
  }
  CHECK(std::ranges::is_sorted(theirs));
  CHECK(proxy.cuts() >= 5);
}

TEST_CASE_METHOD(Proxied, "a client with a full watch budget gets back in") {
  const auto path = [](std::size_t index) { return fmt::format("/{:0200}", index); };
  ReadBatch batch;
  for (std::size_t index = 0; index < 6000; ++index) {
    batch.reads.push_back({Kind::Exists, path(index), Watch::IfRoom});
  }
  const auto watched =
      static_cast<std::size_t>(std::ranges::count_if(us.read(batch).nodes, &Node::watched));
  CHECK(watched == watch_budget_bytes / (4 + chroot.size() + path(0).size()));
  proxy.cut();
  await_line(lost_line);
  them.write({Op::create(path(watched - 1)), Op::create(path(watched))});
  CHECK(us.fired() == Paths{path(watched - 1)});
  CHECK(us.expired().empty());
}

TEST_CASE_METHOD(Proxied, "a session with too many watches to get back in expires") {
  StoreClient brief = connect(proxy.address() + chroot, 3s);
  const SessionId id = brief.open();
  ReadBatch batch;
  for (std::size_t index = 0; index < 120; ++index) {
    batch.reads.push_back({Kind::Exists, fmt::format("/{:09999}", index), Watch::Yes});
  }
  REQUIRE(brief.read(batch).status == Status::Ok);
  proxy.cut();
  CHECK(brief.read({{}, true}).status == Status::SessionExpired);
  CHECK(brief.expired() == std::vector{id});
}

TEST_CASE_METHOD(Proxied, "a session without a connection expires, and fails what waits") {
  StoreClient brief = connect(proxy.address() + chroot, 3s);
  const SessionId id = brief.open();
  brief.write({Op::create_ephemeral("/e", "")});
  us.close();
  proxy.block();
  await_line(lost_line);
  auto write = brief.start_multi({Op::create("/late")});
  auto read = brief.start_read({{{Kind::Data, "/e"}}});
  CHECK(write.get().status == Status::SessionExpired);
  CHECK(brief.expired() == std::vector{id});
  CHECK(read.get().status == Status::SessionExpired);

  auto opening = brief.start_open();
  proxy.unblock();
  CHECK(opening.get().session != id);
  CHECK(eventually([&] { return !them.get("/e").exists(); }));
  CHECK_FALSE(brief.get("/late").exists());
}

TEST_CASE_METHOD(Clients, "a missing chroot is created, however it is spelled") {
  const std::string hosts = shared_zookeeper().address();
  const std::string chroot = fresh_chroot() + "/deep/er";
  StoreClient first = connect(hosts + chroot + "/");
  StoreClient second = connect(hosts + chroot);
  auto racing = second.start_open();
  first.open();
  racing.get();
  first.write({Op::create("/a", "x"), Op::create_sequential("/", "")});
  CHECK(second.get("/", Kind::Children).children == Paths{"0000000001", "a"});
  for (const std::string& address : {hosts, hosts + "/"}) {
    StoreClient root = connect(address);
    root.open();
    CHECK(root.get(chroot + "/a", Kind::Data, Watch::Yes).data == "x");
    first.write({Op::set("/a", "x", any_version)});
    CHECK(root.fired() == Paths{chroot + "/a"});
  }
}

TEST_CASE_METHOD(Clients, "a chroot that cannot be created is reported, and tried again") {
  StoreClient root = connect(shared_zookeeper().address());
  root.open();
  root.write({Op::create_ephemeral("/barren", "")});
  StoreClient client = connect(shared_zookeeper().address() + "/barren/kafka");
  auto opening = client.start_open();
  await_line("the chroot /barren/kafka is missing, and creating it failed (rejected");
  root.close();
  opening.get();
  CHECK(client.get("/").exists());
}

TEST_CASE_METHOD(Clients, "multis at the cap pass under the longest chroot") {
  std::string chroot = fresh_chroot() + "/";
  chroot.resize(max_chroot_bytes, 'c');
  StoreClient client = connect(shared_zookeeper().address() + chroot);
  client.open();
  const auto fill = [&](auto make) {
    std::vector<Op> ops;
    std::size_t bytes = 0;
    for (Op op = make(0); (bytes += op.bytes()) <= max_multi_bytes; op = make(ops.size())) {
      ops.push_back(op);
    }
    client.write(std::move(ops));
  };
  const auto path = [](std::size_t index) { return fmt::format("/{}", index); };
  fill([&](std::size_t index) { return Op::check_absent(path(index)); });
  fill([&](std::size_t index) { return Op::create(path(index)); });
  fill([&](std::size_t index) { return Op::set(path(index), "x", Version{0}); });
  fill([&](std::size_t) { return Op::create_sequential("/s", ""); });
  Op big = Op::create("/big");
  big.data.assign(max_multi_bytes - big.bytes(), 'x');
  std::vector<Pending<MultiResult>> writes;
  for (char last = 'a'; last < 'h'; ++last) {
    big.path.back() = last;
    writes.push_back(client.start_multi({big}));
  }
  for (auto& write : writes) {
    CHECK(write.get().status == Status::Ok);
  }
  CHECK(log.count(lost_line) == 0);
}

TEST_CASE_METHOD(Clients, "dead members of the host list are passed over") {
  StoreClient client =
      connect(fmt::format("{}, localhost:{},{}", loopback_address(free_port()),
                          shared_zookeeper().port(), loopback_address(free_port())));
  // The C client picks its first server at random.
  for (int round = 0; round < 4; ++round) {
    client.open();
    CHECK(client.get("/").exists());
  }
}

TEST_CASE_METHOD(Clients, "a server that accepts and says nothing is passed over") {
  const std::uint16_t port = free_port();
  const Descriptor silent = listen_on(port);
  // Two thirds of this timeout are beyond the test's patience.
  StoreClient client = connect(loopback_address(port) + "," + shared_zookeeper().address(), 600s);
  for (int round = 0; round < 6; ++round) {
    client.open();
    CHECK(client.get("/").exists());
  }
}

TEST_CASE_METHOD(Clients, "opening goes on after its thread has thrown") {
  struct ThrowingOnce {
    void operator()() const {
      if (!thrown->exchange(true)) {
        throw std::runtime_error("out of luck");
      }
    }
    std::shared_ptr<std::atomic<bool>> thrown = std::make_shared<std::atomic<bool>>(false);
  };
  // With a chroot to look for, the server is heard before the session counts as open.
  StoreClient client(
      *system,
      spawn_zookeeper_store(*system, {.address = shared_zookeeper().address() + fresh_chroot(),
                                      .logger = log.logger,
                                      .on_heard = ThrowingOnce()}));
  client.open();
  CHECK(client.get("/").exists());
  CHECK(log.count("out of luck") == 1);
}

TEST_CASE_METHOD(Clients, "opening keeps trying, warns once, and can be called off") {
  // No such interface exists, so this address fails to resolve without a name server's help.
  const bool resolvable = GENERATE(true, false);
  StoreClient client = connect(resolvable ? loopback_address(free_port()) : "[::1%nowhere0]:1", 2s);
  auto opening = client.start_open();
  auto write = client.start_multi({Op::create("/a")});
  const std::string_view warning = "Cannot open a session with ZooKeeper";
  const std::string_view cause = resolvable ? "Connection refused" : "getaddrinfo";
  await_line(warning);
  const std::size_t seen = log.count(cause);
  REQUIRE(eventually([&] { return log.count(cause) >= seen + 2; }));
  CHECK(log.count(warning) == 1);
  CHECK_FALSE(opening.ready());
  client.close();
  CHECK_THROWS_WITH(opening.get(), Catch::Contains("closed before it had opened"));
  CHECK(write.get().status == Status::SessionExpired);
}

TEST_CASE_METHOD(Clients, "each store's client logs to that store's logger") {
  Clients others;
  const std::string ours = loopback_address(free_port());
  const std::string theirs = loopback_address(free_port());
  StoreClient client = connect(ours);
  StoreClient other = others.connect(theirs);
  client.start_open();
  other.start_open();
  await_line("ZooKeeper client: Socket " + ours);
  others.await_line("ZooKeeper client: Socket " + theirs);
  CHECK(log.count(theirs) == 0);
  CHECK(others.log.count(ours) == 0);
}

TEST_CASE_METHOD(Clients, "a bad address fails the opening") {
  StoreClient client = connect("127.0.0.1:port");
  CHECK_THROWS_WITH(client.open(), Catch::Contains("needs a port"));
  CHECK(client.read({}).status == Status::SessionExpired);
}

TEST_CASE_METHOD(Clients, "a session outlasts a restart of its server") {
  ZooKeeperServer server;
  server.stop();
  StoreClient client = connect(server.address(), 60s);
  auto opening = client.start_open();
  server.start();
  const SessionId session = opening.get().session;
  client.write({Op::create_ephemeral("/e", "")});
  client.get("/w", Kind::Exists, Watch::Yes);

  server.stop();
  await_line(lost_line);
  auto write = client.start_multi({Op::create("/w")});
  server.start();
  CHECK(write.get().status == Status::Ok);
  CHECK(client.fired() == Paths{"/w"});
  CHECK(client.get("/e").stat.owner == session);
  CHECK(client.expired().empty());
}

// The long timeouts here are beyond the test's patience: nothing may wait for them.
TEST_CASE_METHOD(Clients, "a server that is frozen or down holds nothing up") {
  ZooKeeperServer server;
  StoreClient brief = connect(server.address(), 3s);
  StoreClient closing = connect(server.address(), 600s);
  StoreClient ending = connect(server.address(), 600s);
  StoreClient last = connect(server.address(), 600s);
  for (StoreClient* client : {&closing, &ending, &last}) {
    client->open();
  }
  const SessionId session = brief.open();
  server.freeze();

  auto write = closing.start_multi({Op::create("/a")});
  closing.close();
  CHECK(write.get().status == Status::SessionExpired);
  CHECK(closing.expired().empty());

  auto read = ending.start_read({{{Kind::Data, "/"}}});
  REQUIRE(eventually([&] { return !brief.expired().empty(); }));
  CHECK(brief.expired() == std::vector{session});
  ending.end_store();
  CHECK(read.get().status == Status::SessionExpired);

  server.stop();
  last.close();
  CHECK(last.expired().empty());
}
