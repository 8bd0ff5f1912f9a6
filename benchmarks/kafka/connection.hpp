#pragma once

#include "messages/wire/codec.hpp"
#include "messages/wire/frame.hpp"
#include "tests/support/descriptor.hpp"

#include <stdexcept>

namespace regent::versus {

template <class T>
[[nodiscard]] T or_throw(Result<T> result) {
  if (!result) {
    throw std::runtime_error(to_string(result.error()));
  }
  return *std::move(result);
}

/// A request of the newest version of `api`, as it goes on the wire.
[[nodiscard]] wire::Bytes frame_of(const wire::Api& api, wire::Bytes body);

/// A blocking connection on loopback, with one request in flight. What cannot be done throws.
class Connection {
public:
  explicit Connection(std::uint16_t port);

  [[nodiscard]] int descriptor() const { return socket_.get(); }

  void send(std::string_view frame) const;
  /// The response's payload, valid until the next call.
  [[nodiscard]] std::string_view receive();
  /// Makes a receive() on another thread throw.
  void interrupt() const;

  template <class Request>
  [[nodiscard]] typename Request::Response ask(const Request& request) {
    constexpr wire::Version version = Request::api.versions.max;
    send(frame_of(Request::api, or_throw(wire::encode(request, version))));
    return or_throw(wire::decode<typename Request::Response>(
        or_throw(wire::response_body(Request::api, version, receive())), version));
  }

private:
  test::Descriptor socket_;
  wire::Bytes buffer_;
};

} // namespace regent::versus
