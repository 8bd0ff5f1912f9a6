#pragma once

#include <regent/caf_compat.hpp>

#include <cstddef>

namespace regent {

/// The scheduler for an actor system that is Regent's alone.
inline void configure_scheduler(caf::actor_system_config& config) {
  // Messages that an actor handles before others get its thread. CAF's default is no limit.
  constexpr std::size_t max_throughput = 256;
  // The default policy polls, and an idle controller should use no CPU.
  compat::set_scheduler_policy(config, "sharing");
  compat::set_scheduler_limit(config, "max-throughput", max_throughput);
}

} // namespace regent
