// Kafka's brokers, an application's own, and those of them that are nodes with shards.
#pragma once

#include <regent/cluster.hpp>

#include <string_view>

namespace regent {

inline constexpr std::string_view node_scheme = "shards://";

[[nodiscard]] inline bool is_embedded(const BrokerInfo& broker) {
  return !broker.address.empty();
}

[[nodiscard]] inline bool hosts_shards(const BrokerInfo& broker) {
  return broker.address.starts_with(node_scheme);
}

} // namespace regent
