// A broker's reply gives the addresses of the listener on which it was asked. These put in those of
// the listener that the client came to.
#pragma once

#include "messages/wire/frame.hpp"

#include <regent/cluster.hpp>

namespace regent::wire {

/// Whether the reply has no addresses, or none but those that readdress() knows of.
[[nodiscard]] bool can_readdress(const RequestHeader& request);

/// A node that is not known to have the listener is left out, as a broker leaves it out.
[[nodiscard]] Result<Bytes> readdress(const RequestHeader& request, Bytes response_payload,
                                      const Membership& members, std::string_view listener);

} // namespace regent::wire
