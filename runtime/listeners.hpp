// Kafka's listener lists, as in "INTERNAL://10.0.0.5:9092,EXTERNAL://[::1]:9093".
#pragma once

#include <regent/cluster.hpp>
#include <regent/error.hpp>

#include <optional>
#include <string_view>
#include <vector>

namespace regent {

/// An application's nodes find each other through the store, so any port will do for them.
enum class PortZero : std::uint8_t { Refused, MeansAnyFree };

/// Names come back in upper case, as Kafka has them, and IPv6 addresses without their brackets. An
/// empty host stands for every interface, and comes back as "0.0.0.0".
[[nodiscard]] Result<std::vector<Endpoint>> parse_listeners(std::string_view text,
                                                            PortZero zero = PortZero::Refused);

/// Both lists hold the same names in the same order.
struct Listeners {
  std::vector<Endpoint> bound;
  std::vector<Endpoint> advertised;
};

/// From the values of `listeners` and `advertised.listeners`. A listener that the second leaves out
/// is advertised as it is bound.
[[nodiscard]] Result<Listeners> resolve_listeners(std::string_view listeners,
                                                  std::optional<std::string_view> advertised,
                                                  PortZero zero = PortZero::Refused);

/// Gives each advertised port of 0 that of the bound listener of the same name.
[[nodiscard]] std::vector<Endpoint> with_bound_ports(std::vector<Endpoint> advertised,
                                                     const std::vector<Endpoint>& bound);

} // namespace regent
