#pragma once

#include "messages/calls.hpp"
#include "tests/support/descriptor.hpp"

#include <cstdint>
#include <optional>
#include <string>

namespace regent::test {

/// A blocking connection to a controller on loopback, Kafka's or Regent's. It speaks the newest
/// version of each request, and connects when it must.
class ControllerCaller {
public:
  explicit ControllerCaller(std::uint16_t port) : port_(port) {}

  /// NetworkException if there is no answer.
  template <class Request>
  [[nodiscard]] Result<typename Request::Response> ask(Request request) {
    return call({std::move(request)}).template to<Request>();
  }
  [[nodiscard]] Reply call(const Call& call);

private:
  [[nodiscard]] std::optional<std::string> exchange(const std::string& payload);

  std::uint16_t port_;
  std::optional<Descriptor> socket_;
};

} // namespace regent::test
