// What the relay asks of the brokers, and where it finds them.
#include "messages/wire/schemas/addresses.hpp"
#include "messages/wire/schemas/node.hpp"
#include "tests/network/server_world.hpp"
#include "tests/support/eventually.hpp"

#include <catch2/catch.hpp>

namespace regent::test {
namespace {

struct RelayWorld : ServerWorld {
  [[nodiscard]] std::vector<Peer> clients_that_send(std::size_t count,
                                                    const wire::Bytes& request) const {
    std::vector<Peer> clients;
    while (clients.size() < count) {
      clients.emplace_back(connect()).send(request);
    }
    return clients;
  }

  /// Without the correlation id.
  [[nodiscard]] std::string relayed_metadata() const {
    const auto reply = clients_that_send(1, opaque_request(wire::ApiKey::Metadata))[0].receive();
    return reply ? reply->substr(4) : "closed";
  }
};

TEST_CASE_METHOD(RelayWorld, "all clients share a few connections to a broker") {
  start();
  const FakeBroker broker(1);
  set_brokers({broker.info()});
  std::vector<Peer> clients;
  for (int number = 0; number < 80; ++number) {
    clients.emplace_back(connect()).send(opaque_request(wire::ApiKey::Metadata, number));
  }
  for (int number = 0; number < 80; ++number) {
    CHECK(wire::decode_correlation(clients.at(number).receive().value())->value() == number);
  }
  // One is the probe's.
  CHECK(broker.open_connections() <= 5);
}

TEST_CASE_METHOD(RelayWorld, "requests that a broker holds leave connections for the others") {
  start();
  const FakeBroker broker(1, [](const Peer& peer, const wire::Bytes& request) {
    if (wire::decode_request_header(request)->key != wire::ApiKey::Produce) {
      peer.send(request.substr(4, 4) + "served");
    }
  });
  set_brokers({broker.info()});
  const auto held = clients_that_send(6, payload_of(wire::ProduceOpening{.acks = -1}, 9));
  REQUIRE(eventually([&] { return broker.requests().size() >= 2; }));
  CHECK(relayed_metadata() == "served");
  CHECK(broker.requests().size() == 3);
}

TEST_CASE_METHOD(RelayWorld, "nothing is relayed to a broker that has a Regent's address") {
  start();
  const BrokerInfo mistaken{.id = BrokerId(1),
                            .endpoints = {{"A", "localhost", server->endpoints()[0].port}}};
  set_brokers({mistaken});
  CHECK(relayed_metadata() == "closed");
  REQUIRE(warnings().size() == 1);
  CHECK_THAT(warnings()[0], Catch::Contains("Broker 1") && Catch::Contains("a Regent listens"));

  const FakeBroker sound(2);
  set_brokers({mistaken, sound.info()});
  CHECK(relayed_metadata() == "2");
  CHECK(warnings().size() == 1);
}

TEST_CASE_METHOD(RelayWorld,
                 "brokers are asked on another listener if the client's is out of reach") {
  const auto metadata_with = [](const std::string& host, std::int32_t port) {
    const wire::MetadataOpening opening{.brokers = {{BrokerId(1), host, port}}};
    return *wire::encode(opening, 0) + "topics";
  };
  start();
  const FakeBroker broker(1, [&](const Peer& peer, const wire::Bytes& request) {
    peer.send(request.substr(4, 4) + metadata_with("inside", 1));
  });
  const std::uint16_t closed_port = free_port();
  BrokerInfo info = broker.info("B");
  info.endpoints.push_back({"A", loopback, closed_port});
  set_brokers({info});
  CHECK(relayed_metadata() == metadata_with(loopback, closed_port));
}

} // namespace
} // namespace regent::test
