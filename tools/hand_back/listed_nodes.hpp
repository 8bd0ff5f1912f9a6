#pragma once

#include "runtime/security/security.hpp"

#include <regent/cluster.hpp>
#include <regent/error.hpp>

#include <chrono>
#include <vector>

namespace regent::tools {

/// For each broker, the nodes that it tells its clients of, which are those on which it would place
/// replicas. They are asked all at once, each on the listener that the security settings name, else
/// on its first plain-text one, else on its first. Blocks.
[[nodiscard]] std::vector<Result<BrokerList>>
ask_listed_nodes(const std::vector<BrokerInfo>& brokers, std::chrono::milliseconds patience,
                 const security::SecurityPtr& security);

} // namespace regent::tools
