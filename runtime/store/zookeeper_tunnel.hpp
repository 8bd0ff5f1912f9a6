// TLS and SASL for a C client that has neither. It is given a loopback port for each server, and
// what it sends there goes on over a connection that has been secured and logged in.
#pragma once

#include "runtime/network/reactor.hpp"
#include "runtime/security/security.hpp"
#include "runtime/store/zookeeper_address.hpp"

namespace regent::store {

/// For one handle, with a thread of its own. It admits only a client that shows the password, or
/// later its session's, so no other process on the host gets Regent's identity.
class ZooKeeperTunnel {
public:
  ZooKeeperTunnel(const ZooKeeperAddress& address, security::Passport passport);
  ZooKeeperTunnel(const ZooKeeperTunnel&) = delete;
  ZooKeeperTunnel& operator=(const ZooKeeperTunnel&) = delete;
  ~ZooKeeperTunnel();

  /// In place of the servers. None if no port could be bound.
  [[nodiscard]] const ZooKeeperAddress& entrances() const { return entrances_; }
  /// Sixteen bytes.
  [[nodiscard]] const std::string& password() const;
  /// Why the last connection did not get through. Empty if it did.
  [[nodiscard]] std::string last_error() const;

private:
  struct Shared;
  class Entrance;
  class Passage;

  std::shared_ptr<Shared> shared_;
  ZooKeeperAddress entrances_;
  std::shared_ptr<network::Reactor> reactor_;
};

} // namespace regent::store
