#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace regent::test {

/// Long enough for a busy machine. Only a failing test waits it out.
inline constexpr std::chrono::seconds patience{120};

/// Whether `condition` came to hold within the limit: `REQUIRE(eventually([&] { ... }))`.
template <class Condition>
[[nodiscard]] bool eventually(Condition&& condition, std::chrono::milliseconds limit = patience) {
  constexpr std::chrono::milliseconds longest_pause{250};
  const auto deadline = std::chrono::steady_clock::now() + limit;
  std::chrono::milliseconds pause{2};
  while (!condition()) {
    if (std::chrono::steady_clock::now() >= deadline) {
      return false;
    }
    std::this_thread::sleep_for(pause);
    pause = std::min(2 * pause, longest_pause);
  }
  return true;
}

} // namespace regent::test
