#include "tests/support/loopback.hpp"

#include <fmt/format.h>

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <mutex>
#include <random>
#include <stdexcept>
#include <vector>

namespace regent::test {
namespace {

constexpr std::uint16_t lowest_port = 12'000;
constexpr std::uint16_t highest_port = 32'000;

sockaddr_in socket_address(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

Descriptor new_socket(int family) {
  return {::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot create a socket"};
}

template <class Address>
bool bind_to(const Descriptor& socket, const Address& address) {
  return ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

/// A name in the abstract socket namespace is a lock that ends with its process, however that ends.
std::optional<Descriptor> claim_port(std::uint16_t port) {
  sockaddr_un name{.sun_family = AF_UNIX};
  fmt::format_to(&name.sun_path[1], "regent-test-port-{}", port);
  auto claim = new_socket(AF_UNIX);
  if (bind_to(claim, name) && bind_to(new_socket(AF_INET), socket_address(port))) {
    return claim;
  }
  return std::nullopt;
}

} // namespace

std::uint16_t free_port() {
  static std::mutex mutex;
  static std::vector<Descriptor> claims;
  std::random_device random;
  std::uniform_int_distribution<std::uint16_t> ports(lowest_port, highest_port);
  for (int attempt = 0; attempt < 1000; ++attempt) {
    const auto port = ports(random);
    if (auto claim = claim_port(port)) {
      const std::scoped_lock lock(mutex);
      claims.push_back(std::move(*claim));
      return port;
    }
  }
  throw std::runtime_error("found no free port on the loopback interface");
}

std::string loopback_address(std::uint16_t port) {
  return fmt::format("{}:{}", loopback, port);
}

std::optional<Descriptor> connect_to(std::uint16_t port) {
  auto socket = new_socket(AF_INET);
  const auto address = socket_address(port);
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return std::nullopt;
  }
  return socket;
}

Descriptor listen_on(std::uint16_t port) {
  auto socket = new_socket(AF_INET);
  const int on = 1;
  ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (!bind_to(socket, socket_address(port)) || ::listen(socket.get(), SOMAXCONN) != 0) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot listen on " + loopback_address(port));
  }
  return socket;
}

bool send_all(const Descriptor& socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto sent = ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(sent));
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

} // namespace regent::test
