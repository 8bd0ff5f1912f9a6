// Control requests to a broker that Regent hosts. Kafka's own leave out addresses, broker epochs
// and parts of each partition's state, and a user's actor is to be told the same in any process.
#pragma once

#include "messages/wire/schemas/regent.hpp"

namespace regent::wire {

/// Only a host registers an address, and over TCP it always does.
[[nodiscard]] inline bool is_hosted(const BrokerInfo& broker) {
  return !broker.address.empty();
}

[[nodiscard]] HostedControlRequest to_hosted(const ControlRequest& request);
[[nodiscard]] Result<ControlRequest> from_hosted(const HostedControlRequest& message);

[[nodiscard]] HostedControlResponse to_hosted(const ControlResponse& response);
[[nodiscard]] ControlResponse from_hosted(const HostedControlResponse& message);

} // namespace regent::wire
