#pragma once

#include <regent/control.hpp>

#include <vector>

namespace regent {

/// A few requests that leave a broker as all of `requests` would, with a few entries at most for
/// each partition: the members, then the deletions, then the latest states.
///
/// Every DeleteTopic entry survives, since the controller waits for its answer. A leader that has
/// since left stays among the members until the last request, or the broker would not step down
/// in its favour.
[[nodiscard]] std::vector<ControlRequest> compact(const std::vector<ControlRequest>& requests);

} // namespace regent
