#include "messages/owned.hpp"
#include "messages/wire/control.hpp"
#include "messages/wire/schemas/configs.hpp"
#include "messages/wire/schemas/control.hpp"
#include "tests/network/peers.hpp"
#include "tests/network/world.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/movable_name.hpp"

#include <catch2/catch.hpp>

#include <future>

namespace regent::test {
namespace {

using Catch::Contains;

void acknowledge(const Peer& peer, const wire::Bytes& request) {
  peer.send(reply_to(request, wire::UpdateMetadataResponse{ErrorCode::StaleBrokerEpoch}));
}

Delivery metadata_delivery(Route route = {}) {
  return {UpdateMetadata{{BrokerId(900), ControllerEpoch(3), BrokerEpoch(4)},
                         std::make_shared<const UpdateMetadata::Partitions>(),
                         std::make_shared<const Membership>()},
          std::move(route)};
}

struct LinkWorld : NetworkWorld {
  Owned<BrokerLink> link_to(const BrokerInfo& broker, LinkOptions options = {}) {
    return Owned(network->links(std::move(options))(system, broker));
  }

  template <class Response, class Message>
  std::future<Result<Response>> begin(const Owned<BrokerLink>& link, const Message& message) {
    auto outcome = std::make_shared<std::promise<Result<Response>>>();
    system.spawn(
        [outcome, message](caf::event_based_actor* self, const BrokerLink& to) {
          compat::ask(
              self, patience, to, message,
              [outcome](const Response& response) { outcome->set_value(response); },
              [outcome, self](const caf::error& error) {
                outcome->set_value(
                    Error{ErrorCode::NetworkException, compat::describe(self->system(), error)});
              });
        },
        *link);
    return outcome->get_future();
  }

  Result<ControlResponse> deliver(const Owned<BrokerLink>& link, Route route = {}) {
    return begin<ControlResponse>(link, metadata_delivery(std::move(route))).get();
  }
};

TEST_CASE_METHOD(LinkWorld, "a link delivers on the route's listener, at the route's version") {
  const FakeBroker first(1, acknowledge);
  const FakeBroker named(1, acknowledge);
  BrokerInfo broker = first.info("A");
  broker.endpoints.push_back({"B", "localhost", named.info().endpoints[0].port});
  const auto link = link_to(broker);

  CHECK(deliver(link, {{2, 6}, "B"})->error == ErrorCode::StaleBrokerEpoch);
  CHECK(deliver(link, {{3, 9}, "B"}));
  REQUIRE(named.requests().size() == 2);
  CHECK(named.open_connections() == 1);
  CHECK(wire::decode_request_header(named.requests()[0])->version == 6);
  CHECK(wire::decode_request_header(named.requests()[1])->version == 8);
  CHECK(message_in<wire::UpdateMetadataRequest>(named.requests()[1]).addressing.broker_epoch ==
        BrokerEpoch(4));

  CHECK(deliver(link, {{3, 9}, "unknown"}));
  CHECK(first.requests().size() == 1);
}

TEST_CASE_METHOD(LinkWorld, "KAFKA-12193: a link resolves its broker's name at each connection") {
  const FakeBroker fake(1, acknowledge);
  BrokerInfo broker = fake.info();
  broker.endpoints.at(0).host = movable_name;
  move_name_to(loopback);
  const auto link = link_to(broker);
  CHECK(deliver(link));

  move_name_to(vacant_loopback);
  fake.hang_up();
  // The first may fail for the old connection's end alone.
  CHECK_FALSE(deliver(link));
  CHECK_FALSE(deliver(link));
  move_name_to(loopback);
  CHECK(deliver(link));
  CHECK(fake.requests().size() == 2);
}

TEST_CASE_METHOD(LinkWorld, "a link names the cause of a failure, and then recovers") {
  using Case = std::pair<std::string, FakeBroker::Script>;
  const auto [cause, fault] = GENERATE(
      Case{"no reply within", [](const Peer&, const wire::Bytes&) {}},
      Case{"closed the connection", [](const Peer& peer, const wire::Bytes&) { peer.hang_up(); }},
      Case{"correlation id", [](const Peer& peer, const wire::Bytes&) { peer.send("xxxxxxxx"); }},
      Case{"a frame claims", [](const Peer& peer, const wire::Bytes&) { peer.send_raw("HTTP"); }},
      Case{"malformed UpdateMetadata",
           [](const Peer& peer, const wire::Bytes& request) { peer.send(request.substr(4, 4)); }});
  std::atomic<bool> mended = false;
  const FakeBroker broker(1, [&, script = fault](const Peer& peer, const wire::Bytes& request) {
    mended ? acknowledge(peer, request) : script(peer, request);
  });
  const auto link = link_to(broker.info(), {.request_timeout = std::chrono::seconds(1)});

  CHECK_THAT(deliver(link).error().message, Contains(cause));
  mended = true;
  CHECK(eventually([&] { return static_cast<bool>(deliver(link)); }));
}

TEST_CASE_METHOD(LinkWorld, "a link answers when there is nobody to reach") {
  const BrokerInfo absent{.id = BrokerId(1), .endpoints = {{"A", loopback, free_port()}}};
  CHECK_THAT(deliver(link_to(absent)).error().message,
             Catch::StartsWith("UpdateMetadata: ") && Catch::EndsWith("refused"));
  CHECK_THAT(deliver(link_to({.id = BrokerId(1)})).error().message, Contains("no endpoint"));
}

TEST_CASE_METHOD(LinkWorld, "a connection that the broker closed while idle costs no request") {
  const FakeBroker broker(1, acknowledge);
  const auto link = link_to(broker.info());
  REQUIRE(deliver(link));
  broker.hang_up();
  REQUIRE(eventually([&] { return broker.open_connections() == 0; }));
  CHECK(deliver(link));
}

TEST_CASE_METHOD(LinkWorld, "a link asks for the broker's static config") {
  const FakeBroker broker(7, [](const Peer& peer, const wire::Bytes& request) {
    const wire::DescribeConfigsResponse::Config config{
        .key = "k",
        .value = "dynamic",
        .synonyms = {{"k", "filed", wire::ConfigSource::StaticBroker}}};
    peer.send(
        reply_to(request, wire::DescribeConfigsResponse{.resources = {{.configs = {config}}}}));
  });
  const auto link = link_to(broker.info());
  CHECK(begin<BrokerConfig>(link, DescribeBroker{"A"}).get()->config == ConfigMap{{"k", "filed"}});
  const auto asked = message_in<wire::DescribeConfigsRequest>(broker.requests().at(0));
  CHECK(asked.include_synonyms);
  CHECK(asked.resources.at(0).name == "7");
}

TEST_CASE_METHOD(LinkWorld, "a link and its network can end in either order") {
  FakeBroker broker(1);
  broker.freeze();
  auto link = link_to(broker.info(), {.request_timeout = 2 * patience});

  SECTION("the link first") {
    compat::post(*link, metadata_delivery());
    REQUIRE(eventually([&] { return broker.requests().size() == 1; }));
    link = {};
  }
  SECTION("the network first") {
    auto outcome = begin<ControlResponse>(link, metadata_delivery());
    REQUIRE(eventually([&] { return broker.requests().size() == 1; }));
    network.reset();
    CHECK_THAT(outcome.get().error().message, Contains("shut down"));
    CHECK_THAT(deliver(link).error().message, Contains("shut down"));
  }
  CHECK(eventually([&] { return broker.open_connections() == 0; }));
}

} // namespace
} // namespace regent::test
