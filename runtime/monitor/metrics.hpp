#pragma once

#include "runtime/monitor/recorder.hpp"

#include <string>

namespace regent::monitor {

/// In Prometheus's text format. Kafka's metrics have the names that the JMX exporter's usual rules
/// for Kafka give them.
[[nodiscard]] std::string metrics_text(const Recorder& recorder);

} // namespace regent::monitor
