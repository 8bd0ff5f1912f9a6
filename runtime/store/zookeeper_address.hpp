#pragma once

#include <regent/error.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace regent {

struct ZooKeeperAddress {
  struct Server {
    /// An IPv6 address is without its brackets.
    std::string host;
    std::uint16_t port = 2181;

    friend bool operator==(const Server&, const Server&) = default;
  };

  std::vector<Server> servers;
  /// Empty for the root. Otherwise it starts with a slash, and does not end in one.
  std::string chroot;
};

/// Takes HOST[:PORT][,HOST[:PORT]]...[/CHROOT], as Kafka does. It looks no name up.
[[nodiscard]] Result<ZooKeeperAddress> parse_zookeeper_address(std::string_view text);

/// The servers, in the form that parse_zookeeper_address takes.
[[nodiscard]] std::string server_list(const ZooKeeperAddress& address);

} // namespace regent
