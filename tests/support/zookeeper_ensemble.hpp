#pragma once

#include "tests/support/zookeeper_server.hpp"

#include <cstddef>
#include <deque>
#include <string>
#include <vector>

namespace regent::test {

/// Three ZooKeeper servers, numbered from 0, with all their ports on loopback. All are serving once
/// it is constructed.
class ZooKeeperEnsemble {
public:
  static constexpr std::size_t size = 3;

  explicit ZooKeeperEnsemble(ZooKeeperOptions options = {});

  /// Of all servers, as in zookeeper.connect.
  [[nodiscard]] std::string address() const;
  [[nodiscard]] ZooKeeperServer& server(std::size_t number) { return servers_.at(number); }

  /// Waits until one server leads, and all others that are not stopped follow it.
  [[nodiscard]] std::size_t leader();
  [[nodiscard]] static std::vector<std::size_t> all_but(std::size_t number);

  /// Resumes the frozen and starts the stopped. Returns once all serve.
  void heal();

private:
  std::deque<ZooKeeperServer> servers_;
};

} // namespace regent::test
