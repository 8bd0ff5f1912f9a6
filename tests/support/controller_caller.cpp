#include "tests/support/controller_caller.hpp"

#include "messages/wire/calls.hpp"
#include "messages/wire/frame.hpp"
#include "tests/support/loopback.hpp"

#include <sys/socket.h>

#include <stdexcept>

namespace regent::test {
namespace {

/// Kafka's controller can be busy for minutes with one event of a large benchmark.
constexpr timeval reply_limit{.tv_sec = 1800};

std::optional<std::string> receive_exactly(const Descriptor& socket, std::size_t count) {
  std::string bytes(count, '\0');
  for (std::size_t have = 0; have < count;) {
    const auto got = ::recv(socket.get(), &bytes[have], count - have, 0);
    if (got > 0) {
      have += static_cast<std::size_t>(got);
    } else if (got == 0 || errno != EINTR) {
      return std::nullopt;
    }
  }
  return bytes;
}

template <class T>
T well_formed(Result<T> result) {
  if (!result) {
    throw std::runtime_error("a call or its reply is malformed: " + result.error().message);
  }
  return *std::move(result);
}

} // namespace

Reply ControllerCaller::call(const Call& call) {
  const wire::Api& api = *wire::api_of(call);
  const wire::RequestHeader header{api.key, api.versions.max, {}, "regent-tests"};
  const wire::Payload body{well_formed(wire::encode_call(call, header.version))};
  const auto payload = exchange(wire::request_payload(api, header, body).joined());
  if (!payload) {
    socket_.reset();
    return {Error{ErrorCode::NetworkException, "no answer from " + loopback_address(port_)}};
  }
  const auto reply = well_formed(wire::response_body(api, header.version, *payload));
  return well_formed(wire::decode_reply(call, header.version, reply));
}

std::optional<std::string> ControllerCaller::exchange(const std::string& payload) {
  // A controller closes its connections when it resigns.
  if (char byte = 0; socket_ && ::recv(socket_->get(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 0) {
    socket_.reset();
  }
  if (!socket_) {
    socket_ = connect_to(port_);
    if (!socket_) {
      return std::nullopt;
    }
    ::setsockopt(socket_->get(), SOL_SOCKET, SO_RCVTIMEO, &reply_limit, sizeof reply_limit);
  }
  if (!send_all(*socket_, wire::encode_size_prefix(payload.size()) + payload)) {
    return std::nullopt;
  }
  const auto prefix = receive_exactly(*socket_, wire::size_prefix_bytes);
  return prefix ? receive_exactly(*socket_, well_formed(wire::decode_size_prefix(*prefix)))
                : std::nullopt;
}

} // namespace regent::test
