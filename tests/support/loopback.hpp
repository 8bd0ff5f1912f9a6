// Ports and plain sockets on 127.0.0.1.
#pragma once

#include "tests/support/descriptor.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace regent::test {

inline constexpr const char* loopback = "127.0.0.1";

/// A port that nothing listens on, and that stays this program's to the end: other test programs
/// are not given it, and it lies below those that outgoing connections get. So a server can be
/// restarted on it.
[[nodiscard]] std::uint16_t free_port();

/// As in "127.0.0.1:9092".
[[nodiscard]] std::string loopback_address(std::uint16_t port);

/// Absent if nothing listens there.
[[nodiscard]] std::optional<Descriptor> connect_to(std::uint16_t port);
[[nodiscard]] Descriptor listen_on(std::uint16_t port);

/// False if the other end has gone.
bool send_all(const Descriptor& socket, std::string_view bytes);

} // namespace regent::test
