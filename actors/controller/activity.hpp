#pragma once

#include "actors/controller/term/term.hpp"
#include "messages/instruments.hpp"

namespace regent {

/// What Kafka's controller would report as its state while it did the same. Idle for an event that
/// it has no state for. `term` may be null.
[[nodiscard]] ControllerState activity_of(const Event& event, const Term* term);

} // namespace regent
