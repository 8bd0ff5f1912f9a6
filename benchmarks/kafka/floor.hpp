#pragma once

#include "benchmarks/kafka/layout.hpp"

#include <functional>

namespace regent::versus {

/// Times the least that each operation asks of ZooKeeper, batched and with no controller. It works
/// below `root`, which must not exist, and leaves nothing behind. The reads for the failovers take
/// as long as all the rest, and can be left out.
void measure_floor(const std::string& server, const std::string& root, const Layout& layout,
                   bool with_failovers,
                   const std::function<void(const char* figure, double seconds)>& record);

} // namespace regent::versus
