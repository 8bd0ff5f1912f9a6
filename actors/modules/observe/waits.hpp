// What an offline partition or a move is waiting for, in words.
#pragma once

#include "actors/controller/context.hpp"

#include <regent/explain.hpp>

#include <vector>

namespace regent::rules {

using Waits = std::vector<Explanation::Wait>;

/// Empty for a partition that has a leader and is not moving.
[[nodiscard]] Waits partition_waits(const ControllerContext& context, PartitionKey key);

} // namespace regent::rules
