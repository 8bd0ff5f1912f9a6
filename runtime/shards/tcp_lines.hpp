// Lines over TCP. They use the reactor's streams, as every other connection of Regent's does.
//
// An address is shards://NAME@HOST:PORT, with a name drawn at each start. A caller says it first,
// so that a node which has got another's port, perhaps in another cluster, believes nothing meant
// for that. Where a node's first listener has TLS, so has this port, and both ends show
// certificates.
#pragma once

#include "runtime/network/reactor.hpp"
#include "runtime/security/security.hpp"
#include "runtime/shards/letter.hpp"

#include <spdlog/logger.h>

namespace regent::shard {

[[nodiscard]] Dialer tcp_dialer(std::shared_ptr<network::Reactor> reactor,
                                security::SecurityPtr security = nullptr);

/// The port on which a node takes letters. It closes with this object.
class Port {
public:
  Port(const std::shared_ptr<network::Reactor>& reactor, std::shared_ptr<spdlog::logger> log,
       network::Acceptor acceptor, security::DoorPtr door = nullptr);
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;
  ~Port();

  /// Begins to accept connections. `on_mail` is called on the reactor's thread.
  void serve(std::string address, std::function<void(Mail)> on_mail) const;

private:
  class Listener;
  network::Resident<Listener> listener_;
};

} // namespace regent::shard
