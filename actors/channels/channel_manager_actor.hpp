#pragma once

#include "messages/instruments.hpp"
#include "messages/protocols.hpp"

#include <spdlog/logger.h>

#include <memory>

namespace regent {

struct ChannelSetup {
  LinkFactory links;
  /// Hears of the replies that call for action, as events of `term`.
  EventSink controller;
  TermId term;
  std::shared_ptr<spdlog::logger> log;
  InstrumentsPtr instruments;
};

/// Starts the ControllerChannelManager, which owns one channel for each broker. If a channel or a
/// link dies, so does the manager, and its channels and their links end with it.
[[nodiscard]] ChannelManager spawn_channel_manager(caf::actor_system& system, ChannelSetup setup);

} // namespace regent
