#pragma once

#include <atomic>
#include <chrono>

namespace regent {

/// Lets one thread see that another is still at work.
class Pulse {
public:
  using Clock = std::chrono::steady_clock;

  void beat() { last_ = Clock::now(); }
  [[nodiscard]] Clock::duration silence() const { return Clock::now() - last_.load(); }

private:
  std::atomic<Clock::time_point> last_{Clock::now()};
};

} // namespace regent
