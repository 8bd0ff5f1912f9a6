// ZooKeeper's tree of versioned nodes, changed by atomic multis.
#pragma once

#include "messages/store.hpp"
#include "runtime/store/watch_table.hpp"

#include <absl/container/btree_set.h>
#include <absl/container/node_hash_map.h>

#include <cstdint>
#include <list>
#include <string>
#include <string_view>
#include <vector>

namespace regent::store {

/// What a znode's ACL can deny to every session.
enum class Permission : std::uint8_t {
  /// Reading its data, listing it, and checking its version. Exists needs none.
  Read = 1,
  Write = 2,
  /// Creating and removing its children.
  Children = 4,
};

/// Takes valid paths only. No ACL binds session zero.
class NodeTree {
public:
  /// What one op did to one node: Created, Set or Removed.
  struct Effect {
    Change change;
    /// Lasts as long as the op and the outcome.
    std::string_view path;
    SessionId owner;
  };

  struct Outcome {
    MultiResult result;
    /// Empty unless the multi landed.
    std::vector<Effect> effects;
    std::list<std::string> sequential_paths;
  };

  [[nodiscard]] Node read(const Read& read, SessionId session = {}) const;
  [[nodiscard]] Outcome apply(SessionId session, const std::vector<Op>& ops);

  /// Both return false if there is no such znode.
  bool deny(std::string_view path, Permission permission);
  bool allow_all(std::string_view path);

private:
  struct Entry {
    Stat stat;
    std::string data;
    absl::btree_set<std::string> children;
    /// A set of Permission.
    unsigned denied = 0;

    [[nodiscard]] bool denies(Permission permission, SessionId session) const {
      return (denied & static_cast<unsigned>(permission)) != 0 && session != SessionId{};
    }
  };
  class Transaction;

  /// By whole path: a walk from the root would miss the cache at every level.
  using Entries = absl::node_hash_map<std::string, Entry>;

  Entries entries_{{"/", {}}};
  Zxid last_zxid_;

  [[nodiscard]] Entry* find(std::string_view path);
};

/// "/" for a node at the top.
[[nodiscard]] std::string_view parent_of(std::string_view path);

} // namespace regent::store
