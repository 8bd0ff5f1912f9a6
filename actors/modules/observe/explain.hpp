#pragma once

#include "actors/controller/term/term.hpp"

namespace regent {

Task<> explain_topic(Term& term, ExplainTopic request, Caller caller);

} // namespace regent
