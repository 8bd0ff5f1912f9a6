#pragma once

#include "messages/instruments.hpp"

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace regent::monitor {

/// What stands behind one of Kafka's timers: a count, and the latest durations for its quantiles.
/// prometheus-cpp's Summary is far slower to feed, and would write the label 0.50 as 0.5.
class Timer {
public:
  static constexpr std::size_t capacity = 1024;
  /// Older durations are left out, so that an alert on one slow event ends by itself.
  static constexpr std::chrono::minutes window{5};

  /// `events` is how many shared this time.
  void record(Instant began, Instant ended, std::int64_t events = 1);

  [[nodiscard]] std::int64_t count() const { return count_; }
  /// In milliseconds, shortest first.
  [[nodiscard]] std::vector<double> recent(Instant now) const;

private:
  struct Sample {
    std::chrono::duration<std::uint32_t> ended;
    std::chrono::duration<std::uint32_t, std::micro> took;
  };

  std::array<Sample, capacity> samples_{};
  std::size_t recorded_ = 0;
  std::int64_t count_ = 0;
};

} // namespace regent::monitor
