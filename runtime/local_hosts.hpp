#pragma once

#include <set>
#include <string>

namespace regent {

/// This host's name, in full and up to its first dot, and the addresses of its interfaces. It asks
/// no name server, so it cannot block.
[[nodiscard]] std::set<std::string> local_hosts();

} // namespace regent
