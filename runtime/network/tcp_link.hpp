#pragma once

#include "messages/protocols.hpp"
#include "runtime/network/options.hpp"
#include "runtime/network/reactor.hpp"

namespace regent::network {

[[nodiscard]] LinkFactory tcp_links(std::shared_ptr<Reactor> reactor, LinkOptions options);

} // namespace regent::network
