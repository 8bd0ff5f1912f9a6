// What both stores refuse before they try it.
#pragma once

#include "messages/store.hpp"

#include <optional>
#include <string_view>

namespace regent::store {

/// What is wrong with a path, as in "ends in a slash". Absent if ZooKeeper takes it.
[[nodiscard]] std::optional<std::string_view> path_fault(std::string_view path);

/// TooLarge, Rejected for the first op with a bad path, or Ok.
[[nodiscard]] MultiResult check_multi(const Multi& multi);

} // namespace regent::store
