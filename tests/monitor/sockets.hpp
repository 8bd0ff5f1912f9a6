// HTTP by hand, for what a client library would not do.
#pragma once

#include "tests/support/loopback.hpp"

#include <sys/socket.h>

#include <array>
#include <string>

namespace regent::test {

[[nodiscard]] inline Descriptor having_sent(std::uint16_t port, std::string_view bytes) {
  Descriptor socket = connect_to(port).value();
  send_all(socket, bytes);
  return socket;
}

/// Throws if the other end neither sends nor closes for a minute.
[[nodiscard]] inline std::string read_to_end(const Descriptor& socket) {
  const timeval limit{.tv_sec = 60};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  std::string bytes;
  std::array<char, 65'536> buffer{};
  while (true) {
    const auto got = ::recv(socket.get(), buffer.data(), buffer.size(), 0);
    if (got > 0) {
      bytes.append(buffer.data(), static_cast<std::size_t>(got));
    } else if (got == 0 || errno == ECONNRESET) {
      return bytes;
    } else if (errno != EINTR) {
      throw std::system_error(errno, std::generic_category(), "the connection was left open");
    }
  }
}

/// Returns once the response has begun to arrive, none of which has been read.
[[nodiscard]] inline Descriptor never_reading(std::uint16_t port, const std::string& path) {
  Descriptor socket = having_sent(port, "GET " + path + " HTTP/1.1\r\n\r\n");
  char first = 0;
  ::recv(socket.get(), &first, 1, MSG_PEEK);
  return socket;
}

} // namespace regent::test
