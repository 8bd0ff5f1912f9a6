// The values of settings, read as Kafka reads them. White space around a value never counts.
#pragma once

#include <regent/cluster.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace regent::config {

[[nodiscard]] std::string_view trim(std::string_view text);

/// The value of `key`, trimmed. Empty where there is none.
[[nodiscard]] std::string_view value_of(const ConfigMap& config, std::string_view key);

/// "true" or "false", in any case.
[[nodiscard]] std::optional<bool> parse_bool(std::string_view text);
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view text);
/// Items between commas, each trimmed. A blank text has none.
[[nodiscard]] std::vector<std::string_view> parse_list(std::string_view text);

/// Listener names are the same in any case, and brokers spell them in capitals.
[[nodiscard]] std::string listener_name(std::string_view text);

/// The name that takes the fewest edits to reach from `text`. `names` is not empty.
[[nodiscard]] std::string_view nearest(std::string_view text,
                                       const std::vector<std::string_view>& names);

} // namespace regent::config
