// One broker's channel, as its manager sees it.
#pragma once

#include "actors/channels/channel_manager_actor.hpp"
#include "actors/channels/request_queue.hpp"

#include <vector>

namespace regent::channel {

/// One broker's share of a Dispatch.
struct Enqueue {
  std::vector<ControlRequest> requests;
  DispatchNumber number;
};

/// The same registration, at other endpoints.
struct Relocate {
  BrokerInfo broker;
};

/// From the channel to itself: the pause after this failed attempt is over.
struct Retry {
  std::uint64_t attempt = 0;
};

/// To the manager: the broker has answered its share of all dispatches up to this one.
struct Acknowledged {
  BrokerId broker;
  DispatchNumber through;
};

} // namespace regent::channel

REGENT_MESSAGE(regent::channel::Enqueue)
REGENT_MESSAGE(regent::channel::Relocate)
REGENT_MESSAGE(regent::channel::Retry)
REGENT_MESSAGE(regent::channel::Acknowledged)

namespace regent::channel {

using Channel = compat::Actor<void(Enqueue), void(Route), void(Relocate), void(Retry)>;
using Observer = compat::Actor<void(Acknowledged)>;

/// Starts a channel, which opens its own link and dies if that does.
[[nodiscard]] Channel spawn(caf::actor_system& system, ChannelSetup setup, Observer manager,
                            BrokerInfo broker, Route route);

} // namespace regent::channel
