#pragma once

#include "actors/controller/host.hpp"
#include "messages/protocols.hpp"

namespace regent {

struct ProbeAgain {};
struct PatienceEnded {};

} // namespace regent

REGENT_MESSAGE(regent::ProbeAgain)
REGENT_MESSAGE(regent::PatienceEnded)

namespace regent {

using ProbeActor = compat::Actor<void(ProbeAgain), void(PatienceEnded)>;

/// Asks one broker for its config until it answers. It has a link of its own, so that a broker
/// which never answers this still gets its control requests at once.
[[nodiscard]] ProbeActor spawn_probe(caf::actor_system& system, ProbeSpec spec, LinkFactory links,
                                     EventSink controller);

} // namespace regent
