// Asking a broker what its config file says.
#pragma once

#include "messages/wire/schemas/configs.hpp"

namespace regent::wire {

/// Brokers 3.0 to 3.9 all serve it.
inline constexpr Version broker_config_version = 4;

[[nodiscard]] DescribeConfigsRequest broker_config_request(BrokerId broker);

/// Each key as the file has it, else its default, whatever a dynamic setting has made of it. Keys
/// with neither are left out, and so are secrets, but for those whose mere presence matters.
[[nodiscard]] Result<ConfigMap> static_config(const DescribeConfigsResponse& response);

} // namespace regent::wire
