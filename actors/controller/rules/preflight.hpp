// Whether a cluster is one that this controller can serve. Each error names the cause and the
// remedy.
#pragma once

#include "actors/controller/setup.hpp"

namespace regent {

/// Its own id, endpoints and the names of its modules, whatever the cluster.
[[nodiscard]] Error check_self(const ControllerSetup& self);

/// What a broker's registration shows: its id, listener names, security protocols and addresses.
[[nodiscard]] Error check_registration(const ControllerSetup& self, const BrokerInfo& broker);

/// What a broker's config shows: an authorizer, a policy, a KRaft migration, too old a protocol.
[[nodiscard]] Error check_broker_config(BrokerId broker, const ConfigMap& config);

} // namespace regent
