#include "tools/survey/port_trial.hpp"

#include "messages/format.hpp"
#include "runtime/network/reactor.hpp"

#include <system_error>

namespace regent::survey {

void try_ports(Fitness& fitness, const std::vector<Endpoint>& ports) {
  const auto reactor = std::make_shared<network::Reactor>([](std::string_view) {});
  for (const Endpoint& port : ports) {
    const auto acceptor = network::Acceptor::bind(*reactor, port.host, port.port);
    if (acceptor) {
      continue;
    }
    const std::string& cause = acceptor.error().message;
    const bool is_v6 = port.host.find(':') != std::string::npos;
    const auto address = fmt::format("{}://{}:{}", port.listener,
                                     is_v6 ? "[" + port.host + "]" : port.host, port.port);
    if (cause == std::make_error_code(std::errc::address_in_use).message()) {
      fitness.notes.push_back(
          fmt::format("{} is in use, and `run` will fail until it is free", address));
    } else if (cause != std::make_error_code(std::errc::permission_denied).message()) {
      // `check` may be run on any host.
      fitness.notes.push_back(fmt::format(
          "this host cannot listen on {}, so `run` would fail here: {}", address, cause));
    } else {
      fitness.obstacles.push_back(fmt::format("this host cannot listen on {}: {}", address, cause));
    }
  }
}

} // namespace regent::survey
