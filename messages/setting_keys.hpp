// The keys of settings.hpp one by one, for reading a broker's file and for comparing brokers.
#pragma once

#include <regent/cluster.hpp>

#include <optional>
#include <string_view>
#include <vector>

namespace regent {

/// All that a controller acts on. Any other key in a broker's file does not concern it.
[[nodiscard]] std::vector<std::string_view> controller_keys();

/// Those of them that are taken from the brokers unless they are given.
[[nodiscard]] std::vector<std::string_view> cluster_keys();

/// Whether two values of a key mean the same, as "TRUE" and "true" do.
[[nodiscard]] bool same_setting(std::string_view key, std::string_view one, std::string_view other);

/// The value that resolve_settings acts on. Absent where that is the default.
[[nodiscard]] std::optional<std::string_view>
value_in_force(std::string_view key, const ConfigMap& given, const std::vector<ConfigMap>& brokers);

} // namespace regent
