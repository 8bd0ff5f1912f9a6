// Plans in the format of kafka-reassign-partitions.
#pragma once

#include <regent/upkeep.hpp>

namespace regent::tools {

/// Leaves out the partitions that are where the file wants them. The errors are those that the
/// controller would give.
[[nodiscard]] Result<MovePlan> parse_plan(std::string_view text, const ClusterState& cluster,
                                          const BrokerList& draining);
[[nodiscard]] Result<std::string> read_plan_file(const std::string& path);
[[nodiscard]] Error write_plan_file(const std::string& path, const MovePlan& plan);

} // namespace regent::tools
