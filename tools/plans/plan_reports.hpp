// A plan and its progress, for people and as lines of JSON.
#pragma once

#include <regent/upkeep.hpp>

namespace regent::tools {

[[nodiscard]] std::string plan_text(const MovePlan& plan, const ClusterState& cluster);
[[nodiscard]] std::string plan_json(const MovePlan& plan, const ClusterState& cluster);
[[nodiscard]] std::string progress_text(const UpkeepState& state);
[[nodiscard]] std::string progress_json(const UpkeepState& state);
[[nodiscard]] std::string error_json(const Error& error);

} // namespace regent::tools
