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

/// `policy` is "sharing" or "stealing". Zero workers leaves CAF's default.
inline void choose_scheduler(caf::actor_system_config& config, const std::string& policy,
                             std::size_t workers) {
#if CAF_MAJOR_VERSION == 0
  config.set("scheduler.policy", caf::atom_from_string(policy));
  const char* const workers_key = "scheduler.max-threads";
#else
  config.set("caf.scheduler.policy", policy);
  const char* const workers_key = "caf.scheduler.max-threads";
#endif
  if (workers > 0) {
    config.set(workers_key, workers);
  }
}

} // namespace regent
