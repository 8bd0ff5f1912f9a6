#pragma once

#include "tests/support/authority.hpp"
#include "tests/support/zookeeper_server.hpp"

namespace regent::test {

inline constexpr const char* zookeeper_password = "hush-zookeeper";

/// A server that knows the users kafka and stranger, and has a second port with mutual TLS. Those
/// who do not log in are served too, as far as the ACLs allow.
class SecuredZooKeeper : private TempDir {
public:
  explicit SecuredZooKeeper(const Authority& authority, ZooKeeperOptions options = {});

  [[nodiscard]] ZooKeeperServer& server() { return server_; }
  [[nodiscard]] std::string address() const { return server_.address(); }
  [[nodiscard]] std::string tls_address() const { return loopback_address(tls_port_); }

  /// A JAAS file with a Client entry, and then `more`.
  [[nodiscard]] std::string jaas_file(const std::string& user = "kafka",
                                      const std::string& password = zookeeper_password,
                                      const std::string& more = {});
  /// With which a client reaches the second port.
  [[nodiscard]] static ConfigMap over_tls(const Authority& authority, const IssuedKeys& keys);

private:
  [[nodiscard]] ZooKeeperOptions secured(const Authority& authority,
                                         ZooKeeperOptions options) const;

  int files_ = 0;
  std::uint16_t tls_port_ = free_port();
  ZooKeeperServer server_;
};

} // namespace regent::test
