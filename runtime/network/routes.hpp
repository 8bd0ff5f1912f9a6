// What Regent's node does with each request: answer it, have the controller answer it, relay it or
// refuse it.
#pragma once

#include "messages/calls.hpp"
#include "runtime/network/admission.hpp"
#include "runtime/network/relay.hpp"

namespace regent::network {

/// What all connections share.
struct Node {
  BrokerId id;
  bool active = false;
  /// Never null. Replies that outlast the server share it.
  std::shared_ptr<Admission> admission;
  const Directory* directory = nullptr;
  Relay* relay = nullptr;
  /// Asks the controller. The reply comes on any thread.
  std::function<void(Call, std::function<void(const Reply&)>)> call;
  std::shared_ptr<spdlog::logger> log;
  /// As in ServerSetup. Where it is set, so are the rights.
  std::string guarded_relay;
  security::RightsPtr rights;
  /// The brokers' auto.create.topics.enable.
  bool brokers_create_topics = true;
};

/// Serves one connection to `listener`. The reactor and the node outlive it.
[[nodiscard]] Service open_session(Reactor& reactor, const Node& node, const std::string& listener);

} // namespace regent::network
