#pragma once

#include "runtime/network/network.hpp"

#include <spdlog/sinks/ringbuffer_sink.h>

#include <optional>

namespace regent::test {

/// An actor system, and a network whose warnings are kept.
struct NetworkWorld {
  NetworkWorld() { sink->set_level(spdlog::level::warn); }

  [[nodiscard]] std::vector<std::string> warnings() const { return sink->last_formatted(); }

  std::shared_ptr<spdlog::sinks::ringbuffer_sink_mt> sink =
      std::make_shared<spdlog::sinks::ringbuffer_sink_mt>(100);
  caf::actor_system_config config;
  caf::actor_system system{config};
  std::optional<Network> network{std::make_shared<spdlog::logger>("network", sink)};
};

} // namespace regent::test
