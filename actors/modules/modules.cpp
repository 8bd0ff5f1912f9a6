#include "actors/modules/modules.hpp"

#include "actors/modules/balance/balance.hpp"

namespace regent {

void declare_modules(Term& term) {
  // This is the order in which their hooks run, and their listeners start.
  for (const auto declare :
       {declare_brokers, declare_lives, declare_topics, declare_deletion, declare_isr,
        declare_log_dirs, declare_reassignment, declare_leaders, declare_producer_ids,
        declare_tokens, declare_journal, declare_observe}) {
    declare(term);
  }
  std::vector<Module> extensions{leader_balancing()};
  extensions.insert(extensions.end(), term.setup.modules.begin(), term.setup.modules.end());
  declare_extensions(term, extensions);
}

} // namespace regent
