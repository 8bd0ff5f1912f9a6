#pragma once

#include "actors/controller/commit.hpp"
#include "actors/controller/context.hpp"
#include "actors/controller/term/unclean.hpp"

#include <cstddef>
#include <limits>
#include <vector>

namespace regent {

/// The writes that make a decision durable.
struct WritePlan {
  /// It needs no write.
  static constexpr std::size_t unwritten = std::numeric_limits<std::size_t>::max();
  /// There was no room beside its topic's znode, so it must be decided again.
  static constexpr std::size_t deferred = unwritten - 1;

  /// Its topic's znode cannot grow that much. Changes that shrink it still go through.
  static constexpr std::size_t oversized = unwritten - 2;

  std::vector<WriteGroup> groups;
  /// For each change, the index of its group or one of the above.
  std::vector<std::size_t> group_of;
};

/// Changes to one topic's assignment share a group with its znode; any other has a group to itself.
/// The drafts have their final epochs, and are sorted by key.
[[nodiscard]] WritePlan plan_writes(const ControllerContext& context, const Decision& decision,
                                    const UncleanPermits& permits);

} // namespace regent
