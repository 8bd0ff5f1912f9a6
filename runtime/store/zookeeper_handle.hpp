// The ZooKeeper C client, in the store's vocabulary.
#pragma once

#include "messages/store.hpp"
#include "runtime/security/security.hpp"
#include "runtime/store/watch_table.hpp"
#include "runtime/store/zookeeper_address.hpp"
#include "runtime/store/zookeeper_log.hpp"

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <variant>

namespace regent::store {

class ZooKeeperTunnel;

/// For one thread. It adds no chroot: paths are the server's, and must be valid.
class ZooKeeperHandle {
public:
  struct Connected {};
  struct Disconnected {};
  struct Expired {};
  struct Changed {
    std::string path;
    Change change;
  };
  /// Each request gets one, in the order of the requests. The status may be any but TooLarge.
  struct Answer {
    Node node;
    std::size_t failed_op = 0;
  };
  using Event = std::variant<Connected, Disconnected, Expired, Changed, Answer>;
  /// Called on any thread, one event at a time, until the handle is destroyed.
  using Listener = std::function<void(Event)>;

  /// Blocks while it looks names up. It then connects in the background, again and again.
  ZooKeeperHandle(const ZooKeeperAddress& address, std::chrono::milliseconds session_timeout,
                  const security::ZooKeeperAccess& access, std::shared_ptr<spdlog::logger> logger,
                  Listener listener);
  ZooKeeperHandle(const ZooKeeperHandle&) = delete;
  ZooKeeperHandle& operator=(const ZooKeeperHandle&) = delete;
  /// Closes the session if it is connected. A silent server holds that up for a few seconds.
  ~ZooKeeperHandle();

  /// False if no name could be resolved, or the process is out of descriptors.
  [[nodiscard]] bool started() const { return client_ != nullptr; }
  [[nodiscard]] std::string last_error() const;

  /// Once connected.
  [[nodiscard]] SessionId session() const;
  [[nodiscard]] std::chrono::milliseconds session_timeout() const;

  /// Blocks. Kafka leaves its root open, so anybody could have made /regent. Where this handle sets
  /// ACLs, InvalidConfig names a znode there that someone may write who may not write the brokers'.
  [[nodiscard]] Error check_own_znodes() const;

  /// Each returns false, and gets no answer, if the handle is of no more use.
  [[nodiscard]] bool sync();
  [[nodiscard]] bool read(const Read& read, const std::string& path, bool watch);
  [[nodiscard]] bool multi(const Multi& multi);

private:
  struct Client;
  class Acls;

  std::unique_ptr<Acls> acls_;
  /// Null where the C client needs none.
  std::unique_ptr<ZooKeeperTunnel> tunnel_;
  ClientLog log_;
  Listener listener_;
  std::unique_ptr<Client> client_;
};

} // namespace regent::store
