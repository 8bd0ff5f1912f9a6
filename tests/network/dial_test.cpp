// From a name to a connection.
#include "runtime/network/reactor.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/loopback.hpp"

#include <arpa/inet.h>
#include <catch2/catch.hpp>
#include <sys/socket.h>

#include <future>

namespace regent::test {
namespace {

using Addresses = Result<std::vector<std::string>>;

/// The peer's address, or the error's message.
std::future<std::string> dial(network::Reactor& reactor, const std::string& host,
                              std::uint16_t port) {
  const auto outcome = std::make_shared<std::promise<std::string>>();
  const auto stream = std::make_shared<std::optional<network::Stream>>();
  reactor.adopt(stream);
  auto future = outcome->get_future();
  reactor.post([&reactor, host, port, outcome, made = stream.get()] {
    *made = network::Stream::connect(reactor, host, port, [outcome, made](const Error& error) {
      outcome->set_value(error ? error.message : (*made)->peer());
    });
  });
  return future;
}

std::string dialled(network::Reactor& reactor, const std::string& host, std::uint16_t port) {
  auto outcome = dial(reactor, host, port);
  return outcome.wait_for(patience) == std::future_status::ready ? outcome.get() : "silence";
}

TEST_CASE("a name's second address is tried when its first refuses or is silent") {
  const std::uint16_t port = free_port();
  const Descriptor working = listen_on(port);

  // A listener whose backlog is full drops what it is sent.
  const Descriptor first(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
  const Descriptor filler(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK + 1)}};
  const auto* general = reinterpret_cast<const sockaddr*>(&address);
  REQUIRE(::bind(first.get(), general, sizeof address) == 0);
  if (GENERATE(false, true)) {
    REQUIRE(::listen(first.get(), 0) == 0);
    REQUIRE(::connect(filler.get(), general, sizeof address) == 0);
  }

  network::Reactor reactor([](std::string_view) {},
                           [](const std::string&) -> Addresses {
                             return std::vector<std::string>{"127.0.0.2", loopback};
                           });
  CHECK(dialled(reactor, "broker", port) == loopback_address(port));
}

TEST_CASE("a look-up that hangs delays neither another nor the reactor's end") {
  const std::uint16_t port = free_port();
  const Descriptor working = listen_on(port);
  std::promise<void> release;
  const auto look_up = [released = release.get_future().share()](const std::string& host) {
    if (host == "hangs") {
      released.wait();
    }
    return host == "broker" ? Addresses(std::vector<std::string>{loopback})
                            : Error{ErrorCode::NetworkException, "no such name"};
  };
  network::Reactor reactor([](std::string_view) {}, look_up);
  const auto hanging = dial(reactor, "hangs", port);
  CHECK(dialled(reactor, "broker", port) == loopback_address(port));
  CHECK(dialled(reactor, "unknown", port) == "no such name");
  CHECK(hanging.wait_for(std::chrono::seconds(0)) == std::future_status::timeout);
  reactor.stop();
  release.set_value();
}

} // namespace
} // namespace regent::test
