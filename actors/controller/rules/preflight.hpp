// Whether a cluster is one that this controller can serve. Each error names the cause and the
// remedy.
#pragma once

#include "actors/controller/setup.hpp"

namespace regent {

/// Its own id, endpoints and the names of its modules, whatever the cluster.
[[nodiscard]] Error check_self(const ControllerSetup& self);

/// What a broker's registration shows: its id, listener names, security protocols and addresses.
[[nodiscard]] Error check_registration(const ControllerSetup& self, const BrokerInfo& broker);

/// The same for a controller that has begun to serve, which bears with a listener that it lacks: a
/// cluster gains one broker by broker.
[[nodiscard]] Error check_newcomer(const ControllerSetup& self, const BrokerInfo& broker);

/// What a broker's config shows: a plug-in, security that this controller lacks, a KRaft migration,
/// too old a protocol.
[[nodiscard]] Error check_broker_config(const ControllerSetup& self, const BrokerInfo& broker,
                                        const ConfigMap& config);

} // namespace regent
