#include "actors/modules/modules.hpp"

#include "actors/modules/balance/balance.hpp"

namespace regent {

void declare_modules(Term& term) {
  // This is the order in which their hooks run, and their listeners start.
  for (const auto declare :
       {declare_brokers, declare_lives, declare_topics, declare_deletion, declare_isr,
        declare_log_dirs, declare_reassignment, declare_leaders, declare_producer_ids,
        declare_tokens, declare_security, declare_journal, declare_observe, declare_what_if}) {
    declare(term);
  }
  const Settings given = resolve_settings(term.setup.settings, {});
  std::vector<Module> extensions{
      leader_balancing(),
      upkeep_module(
          {.balance = given.auto_replica_balance_enable,
           .rebuild = given.auto_rebuild_enable,
           .rebuild_delay = given.auto_rebuild_delay,
           .max_lost_percentage = given.auto_rebuild_max_lost_percentage,
           .limits = {given.moves_per_broker, given.moves_throttle_bytes},
           .seed = term.setup.seed + static_cast<std::uint64_t>(term.context.epoch.value())})};
  if (given.auto_replica_balance_enable) {
    extensions.push_back(leader_returning());
  }
  if (given.shutdown_guard_enable) {
    extensions.push_back(shutdown_guard());
  }
  extensions.insert(extensions.end(), term.setup.modules.begin(), term.setup.modules.end());
  declare_extensions(term, extensions);
}

} // namespace regent
