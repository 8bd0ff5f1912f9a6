// The kit's own parts, with no controller: the store and links as an actor alone sees them.
#include "testkit/seams.hpp"

#include <catch2/catch.hpp>
#include <regent/testkit/alone.hpp>
#include <regent/testkit/catch2.hpp>

namespace regent::testkit {
namespace {

using namespace std::chrono_literals;
using store::Op;
using store::Status;

struct StoreAlone {
  static constexpr Node node{50};

  StoreAlone() {
    World& world = world_of(cluster);
    cluster.run_on(node,
                   [&](auto&) { client = spawn_store_seam(world, world.machine(node).life); });
    cluster.ask<store::SessionOpened>(client, store::OpenSession{});
  }

  Pending<store::MultiResult> commit(Op op) {
    return cluster.ask<store::MultiResult>(client, store::Multi{{std::move(op)}});
  }

  Cluster cluster{{.brokers = 0, .controllers = 0}};
  StoreActor client;
};

TEST_CASE_METHOD(StoreAlone, "a lost commit and a lost reply look alike to the sender") {
  cluster.drop(Match<Commit>());
  CHECK(commit(Op::create("/a"))->status == Status::ReplyLost);
  CHECK_FALSE(cluster.read("/a"));
  cluster.drop(Match<CommitResult>());
  CHECK(commit(Op::create("/a", "x"))->status == Status::ReplyLost);
  CHECK(cluster.read("/a") == "x");
}

TEST_CASE_METHOD(StoreAlone, "a rejected commit does not land") {
  cluster.reject(Match<Commit>().containing("/b"));
  CHECK(commit(Op::create("/a"))->status == Status::Ok);
  CHECK(commit(Op::create("/b"))->status == Status::Rejected);
  CHECK(commit(Op::create("/b"))->status == Status::Ok);
}

TEST_CASE_METHOD(StoreAlone, "a held commit keeps those behind it back") {
  cluster.hold(Match<Commit>().containing("/a"));
  commit(Op::create("/a"));
  const auto second = commit(Op::create("/b"));
  CHECK_FALSE(second.ready());
  CHECK(cluster.held().size() == 1);
  cluster.release();
  CHECK(second->status == Status::Ok);
}

TEST_CASE_METHOD(StoreAlone, "a crash after the Nth commit lets no more land") {
  cluster.crash_after(node, Match<Commit>(), 2);
  commit(Op::create("/a"));
  CHECK(commit(Op::create("/b"))->status != Status::Ok);
  CHECK(commit(Op::create("/c")).error());
  CHECK(cluster.children("/") == std::vector<std::string>{"a", "b"});
}

TEST_CASE_METHOD(StoreAlone, "a silent node's session lasts for the timeout and no longer") {
  commit(Op::create_ephemeral("/mine", ""));
  SECTION("frozen") {
    cluster.freeze(node);
  }
  SECTION("cut off") {
    cluster.cut_off(node);
  }
  SECTION("crashed") {
    cluster.crash(node, Cluster::Session::TimesOut);
  }
  cluster.advance(17'999ms);
  CHECK(cluster.read("/mine"));
  cluster.advance(1ms);
  CHECK_FALSE(cluster.read("/mine"));
}

TEST_CASE_METHOD(StoreAlone, "a client that is cut off gives its session up by itself") {
  cluster.cut_off(node);
  const auto result = commit(Op::create("/a"));
  CHECK_FALSE(result.ready());
  cluster.advance(18s);
  CHECK(result->status == Status::SessionExpired);
  const auto reopened = cluster.ask<store::SessionOpened>(client, store::OpenSession{});
  CHECK_FALSE(reopened.ready());
  cluster.reconnect(node);
  CHECK(commit(Op::create("/a"))->status == Status::Ok);
}

TEST_CASE_METHOD(StoreAlone, "lag delays each way") {
  cluster.lag(node, 100ms);
  const auto result = commit(Op::create("/a"));
  cluster.advance(199ms);
  CHECK(cluster.read("/a"));
  CHECK_FALSE(result.ready());
  cluster.advance(1ms);
  CHECK(result.ready());
}

struct ChannelsAlone {
  void announce(int epoch) {
    const UpdateMetadata request{{BrokerId(100), ControllerEpoch(epoch)},
                                 std::make_shared<const UpdateMetadata::Partitions>(),
                                 std::make_shared<const Membership>()};
    probe.send(1, request);
    probe.send(2, request);
  }

  Cluster cluster{{.brokers = 2, .controllers = 0}};
  Probe probe{cluster, 100};
};

TEST_CASE_METHOD(ChannelsAlone, "a request whose reply is dropped comes twice") {
  cluster.drop(Match<ControlResponse>().from(1));
  announce(1);
  cluster.advance(5s);
  CHECK(cluster.received(Match<UpdateMetadata>().to(1)).size() == 2);
  CHECK(cluster.received(Match<UpdateMetadata>().to(2)).size() == 1);
}

TEST_CASE_METHOD(ChannelsAlone, "held messages arrive in the order released") {
  cluster.hold(Match<UpdateMetadata>());
  announce(1);
  cluster.release_one(Match<UpdateMetadata>().to(2));
  CHECK(cluster.broker(2).controller_epoch == ControllerEpoch(1));
  CHECK(cluster.broker(1).controller_epoch == ControllerEpoch(0));
  CHECK_THROWS_WITH(cluster.release_one(Match<StopReplica>()), Catch::Contains("100 -> 1 Update"));
}

TEST_CASE_METHOD(ChannelsAlone, "a frozen node's actors wait, and a paused cluster steps") {
  cluster.freeze(100);
  announce(1);
  REQUIRE_NOT_SENT(cluster, Match<UpdateMetadata>());
  cluster.pause();
  cluster.thaw(100);
  REQUIRE_NOT_SENT(cluster, Match<UpdateMetadata>());
  REQUIRE_SENT(cluster, Match<UpdateMetadata>().to(1));
  CHECK(cluster.step());
}

TEST_CASE_METHOD(ChannelsAlone, "a failed expectation prints what was really sent") {
  announce(1);
  announce(2);
  const auto really_sent = Catch::Contains("100 -> 2 UpdateMetadata controller epoch 1");
  CHECK_THROWS_WITH(cluster.expect(Match<LeaderAndIsr>().to(2)),
                    Catch::StartsWith("expected LeaderAndIsr to 2") && really_sent);
  CHECK_THROWS_WITH(cluster.forbid(Match<UpdateMetadata>().to(2)), really_sent);
  REQUIRE_SENT(cluster, Match<UpdateMetadata>().to(2).containing("epoch 2"));
  CHECK_THROWS_WITH(cluster.expect(Match<UpdateMetadata>().to(2).containing("epoch 1")),
                    Catch::Contains("after the last message expected"));
}

TEST_CASE("the kit names what is wrong with an impossible request") {
  Cluster cluster({.brokers = 1, .controllers = 0});
  CHECK_THROWS_WITH(cluster.crash(9), "there is no node 9");
  CHECK_THROWS_WITH(cluster.add_broker(1), "there is a node 1 already");
  CHECK_THROWS_WITH(cluster.restart(1), Catch::Contains("is running"));
  CHECK_THROWS_WITH(cluster.leader("orders", 0), "the store has no topic orders");
  CHECK_THROWS_WITH(cluster.write("no/slash"), Catch::Contains("no/slash"));
  CHECK_THROWS_WITH(cluster.describe(), "there is no controller to call");
  CHECK_THROWS_WITH(cluster.add_controller(100, {.settings = {{"num.partition", "1"}}}),
                    Catch::Contains("num.partitions"));
}

TEST_CASE("a restarted model broker registers once its old session has gone") {
  Cluster cluster({.brokers = 1, .controllers = 0});
  const BrokerEpoch first = cluster.broker(1).epoch;
  cluster.crash(1, Cluster::Session::TimesOut);
  cluster.restart(1);
  CHECK(cluster.broker(1).epoch == unknown_broker_epoch);
  cluster.advance(18s);
  CHECK(cluster.broker(1).epoch > first);
}

} // namespace
} // namespace regent::testkit
