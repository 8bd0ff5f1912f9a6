#include "runtime/metrics/timer.hpp"

#include <algorithm>
#include <span>

namespace regent::monitor {

void Timer::record(Instant began, Instant ended, std::int64_t events) {
  using Took = decltype(Sample::took);
  const auto took = std::clamp<Instant::duration>(ended - began, Took::zero(), Took::max());
  samples_[recorded_++ % capacity] = {
      std::chrono::duration_cast<decltype(Sample::ended)>(ended.time_since_epoch()),
      std::chrono::duration_cast<Took>(took)};
  count_ += events;
}

std::vector<double> Timer::recent(Instant now) const {
  std::vector<double> durations;
  for (const Sample& sample : std::span(samples_).first(std::min(recorded_, capacity))) {
    if (now.time_since_epoch() - sample.ended <= window) {
      durations.push_back(std::chrono::duration<double, std::milli>(sample.took).count());
    }
  }
  std::ranges::sort(durations);
  return durations;
}

} // namespace regent::monitor
