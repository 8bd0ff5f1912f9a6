// What the docs' programs need of this header. Whoever runs them starts the server.
#pragma once

#include "tests/support/eventually.hpp"

#include <cstdlib>
#include <string>

namespace regent::test {

inline constexpr const char* loopback = "127.0.0.1";

class ZooKeeperServer {
public:
  [[nodiscard]] std::string address() const { return address_; }

private:
  std::string address_ = std::getenv("REGENT_TEST_ZOOKEEPER");
};

} // namespace regent::test
