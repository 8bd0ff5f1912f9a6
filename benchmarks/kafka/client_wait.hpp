#pragma once

#include "benchmarks/kafka/report.hpp"
#include "tests/support/recorded_cluster.hpp"

namespace regent::versus {

/// How long a producer waits while one of three real brokers does a controlled shutdown. The
/// controllers take turns on the same brokers.
void measure_client_wait(Report& report, int partitions, int runs,
                         const std::vector<test::ControllerKind>& controllers);

} // namespace regent::versus
