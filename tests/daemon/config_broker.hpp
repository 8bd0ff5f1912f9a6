#pragma once

#include "tests/support/loopback.hpp"

#include <regent/cluster.hpp>

#include <thread>

namespace regent::test {

/// Of a broker, just the answer to DescribeConfigs. It hangs up on any other request.
class ConfigBroker {
public:
  explicit ConfigBroker(ConfigMap config);
  ConfigBroker(const ConfigBroker&) = delete;
  ConfigBroker& operator=(const ConfigBroker&) = delete;
  ~ConfigBroker();

  [[nodiscard]] std::string endpoint() const { return "PLAINTEXT://" + loopback_address(port_); }

private:
  void answer(const Descriptor& connection) const;

  ConfigMap config_;
  std::uint16_t port_ = free_port();
  Descriptor listener_ = listen_on(port_);
  std::jthread thread_;
};

} // namespace regent::test
