// The listeners on which a controller in another process reaches a broker's host.
#pragma once

#include "messages/protocols.hpp"
#include "runtime/network/reactor.hpp"
#include "runtime/security/security.hpp"

#include <spdlog/logger.h>

#include <memory>
#include <vector>

namespace regent::embed {

/// The listeners close with this object.
class BrokerServer {
public:
  /// Binds all the listeners, or none.
  [[nodiscard]] static Result<std::shared_ptr<BrokerServer>>
  listen(const std::shared_ptr<network::Reactor>& reactor,
         const std::shared_ptr<spdlog::logger>& log, std::vector<Endpoint> listeners,
         const security::SecurityPtr& security);

  struct Ports;
  BrokerServer(std::shared_ptr<network::Reactor> reactor, std::shared_ptr<Ports> ports,
               std::vector<Endpoint> endpoints);
  BrokerServer(const BrokerServer&) = delete;
  BrokerServer& operator=(const BrokerServer&) = delete;
  ~BrokerServer();

  /// The listeners as given, each with the port that it was bound to.
  [[nodiscard]] const std::vector<Endpoint>& endpoints() const { return endpoints_; }

  /// Begins to accept connections. Call it once.
  void serve(caf::actor_system& system, BrokerLink host) const;

private:
  network::Resident<Ports> ports_;
  std::vector<Endpoint> endpoints_;
};

} // namespace regent::embed
