// What a znode's counts of children say, without a listing of them.
#pragma once

#include "messages/store.hpp"

namespace regent {

/// Tells by a znode's counts of children whether only this controller has changed them since they
/// were listed. That spares listing them after each of its own changes.
class ListedChildren {
public:
  void listed(const store::Node& parent) {
    born_ = parent.stat.created;
    counts_ = parent.stat.children;
  }
  void forget() { born_ = {}; }
  void note_created(std::size_t children) {
    counts_.created += static_cast<std::uint32_t>(children);
  }
  void note_removed(std::size_t children) {
    counts_.removed += static_cast<std::uint32_t>(children);
  }

  [[nodiscard]] bool explains(const store::Node& parent) const {
    return parent.exists() && parent.stat.created == born_ && parent.stat.children == counts_;
  }

private:
  store::Zxid born_;
  store::ChildCounts counts_;
};

/// While this stays the same no child of the znode has gone, so none has been made again either.
struct RemovalStamp {
  store::Zxid parent;
  std::uint32_t removals = 0;

  [[nodiscard]] static RemovalStamp of(const store::Node& node) {
    return {node.stat.created, node.stat.children.removed};
  }
  friend bool operator==(RemovalStamp, RemovalStamp) = default;
};

} // namespace regent
