#include "benchmarks/events/stopwatch.hpp"

#include <algorithm>

namespace regent::bench {

namespace {

double micros_between(Instant start, Instant end) {
  return std::max(std::chrono::duration<double, std::micro>(end - start).count(), 0.0);
}

} // namespace

class Stopwatch::Channel final : public ChannelInstruments {
public:
  explicit Channel(Total& total) : waits_{&total} {}

  void backlog_changed(ChannelBacklog /*backlog*/) override {}
  void request_sent(Instant queued) override { queued_ = queued; }
  void answered(const ControlRequest& /*request*/, const ControlResponse& /*response*/,
                const std::string& /*complaint*/) override {
    waits_.add(queued_);
  }

private:
  Waits waits_;
  Instant queued_;
};

void Stopwatch::Waits::add(Instant start) {
  const Instant end = std::chrono::steady_clock::now();
  *total += micros_between(std::max(start, std::exchange(last_end, end)), end);
}

Phases Stopwatch::totals() const {
  return {queue_, turns_ - in_store_, in_store_, telling_};
}

void Stopwatch::event_taken(Instant queued) {
  queued_in_turn_ += micros_between(queued, turn_began_);
}

void Stopwatch::turn_ended(const std::optional<TermGauges>& /*term*/) {
  queue_ += std::exchange(queued_in_turn_, 0);
  turns_ += micros_between(turn_began_, now());
}

std::unique_ptr<ChannelInstruments> Stopwatch::open_channel(BrokerId /*broker*/) {
  return std::make_unique<Channel>(telling_);
}

} // namespace regent::bench
