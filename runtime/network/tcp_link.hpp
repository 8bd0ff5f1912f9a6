#pragma once

#include "messages/protocols.hpp"
#include "runtime/network/options.hpp"
#include "runtime/network/reactor.hpp"

namespace regent::network {

[[nodiscard]] LinkFactory tcp_links(std::shared_ptr<Reactor> reactor, LinkOptions options);

/// The same kind of link, to a controller. It ends when its last handle goes. A call's own wait is
/// added to the time limit.
[[nodiscard]] CallHandler tcp_call_link(caf::actor_system& system, std::shared_ptr<Reactor> reactor,
                                        LinkOptions options, BrokerInfo controller);

} // namespace regent::network
