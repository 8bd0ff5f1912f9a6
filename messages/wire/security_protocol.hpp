#pragma once

#include <array>
#include <string_view>

namespace regent::wire {

/// Each at the index that is its number on the wire.
inline constexpr std::array<std::string_view, 4> security_protocols{"PLAINTEXT", "SSL",
                                                                    "SASL_PLAINTEXT", "SASL_SSL"};

} // namespace regent::wire
