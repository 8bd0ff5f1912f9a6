// What an offline partition, a move or a deletion is waiting for, in words.
#pragma once

#include "actors/controller/context.hpp"

#include <regent/explain.hpp>

#include <vector>

namespace regent::rules {

using Waits = std::vector<Explanation::Wait>;

/// Empty for a partition that has a leader and is not moving.
[[nodiscard]] Waits partition_waits(const ControllerContext& context, PartitionKey key);

/// Empty unless the topic is being deleted. `announced_wave` is the last that the brokers have had.
[[nodiscard]] Waits deletion_waits(const ControllerContext& context, const Topic& topic,
                                   std::uint64_t announced_wave);

} // namespace regent::rules
