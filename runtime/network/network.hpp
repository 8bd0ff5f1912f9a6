// Kafka's protocol over TCP: the links to the brokers, and the server that brokers and clients
// call.
//
//   Network network(log);
//   Result<Server> server = network.listen({id, listeners});  // Before anything else is changed.
//   ... spawn the controller with network.links({id}) and server->endpoints(), and have its
//   ... callbacks call server->set_members() and server->set_active().
//   server->serve(system, controller);
//   ...
//   server->stop();                                           // Before the actor system ends.
#pragma once

#include "messages/protocols.hpp"
#include "runtime/network/options.hpp"

#include <spdlog/logger.h>

#include <memory>
#include <vector>

namespace regent {

namespace network {
class Reactor;
} // namespace network

/// A handle to bound listeners. Copies name the same server, and any thread may use them. The
/// server ends with stop(), with its last handle or with its Network; its methods do nothing after
/// that.
class Server {
public:
  /// The listeners as given, each with the port that it was bound to.
  [[nodiscard]] const std::vector<Endpoint>& endpoints() const;

  /// Begins to accept connections. Call it once, and end the server before `system`.
  void serve(caf::actor_system& system, CallHandler handler) const;

  /// The brokers to relay to. Does not block.
  void set_members(MembershipPtr members) const;

  /// Of the brokers' config, as far as it is known. Does not block.
  void set_broker_config(const ConfigMap& config) const;

  /// A server begins inactive. Becoming inactive again closes every connection, which makes brokers
  /// and clients look for the controller anew. Does not block.
  void set_active(bool active) const;

  /// When it returns, listeners and connections are closed and the actor system is free to end.
  void stop() const;

private:
  friend class Network;
  class State;

  explicit Server(std::shared_ptr<State> state);

  std::shared_ptr<State> state_;
};

/// Owns the one thread on which all sockets live. Links and servers may outlive it: their sockets
/// close with it, and a link then answers every request with an error.
class Network {
public:
  explicit Network(std::shared_ptr<spdlog::logger> log);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network();

  /// Makes links that reach a broker over TCP.
  [[nodiscard]] LinkFactory links(LinkOptions options = {}) const;

  /// Binds all the listeners, or none: the Error names the listener and the cause.
  [[nodiscard]] Result<Server> listen(ServerSetup setup) const;

private:
  std::shared_ptr<spdlog::logger> log_;
  std::shared_ptr<network::Reactor> reactor_;
};

} // namespace regent
