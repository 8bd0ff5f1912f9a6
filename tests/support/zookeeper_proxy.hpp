#pragma once

#include "tests/support/loopback.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

namespace regent::test {

/// Stands between clients and a test's ZooKeeper server, and does to their connections what a
/// network can. Give each client whose faults you want apart a proxy of its own.
class ZooKeeperProxy {
public:
  explicit ZooKeeperProxy(std::uint16_t server_port);
  ZooKeeperProxy(const ZooKeeperProxy&) = delete;
  ZooKeeperProxy& operator=(const ZooKeeperProxy&) = delete;
  ~ZooKeeperProxy();

  [[nodiscard]] std::string address() const { return loopback_address(port_); }

  /// Ends the connections there are. Clients can connect again at once.
  void cut();
  /// The same, and ends each new one at once, until unblock().
  void block();
  void unblock();

  /// The next multi never reaches the server: its connection ends instead.
  void lose_next_multi();
  /// The server carries the next multi out, and the connection ends instead of the reply.
  void lose_next_multi_reply();
  /// From now on, each connection ends once it has carried this many replies.
  void cut_after_replies(std::optional<std::size_t> replies);

  /// Lets `passing` more multis that contain `text` through. Any later one waits, with all that is
  /// behind it, until this is called again or release() is. It is lost if its connection ends.
  void hold_multis(std::string text, std::size_t passing);
  void release();
  /// Whether a multi has been made to wait since the last hold_multis().
  [[nodiscard]] bool has_held() const;

  /// Ends the session of each connected client, behind its back: it finds its session expired when
  /// it reconnects. Returns how many there were, once the server has dropped their ephemerals.
  std::size_t expire_sessions();

  /// How many clients are connected, in a session, at present.
  [[nodiscard]] std::size_t sessions() const;
  /// How many connections the faults above have ended.
  [[nodiscard]] std::size_t cuts() const;

private:
  struct Link {
    Descriptor client;
    Descriptor server;
    /// What has arrived of each side's next frame.
    std::string from_client;
    std::string from_server;
    /// Each side's first frame is its handshake.
    std::size_t requests = 0;
    std::size_t replies = 0;
    /// The id of the request whose reply is to be lost.
    std::optional<std::int32_t> doomed;
  };
  enum class Fault : std::uint8_t { None, LoseMulti, LoseReply };
  struct Hold {
    std::string text;
    std::size_t passing = 0;
    bool reached = false;
  };

  void run();
  void accept_client();
  /// False once the link is to end.
  bool pass_requests(Link& link);
  bool pass_replies(Link& link);
  /// Counts a multi that it lets pass.
  bool must_wait(const std::string& multi);

  std::uint16_t server_port_;
  std::uint16_t port_ = free_port();
  Descriptor listener_ = listen_on(port_);

  mutable std::mutex mutex_;
  std::list<Link> links_;
  bool blocked_ = false;
  Fault fault_ = Fault::None;
  std::optional<std::size_t> reply_limit_;
  std::optional<Hold> hold_;
  std::size_t cuts_ = 0;

  std::atomic<bool> stopping_{false};
  std::thread thread_;
};

} // namespace regent::test
