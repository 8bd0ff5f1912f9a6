// The checks of preflight.hpp with all that they find, where those stop at the first.
#pragma once

#include "actors/controller/setup.hpp"

#include <string_view>
#include <vector>

namespace regent {

[[nodiscard]] std::vector<Error> registration_obstacles(const ControllerSetup& self,
                                                        const BrokerInfo& broker);

[[nodiscard]] std::vector<Error>
broker_obstacles(const ControllerSetup& self, const BrokerInfo& broker, const ConfigMap& config);

/// Those of them that no controller could get round. `holder` says whose config it is.
[[nodiscard]] std::vector<Error> config_obstacles(std::string_view holder, const ConfigMap& config,
                                                  const std::vector<Endpoint>& listeners = {});

} // namespace regent
