#pragma once

#include "messages/owned.hpp"
#include "messages/wire/schemas/cluster.hpp"
#include "tests/network/peers.hpp"
#include "tests/network/world.hpp"

#include <map>

namespace regent::test {

/// A server with the listeners A and B. Its controller answers AllocateProducerIds with the asking
/// broker's id, and holds any other call back until it has answered one of those.
struct ServerWorld : NetworkWorld {
  static constexpr BrokerId own_id{900};

  void start(ConnectionLimits limits = {}, RelayOptions relay = {}, CallLimits call_limits = {});
  void set_brokers(std::vector<BrokerInfo> brokers) const;

  [[nodiscard]] Peer connect(std::size_t listener = 0) const {
    return Peer(server->endpoints().at(listener).port);
  }
  [[nodiscard]] std::map<wire::ApiKey, wire::Versions> offered() const;

  template <class Response, class Message>
  [[nodiscard]] Response ask(const Message& message, wire::Version version) const {
    const Peer peer = connect();
    peer.send(payload_of(message, version));
    return peer.receive<Response>(version);
  }

  std::shared_ptr<std::atomic<int>> calls = std::make_shared<std::atomic<int>>(0);
  Owned<CallHandler> controller;
  std::optional<Server> server;
};

} // namespace regent::test
