#pragma once

#include "actors/controller/term/term.hpp"

namespace regent {

/// Tells the channels how brokers are addressed, under the context's settings.
void set_route(Term& term);
Task<> keep_feature_znode(Term& term);
/// Makes the store fit a new protocol version.
Task<> follow_protocol(Term& term, const Settings& before);

} // namespace regent
