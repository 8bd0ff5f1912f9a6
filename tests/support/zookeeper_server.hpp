#pragma once

#include "tests/support/process.hpp"

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace regent::test {

struct ZooKeeperOptions {
  /// Sessions expire on a tick, and last at least two. The longest is ten minutes, whatever this.
  std::chrono::milliseconds tick{100};
  bool fsync = false;
  /// More options for `java`.
  CommandLine jvm;
  /// For a member of an ensemble: each member's HOST:QUORUM_PORT:ELECTION_PORT, and which it is.
  std::vector<std::string> members;
  std::size_t place = 0;
  /// More lines for zoo.cfg.
  std::string config;
};

/// Debian's ZooKeeper server on a loopback port. Alone, it is serving once constructed; a member of
/// an ensemble has only been launched.
class ZooKeeperServer {
public:
  explicit ZooKeeperServer(ZooKeeperOptions options = {});

  [[nodiscard]] std::uint16_t port() const { return port_; }
  /// As in "127.0.0.1:2181".
  [[nodiscard]] std::string address() const { return loopback_address(port_); }

  /// Kills it. Its data stays, sessions included.
  void stop();
  /// On the same port and data. Returns once it serves.
  void start();
  void restart();
  /// As start(), but returns at once.
  void launch();
  /// As stop(), by SIGTERM.
  void terminate();
  [[nodiscard]] bool stopped() const { return !process_; }
  /// "standalone", "leader" or "follower"; empty while it does not serve. Throws if it has ended by
  /// itself.
  [[nodiscard]] std::string mode();
  /// Its connections stay open, and silent.
  void freeze();
  void resume();

  /// Its answer to a four-letter word such as "srvr", "cons" or "wchs"; empty if it gives none.
  [[nodiscard]] std::string ask(std::string_view word) const;

private:
  Process& process();

  CommandLine jvm_;
  std::string main_class_;
  TempDir folder_{"zookeeper"};
  std::uint16_t port_ = free_port();
  std::optional<Process> process_;
};

} // namespace regent::test
