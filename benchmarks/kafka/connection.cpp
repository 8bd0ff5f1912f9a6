#include "benchmarks/kafka/connection.hpp"

#include "tests/support/loopback.hpp"

#include <sys/socket.h>

namespace regent::versus {
namespace {

/// Most responses fit, and so take one system call.
constexpr std::size_t first_buffer_bytes = 4096;

} // namespace

wire::Bytes frame_of(const wire::Api& api, wire::Bytes body) {
  const wire::RequestHeader header{api.key, api.versions.max, {}, "regent-benchmarks"};
  const wire::Bytes payload = wire::request_payload(api, header, {std::move(body)}).joined();
  return wire::encode_size_prefix(payload.size()) + payload;
}

Connection::Connection(std::uint16_t port) : buffer_(first_buffer_bytes, '\0') {
  auto socket = test::connect_to(port);
  if (!socket) {
    throw std::runtime_error("nothing listens at " + test::loopback_address(port));
  }
  socket_ = *std::move(socket);
}

void Connection::send(std::string_view frame) const {
  if (!test::send_all(socket_, frame)) {
    throw std::runtime_error("the controller has closed a connection");
  }
}

std::string_view Connection::receive() {
  std::size_t have = 0;
  const auto fill = [&](std::size_t wanted) {
    buffer_.resize(std::max(buffer_.size(), wanted));
    while (have < wanted) {
      const auto got = ::recv(socket_.get(), &buffer_[have], buffer_.size() - have, 0);
      if (got > 0) {
        have += static_cast<std::size_t>(got);
      } else if (got == 0 || errno != EINTR) {
        throw std::runtime_error("the controller has closed a connection");
      }
    }
    return std::string_view(buffer_).substr(0, wanted);
  };
  const std::size_t size = or_throw(wire::decode_size_prefix(fill(wire::size_prefix_bytes)));
  return fill(wire::size_prefix_bytes + size).substr(wire::size_prefix_bytes);
}

void Connection::interrupt() const {
  ::shutdown(socket_.get(), SHUT_RDWR);
}

} // namespace regent::versus
