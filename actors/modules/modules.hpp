// The built-in modules. Each of these functions declares, in one place, all that its folder does.
#pragma once

#include "actors/controller/term/term.hpp"

namespace regent {

void declare_brokers(Term& term);
void declare_lives(Term& term);
void declare_topics(Term& term);
void declare_deletion(Term& term);
void declare_isr(Term& term);
void declare_log_dirs(Term& term);
void declare_reassignment(Term& term);
void declare_leaders(Term& term);
void declare_producer_ids(Term& term);
void declare_tokens(Term& term);
void declare_security(Term& term);
void declare_journal(Term& term);
void declare_observe(Term& term);
void declare_what_if(Term& term);
/// Those that are written against <regent/module.hpp>.
void declare_extensions(Term& term, const std::vector<Module>& modules);

/// All of them, for a term that begins.
void declare_modules(Term& term);

} // namespace regent
