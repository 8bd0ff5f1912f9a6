#pragma once

#include "runtime/network/options.hpp"
#include "runtime/network/reactor.hpp"
#include "runtime/network/service.hpp"
#include "runtime/security/security.hpp"

#include <spdlog/logger.h>

#include <list>
#include <map>

namespace regent::network {

struct Port {
  Acceptor acceptor;
  security::DoorPtr door;
};

/// From any thread. Binds `endpoint`, and gives it the port that it got. The Error names it.
[[nodiscard]] Result<Port> open_port(Reactor& reactor, Endpoint& endpoint,
                                     const security::SecurityPtr& security);

/// One bound port and its connections, on the reactor's thread. It finds out who has connected,
/// reads requests, has them served in their order and enforces the limits. What a request means is
/// the Service's business.
class Listener {
public:
  /// Without a door, anybody is let in.
  Listener(Reactor& reactor, std::shared_ptr<spdlog::logger> log, std::string name,
           Acceptor acceptor, ConnectionLimits limits, security::DoorPtr door = nullptr);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  [[nodiscard]] const std::string& name() const { return name_; }

  /// `open` is called for each connection.
  void serve(std::function<Service()> open);
  /// One that awaits an answer gets that first, if it comes soon.
  void close_connections();
  [[nodiscard]] bool owes_last_answers() const;

private:
  class Connection;

  void accept();
  void admit(Stream stream);
  [[nodiscard]] bool make_room();
  [[nodiscard]] bool make_room_for_stranger();
  void shed_bytes();
  void warn(const std::string& line);

  Reactor* reactor_;
  std::shared_ptr<spdlog::logger> log_;
  std::string name_;
  Acceptor acceptor_;
  ConnectionLimits limits_;
  security::DoorPtr door_;
  Timer pause_;
  Timer warning_timer_;
  /// In the present period.
  std::size_t warnings_ = 0;
  std::function<Service()> open_;
  std::size_t bytes_held_ = 0;
  /// Those that have yet to show who they are, the oldest first.
  std::list<Connection*> strangers_;
  std::map<const Connection*, std::shared_ptr<Connection>> connections_;
};

} // namespace regent::network
