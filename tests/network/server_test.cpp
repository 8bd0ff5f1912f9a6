#include "messages/wire/schemas/brokers.hpp"
#include "messages/wire/schemas/configs.hpp"
#include "messages/wire/schemas/node.hpp"
#include "tests/network/server_world.hpp"
#include "tests/support/eventually.hpp"

#include <catch2/catch.hpp>

namespace regent::test {
namespace {

using Catch::Contains;
using namespace std::chrono_literals;
using wire::ApiKey;

constexpr RelayOptions quick_probes{.probe_interval = 20ms, .probe_timeout = 1s};

wire::Bytes held_call(int correlation = 0) {
  return payload_of(wire::ControlledShutdownRequest{}, 3, correlation);
}

/// Also lets the held calls go.
bool is_served(const Peer& peer) {
  peer.send(payload_of(wire::AllocateProducerIdsRequest{BrokerId(5)}, 0));
  return peer.receive<wire::AllocateProducerIdsResponse>(0).first == 5;
}

int next_correlation(const Peer& peer) {
  return wire::decode_correlation(peer.receive().value())->value();
}

/// The id of the broker that answers a relayed request, or "closed".
std::string answerer(const Peer& peer, ApiKey key = ApiKey::Metadata, wire::Version version = 0) {
  peer.send(opaque_request(key, 0, version));
  const auto reply = peer.receive();
  return reply ? reply->substr(4) : "closed";
}

TEST_CASE_METHOD(ServerWorld, "listeners are bound all or none") {
  start();
  const std::uint16_t taken = server->endpoints()[0].port;
  const std::uint16_t free = free_port();
  const auto second = network->listen({own_id, {{"A", loopback, free}, {"B", loopback, taken}}});
  CHECK_THAT(second.error().message,
             Contains("B://" + loopback_address(taken)) && Contains("already in use"));
  CHECK_FALSE(connect_to(free));
}

TEST_CASE_METHOD(ServerWorld, "a server ends with its connections, however it ends") {
  start();
  const std::uint16_t port = server->endpoints()[0].port;
  const Peer peer = connect();
  peer.send(held_call());
  REQUIRE(eventually([&] { return *calls == 1; }));

  SECTION("stopped") {
    server->stop();
  }
  SECTION("dropped") {
    server.reset();
  }
  SECTION("with its network") {
    network.reset();
    server->set_active(true);
  }
  CHECK_FALSE(connect_to(port));
  CHECK_FALSE(peer.receive());
}

TEST_CASE_METHOD(ServerWorld, "a deposed server closes its connections and takes new ones") {
  start();
  const Peer peer = connect();
  REQUIRE(is_served(peer));
  server->set_active(false);
  server->set_active(true);
  REQUIRE(is_served(peer));
  server->set_active(false);
  CHECK_FALSE(peer.receive());
  CHECK(is_served(connect()));
}

TEST_CASE_METHOD(ServerWorld, "a deposed server gives the answer in hand, and serves no more") {
  start();
  server->set_active(true);
  const Peer peer = connect();
  peer.send(held_call(1));
  peer.send(held_call(2));
  REQUIRE(eventually([&] { return *calls == 1; }));
  server->set_active(false);
  REQUIRE(is_served(connect()));
  CHECK(next_correlation(peer) == 1);
  CHECK_FALSE(peer.receive());
  CHECK(*calls == 2);
}

TEST_CASE_METHOD(ServerWorld, "a peer cannot fill the log") {
  start();
  for (int round = 0; round < 30; ++round) {
    CHECK(answerer(connect(), ApiKey::LeaderAndIsr) == "closed");
  }
  CHECK(warnings().size() == 20);
}

TEST_CASE_METHOD(ServerWorld, "a throttled plan that names the node sets no throttle") {
  start();
  const FakeBroker broker(1);
  set_brokers({broker.info()});
  const auto throttle = [](const std::string& topic, const std::string& replicas) {
    return wire::IncrementalAlterConfigsRequest::Resource{
        wire::ResourceType::Topic,
        topic,
        {{"follower.replication.throttled.replicas", 0, replicas}}};
  };
  const wire::IncrementalAlterConfigsRequest plan{
      {throttle("a", "0:2"), throttle("b", "0:900,1:3")}};
  const auto rows = ask<wire::IncrementalAlterConfigsResponse>(plan, 1).resources;
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].error == ErrorCode::InvalidReplicaAssignment);
  CHECK_THAT(rows[1].message.value_or(""), Contains("Node 900") && Contains("out of the plan"));
  CHECK(broker.requests().empty());
}

TEST_CASE_METHOD(ServerWorld, "a controller that has ended is not the controller") {
  start();
  controller = {};
  CHECK(eventually([&] {
    return ask<wire::AllocateProducerIdsResponse>(wire::AllocateProducerIdsRequest{}, 0).error ==
           ErrorCode::NotController;
  }));
}

TEST_CASE_METHOD(ServerWorld, "ApiVersions needs no broker") {
  start({}, {.probe_timeout = 2 * patience});
  FakeBroker mute(1);
  mute.freeze();
  if (GENERATE(false, true)) {
    set_brokers({mute.info()});
  }
  const auto table = offered();
  CHECK(table.at(ApiKey::AlterPartition) == wire::Versions{0, 3});
  CHECK(table.at(ApiKey::AllocateProducerIds) == wire::Versions{0, 0});
  CHECK(table.at(ApiKey::Metadata) == wire::Versions{0, 11});
}

TEST_CASE_METHOD(ServerWorld, "ApiVersions offers what all brokers share") {
  start();
  const FakeBroker newer(1, {}, 13);
  const FakeBroker older(2, {}, 9);
  set_brokers({newer.info(), older.info()});
  REQUIRE(eventually([&] { return offered().at(ApiKey::Metadata).max == 9; }));
  const auto table = offered();
  CHECK(table.at(ApiKey::CreateTopics).max == 7);
  CHECK(table.at(ApiKey::DescribeConfigs).max == 3);
  CHECK_FALSE(table.contains(ApiKey::FindCoordinator));
  CHECK_FALSE(table.contains(ApiKey::LeaderAndIsr));
  CHECK_FALSE(table.contains(ApiKey::Envelope));
  for (int connection = 0; connection < 4; ++connection) {
    CHECK(answerer(connect(), ApiKey::Metadata, 13) == "1");
  }

  set_brokers({newer.info()});
  CHECK(eventually([&] { return offered().at(ApiKey::Metadata).max == 13; }));
}

TEST_CASE_METHOD(ServerWorld, "ApiVersions that is too new is answered in version 0") {
  start();
  const Peer peer = connect();
  peer.send(opaque_request(ApiKey::ApiVersions, 0, 99));
  const auto response = peer.receive<wire::ApiVersionsResponse>(0);
  CHECK(response.error == ErrorCode::UnsupportedVersion);
  CHECK(response.ranges.at(0).max == 4);
  CHECK(is_served(peer));
}

TEST_CASE_METHOD(ServerWorld, "the node answers for itself") {
  start();
  const FakeBroker broker(1);
  set_brokers({broker.info()});
  const wire::UpdateFeaturesRequest update{.updates = {{.feature = "f"}}};
  CHECK(ask<wire::UpdateFeaturesResponse>(update, 1).error == ErrorCode::NotController);
  server->set_active(true);
  CHECK(ask<wire::UpdateFeaturesResponse>(update, 1).results.at(0).error ==
        ErrorCode::InvalidRequest);

  const wire::AlterUserScramCredentialsRequest scram{{{.user = "u"}}, {{.user = "u"}}};
  const auto refusals = ask<wire::AlterUserScramCredentialsResponse>(scram, 0).results;
  REQUIRE(refusals.size() == 1);
  CHECK(refusals[0].error == ErrorCode::UnsupportedSaslMechanism);

  CHECK(ask<wire::ListGroupsResponse>(wire::ListGroupsRequest{}, 5).groups.empty());
  CHECK(
      ask<wire::ListTransactionsResponse>(wire::ListTransactionsRequest{}, 1).transactions.empty());
  const auto log_dirs = ask<wire::DescribeLogDirsResponse>(wire::DescribeLogDirsRequest{}, 4);
  REQUIRE(log_dirs.directories.size() == 1);
  CHECK(log_dirs.directories[0].error == ErrorCode::None);
  CHECK(log_dirs.directories[0].topics.empty());
  const wire::AlterReplicaLogDirsRequest move{{{"/d", {{"a", {PartitionId(0)}}}}}};
  CHECK(ask<wire::AlterReplicaLogDirsResponse>(move, 2).topics.at(0).partitions.at(0).error ==
        ErrorCode::InvalidRequest);

  const wire::DescribeConfigsRequest describe{{{wire::ResourceType::BrokerLogger, "900", {}}}};
  CHECK(ask<wire::DescribeConfigsResponse>(describe, 3).resources.at(0).error == ErrorCode::None);
  const wire::AlterConfigsRequest alter{{{wire::ResourceType::Broker, "900", {}}}};
  CHECK(ask<wire::AlterConfigsResponse>(alter, 2).resources.at(0).error ==
        ErrorCode::InvalidRequest);
  const auto alter_throttle = [&](std::int8_t operation, std::optional<std::string> value) {
    const wire::IncrementalAlterConfigsRequest request{
        {{wire::ResourceType::Broker,
          "900",
          {{"leader.replication.throttled.rate", operation, std::move(value)}}}}};
    return ask<wire::IncrementalAlterConfigsResponse>(request, 1).resources.at(0).error;
  };
  CHECK(alter_throttle(0, "1000") == ErrorCode::InvalidRequest);
  CHECK(alter_throttle(1, std::nullopt) == ErrorCode::None);
  CHECK(broker.requests().empty());
}

TEST_CASE_METHOD(ServerWorld, "a request about the node and others is split and joined") {
  using enum wire::ResourceType;
  start();
  const FakeBroker broker(1, [](const Peer& peer, const wire::Bytes& request) {
    wire::DescribeConfigsResponse response;
    for (const auto& resource : message_in<wire::DescribeConfigsRequest>(request).resources) {
      response.resources.push_back(
          {.type = resource.type, .name = resource.name, .configs = {{.key = "k"}}});
    }
    peer.send(reply_to(request, response));
  });
  set_brokers({broker.info()});

  const wire::DescribeConfigsRequest mixed{
      {{Topic, "900", {}}, {Broker, "900", {}}, {Broker, "", {}}}};
  const auto rows = ask<wire::DescribeConfigsResponse>(mixed, 3).resources;
  REQUIRE(rows.size() == 3);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    CHECK(rows[index].type == mixed.resources[index].type);
    CHECK(rows[index].name == mixed.resources[index].name);
    CHECK(rows[index].configs.empty() == (index == 1));
  }
}

TEST_CASE_METHOD(ServerWorld, "requests are relayed unchanged, on their own listener") {
  start();
  const FakeBroker on_a(1);
  const FakeBroker on_b(2);
  set_brokers({on_a.info("A"), on_b.info("B")});
  CHECK(answerer(connect(0)) == "1");
  CHECK(answerer(connect(1)) == "2");
  CHECK(on_b.requests() == std::vector{opaque_request(ApiKey::Metadata)});

  set_brokers({});
  CHECK(answerer(connect()) == "closed");
}

TEST_CASE_METHOD(ServerWorld, "requests take effect, and are answered, in their order") {
  start();
  const FakeBroker broker(1, [](const Peer& peer, const wire::Bytes& request) {
    if (wire::decode_request_header(request)->key != ApiKey::Produce) {
      peer.send(request.substr(4, 4));
    }
  });
  set_brokers({broker.info()});

  const Peer peer = connect();
  peer.send(held_call(1));
  peer.send(
      payload_of(wire::ProduceOpening{.acks = 0}, GENERATE(as<wire::Version>{}, 2, 8, 11), 2));
  peer.send(opaque_request(ApiKey::Metadata, 3));
  peer.send(payload_of(wire::ListGroupsRequest{}, 0, 4));
  REQUIRE(eventually([&] { return *calls == 1; }));
  CHECK_FALSE(eventually([&] { return !broker.requests().empty(); }, 100ms));
  REQUIRE(is_served(connect()));
  CHECK(next_correlation(peer) == 1);
  CHECK(next_correlation(peer) == 3);
  CHECK(next_correlation(peer) == 4);
  CHECK(broker.requests().size() == 2);
}

TEST_CASE_METHOD(ServerWorld, "the relay gets round a broker that is dead or frozen") {
  start({}, quick_probes);
  std::optional<FakeBroker> failing(1);
  const FakeBroker sound(2);
  set_brokers({failing->info()});
  const Peer peer = connect();
  REQUIRE(answerer(peer) == "1");
  set_brokers({failing->info(), sound.info()});

  SECTION("dead") {
    failing.reset();
  }
  SECTION("frozen") {
    failing->freeze();
  }
  CHECK(answerer(peer) == "2");
  CHECK(answerer(connect()) == "2");
}

TEST_CASE_METHOD(ServerWorld,
                 "a request that changes something is neither sent twice nor overtaken") {
  start({}, quick_probes);
  FakeBroker failing(1);
  const FakeBroker sound(2);
  failing.freeze();
  set_brokers({failing.info()});
  const Peer peer = connect();
  peer.send(payload_of(wire::ProduceOpening{.acks = -1}, 9, 1));
  peer.send(payload_of(wire::ProduceOpening{.acks = -1}, 9, 2));
  REQUIRE(eventually([&] { return failing.requests().size() == 1; }));
  if (GENERATE(false, true)) {
    set_brokers({failing.info(), sound.info()});
  }
  CHECK_FALSE(peer.receive());
  CHECK(sound.requests().empty());
}

TEST_CASE_METHOD(ServerWorld, "a bad frame closes its own connection, with one warning") {
  start();
  const FakeBroker broker(1);
  set_brokers({broker.info()});
  REQUIRE(eventually([&] { return offered().at(ApiKey::Metadata).max == 12; }));
  const Peer bystander = connect();

  const auto framed = [](const wire::Bytes& payload) {
    return wire::encode_size_prefix(payload.size()) + payload;
  };
  const std::vector<std::pair<std::string, wire::Bytes>> cases{
      {"a frame claims", "GET / HTTP/1.1\r\n"},
      {"a frame claims -1", "\xff\xff\xff\xff"},
      {"malformed header", framed("")},
      {"malformed header", framed(opaque_request(ApiKey::Metadata, 0, -1))},
      {"malformed CreateTopics", framed(opaque_request(ApiKey::CreateTopics))},
      {"malformed Produce", framed(opaque_request(ApiKey::Produce, 0, 9))},
      {"v8 is not supported", framed(opaque_request(ApiKey::CreateTopics, 0, 8))},
      {"key 999", framed(opaque_request(ApiKey{999}))},
      {"LeaderAndIsr is for a broker", framed(opaque_request(ApiKey::LeaderAndIsr))},
      {"StopReplica is for a broker", framed(opaque_request(ApiKey::StopReplica))},
      {"UpdateMetadata is for a broker", framed(opaque_request(ApiKey::UpdateMetadata))},
      {"Envelope is for a broker", framed(opaque_request(ApiKey::Envelope))}};
  for (std::size_t index = 0; index < cases.size(); ++index) {
    const Peer peer = connect();
    // Nothing behind a bad frame may be acted on.
    peer.send_raw(cases[index].second + framed(opaque_request(ApiKey::Metadata)) +
                  framed(held_call()));
    CHECK_FALSE(peer.receive());
    REQUIRE(warnings().size() == index + 1);
    CHECK_THAT(warnings().back(), Contains(cases[index].first));
  }
  CHECK(is_served(bystander));
  CHECK(*calls == 1);
  CHECK(broker.requests().empty());
}

TEST_CASE_METHOD(ServerWorld, "no more is read from a connection that has enough in flight") {
  // A third request would pass the listener's bytes, and cost the connection.
  constexpr std::size_t padding = 1000;
  ConnectionLimits limits = GENERATE(ConnectionLimits{.requests_in_flight = 2},
                                     ConnectionLimits{.bytes_in_flight = 2 * padding});
  limits.bytes_held = 3 * padding;
  start(limits);
  const Peer peer = connect();
  for (int correlation = 0; correlation < 3; ++correlation) {
    peer.send(held_call(correlation) + wire::Bytes(padding, 0));
  }
  CHECK_FALSE(eventually([&] { return !warnings().empty(); }, 100ms));

  for (int correlation = 0; correlation < 3; ++correlation) {
    REQUIRE(eventually([&] { return *calls == (2 * correlation) + 1; }));
    REQUIRE(is_served(connect()));
    CHECK(next_correlation(peer) == correlation);
  }
}

TEST_CASE_METHOD(ServerWorld,
                 "at the limit an idle connection makes room and a busy one does not") {
  start({.connections = 1});
  const Peer idle = connect();
  const Peer busy = connect();
  CHECK_FALSE(idle.receive());
  busy.send(held_call(1));
  REQUIRE(eventually([&] { return *calls == 1; }));

  CHECK_FALSE(connect().receive());
  REQUIRE(is_served(connect(1)));
  CHECK(next_correlation(busy) == 1);
}

TEST_CASE_METHOD(ServerWorld, "an idle connection is closed and a waiting one is not") {
  start({.idle_timeout = 1s});
  const Peer waiting = connect();
  waiting.send(held_call(1));
  REQUIRE(eventually([&] { return *calls == 1; }));

  const Peer stalled = connect();
  stalled.send_raw(wire::encode_size_prefix(wire::max_frame_bytes));
  CHECK_FALSE(stalled.receive());
  REQUIRE(is_served(connect()));
  CHECK(next_correlation(waiting) == 1);
}

} // namespace
} // namespace regent::test
