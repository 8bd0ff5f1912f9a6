#pragma once

#include "messages/instruments.hpp"

#include <regent/benchmark.hpp>

#include <atomic>

namespace regent::bench {

/// Adds up the time that a controller spends in each phase.
class Stopwatch final : public Instruments {
public:
  /// Since the start. `tell` is summed over the brokers.
  [[nodiscard]] Phases totals() const;

  [[nodiscard]] Instant now() const override { return std::chrono::steady_clock::now(); }
  void queue_changed(std::size_t /*events*/) override {}
  void event_taken(Instant queued) override;
  void turn_began(ControllerState /*state*/) override { turn_began_ = now(); }
  void turn_ended(const std::optional<TermGauges>& term) override;
  void readiness_changed(bool /*has_session*/, bool /*ready*/) override {}
  void store_read(std::size_t /*reads*/, Instant sent) override { store_.add(sent); }
  void store_wrote(std::size_t /*ops*/, Instant sent) override { store_.add(sent); }
  [[nodiscard]] std::unique_ptr<ChannelInstruments> open_channel(BrokerId broker) override;

private:
  using Total = std::atomic<double>;

  /// Waits that overlap, and end in order.
  struct Waits {
    Total* total;
    Instant last_end{};

    /// It ends now.
    void add(Instant start);
  };
  class Channel;

  Total queue_;
  Total turns_;
  Total in_store_;
  Total telling_;
  Instant turn_began_;
  double queued_in_turn_ = 0;
  Waits store_{&in_store_};
};

} // namespace regent::bench
