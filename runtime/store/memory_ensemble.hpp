// A stand-in for a ZooKeeper ensemble, in memory.
#pragma once

#include "messages/store.hpp"
#include "runtime/store/node_tree.hpp"
#include "runtime/store/watch_table.hpp"

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace regent {

/// Thread-safe and deterministic. It has no clock: a session lasts until it is closed or expired.
///
/// Handlers and the observer run on the thread that made the change, once the change is whole and
/// before any other thread can see it. They may call the ensemble, but must not wait for a thread
/// that does.
class MemoryEnsemble {
public:
  using ExpiryHandler = std::function<void(store::SessionId)>;
  using Observer = std::function<void(store::SessionId, const store::Multi&)>;

  store::SessionId open_session(ExpiryHandler on_expiry = {});
  /// Drops the session's watches and ephemerals. A session that has ended is left alone.
  void close_session(store::SessionId session);
  /// The same, and tells its client.
  void expire_session(store::SessionId session);
  /// Those that are open, oldest first.
  [[nodiscard]] std::vector<store::SessionId> sessions() const;

  /// Reads set watches only if there is a handler, which the caller keeps alive.
  store::ReadResults read(store::SessionId session, const store::ReadBatch& batch,
                          const store::WatchHandlerPtr& handler = nullptr);
  store::MultiResult multi(store::SessionId session, const store::Multi& multi);

  /// As an outsider without a session, who can have no watch and no ephemeral.
  [[nodiscard]] store::Node read(const std::string& path,
                                 store::Read::Kind kind = store::Read::Kind::Data) const;
  store::MultiResult multi(const store::Multi& multi);

  /// Changes a znode's ACL, which binds sessions but no outsider, and goes with the znode. That
  /// fires no watch. Watches fire whatever the ACL, as the ZooKeeper store's do after its audit.
  /// Both return false if there is no such znode.
  bool deny(const std::string& path, store::Permission permission);
  bool allow_all(const std::string& path);

  /// Shows the observer each multi that lands, in order. An outsider's has session zero. The
  /// ephemerals of an ended session go without a multi.
  void observe(Observer observer);

  /// Keeps all other threads out for as long as the lock lives.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> hold() const;

private:
  struct Session {
    ExpiryHandler on_expiry;
    store::WatchTable watches{0};
    std::set<std::string> ephemerals;
  };
  struct Notice {
    store::WatchHandlerPtr handler;
    std::string path;
  };

  store::MultiResult apply(store::SessionId session, const store::Multi& multi);
  /// Brings the sessions' ephemerals and watches up to date. Returns the watches that fired.
  std::vector<Notice> record(const std::vector<store::NodeTree::Effect>& effects);

  mutable std::recursive_mutex mutex_;
  store::NodeTree tree_;
  std::map<store::SessionId, Session> sessions_;
  store::SessionId last_session_;
  Observer observer_;
};

using MemoryEnsemblePtr = std::shared_ptr<MemoryEnsemble>;

} // namespace regent
