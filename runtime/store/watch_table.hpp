// One session's watches: who waits on which path, and how much of the budget that takes.
#pragma once

#include "messages/store.hpp"

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace regent::store {

using WatchHandler = std::function<void(const std::string& path)>;
/// The pointer is the watcher's identity. A watcher that drops it hears no more.
using WatchHandlerPtr = std::shared_ptr<const WatchHandler>;

enum class Change : std::uint8_t { Created, Set, Removed, Children };

class WatchTable {
public:
  /// The chroot goes in front of every path that a client re-sends.
  explicit WatchTable(std::size_t chroot_bytes = 0) : chroot_bytes_(chroot_bytes) {}

  /// Whether the read is to set a watch. If so, its room is held until settle().
  [[nodiscard]] bool reserve(const Read& read);

  /// Ends a reservation with the read's outcome. Returns whether that left a watch, which takes its
  /// room even if `handler` is null.
  bool settle(const Read& read, const Node& outcome, const WatchHandlerPtr& handler);

  /// Ends the watches that the change fires, and returns their handlers, each once.
  [[nodiscard]] std::vector<WatchHandlerPtr> fire(std::string_view path, Change change);
  [[nodiscard]] bool empty() const { return bytes_ == 0; }

  /// The watches to check in this round: all that were asked for with Yes, and a slice of the rest.
  [[nodiscard]] std::vector<Read> to_audit(std::size_t round) const;
  /// Whether the watch still waits, although its znode is no longer as it was when it was set.
  [[nodiscard]] bool has_missed(const Read& watch, const Node& now) const;

private:
  struct Entry {
    std::vector<std::weak_ptr<const WatchHandler>> handlers;
    std::size_t reservations = 0;
    /// A watch takes room until it fires, even if all its handlers have gone.
    bool set = false;
    bool essential = false;
    /// Of the last change before it was set.
    Zxid seen;
  };
  using Entries = absl::flat_hash_map<std::string, Entry>;

  [[nodiscard]] Entries& entries_for(const Read& read);
  [[nodiscard]] std::size_t cost(const std::string& path) const;
  void fire(Entries& entries, std::string_view path, std::vector<WatchHandlerPtr>& fired);
  void drop_if_idle(Entries& entries, Entries::iterator entry);

  Entries on_data_;
  Entries on_children_;
  std::size_t chroot_bytes_;
  std::size_t bytes_ = 0;
};

} // namespace regent::store
