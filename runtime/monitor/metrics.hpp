#pragma once

#include "runtime/monitor/controller_stats.hpp"

#include <string>

namespace regent::monitor {

/// In Prometheus's text format. Kafka's metrics have the names that the JMX exporter's usual rules
/// for Kafka give them.
[[nodiscard]] std::string metrics_text(const ControllerStats& stats);

} // namespace regent::monitor
