#pragma once

#include <cstdint>

namespace regent::survey {

/// Each is also the exit status that stands for it. 2 is that of bad usage.
enum class Verdict : std::uint8_t { Yes = 0, No = 1, CannotTell = 3 };

/// A doubt does not soften what is certain.
[[nodiscard]] constexpr Verdict verdict_of(bool objections, bool doubts) {
  if (objections) {
    return Verdict::No;
  }
  return doubts ? Verdict::CannotTell : Verdict::Yes;
}

} // namespace regent::survey
