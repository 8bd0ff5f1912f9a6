// The JSON of /status and /why. It is all ASCII, whatever the names in it.
#pragma once

#include "runtime/metrics/controller_stats.hpp"

#include <regent/explain.hpp>

#include <string>

namespace regent::monitor {

/// What is known of the node even if its controller does not answer, and then the cluster or the
/// error.
[[nodiscard]] std::string status_document(BrokerId node, const ControllerStats& stats,
                                          const Result<ClusterState>& cluster);

[[nodiscard]] std::string why_document(const ExplainTopic& question, const Explanation& answer,
                                       const ControllerStats& stats);

[[nodiscard]] std::string error_document(const Error& error);

} // namespace regent::monitor
