// What a running controller reports about itself. The reader keeps the figures and the clock, so
// they can be read while the controller is busy, and a controller that nobody watches pays nothing.
#pragma once

#include <regent/control.hpp>
#include <regent/events.hpp>
#include <regent/insight.hpp>
#include <regent/observe.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace regent {

using Instant = std::chrono::steady_clock::time_point;

/// An active controller's figures, as an event has left them.
struct TermGauges {
  ControllerEpoch epoch;
  std::size_t brokers = 0;
  std::size_t znodes_set_aside = 0;
  Statistics statistics;
  std::int64_t module_faults = 0;
};

/// Whom /controller names.
struct RoleHolder {
  BrokerId id;
  bool is_broker = false;
  /// A broker's are not in that znode.
  std::vector<Endpoint> endpoints;
};

/// What one broker has yet to answer.
struct ChannelBacklog {
  /// The one in flight included.
  std::size_t requests = 0;
  /// In the requests that are yet to be sent.
  std::size_t partitions = 0;
  /// Attempts in a row that did not reach the broker.
  std::int64_t failures = 0;
};

/// Lasts as long as one broker's channel. A broker that restarts has two for a moment.
class ChannelInstruments {
public:
  ChannelInstruments() = default;
  ChannelInstruments(const ChannelInstruments&) = delete;
  ChannelInstruments& operator=(const ChannelInstruments&) = delete;
  virtual ~ChannelInstruments() = default;

  virtual void backlog_changed(ChannelBacklog backlog) = 0;
  virtual void request_sent(Instant queued) = 0;
  /// `complaint` is empty unless the response has an error that is not routine.
  virtual void answered(const ControlRequest& /*request*/, const ControlResponse& /*response*/,
                        const std::string& /*complaint*/) {}
};

/// Called from the controller's actors, several at once, so it must be quick and never wait for a
/// reader.
class Instruments {
public:
  Instruments() = default;
  Instruments(const Instruments&) = delete;
  Instruments& operator=(const Instruments&) = delete;
  virtual ~Instruments() = default;

  [[nodiscard]] virtual Instant now() const = 0;
  /// Empty if it keeps none.
  [[nodiscard]] virtual Metrics metrics() const { return {}; }

  virtual void queue_changed(std::size_t events) = 0;
  /// For each event, also one that shares the turn of an earlier one.
  virtual void event_taken(Instant queued) = 0;
  virtual void turn_began(ControllerState state) = 0;
  /// `term` is absent unless this is the active controller.
  virtual void turn_ended(const std::optional<TermGauges>& term) = 0;
  /// Whether this node has a ZooKeeper session, and could take the role at once.
  virtual void readiness_changed(bool has_session, bool ready) = 0;
  /// A path that it has to watch and may not read. Empty if there is none.
  virtual void deafness_changed(const std::string& /*path*/) {}
  virtual void holder_seen(const std::optional<RoleHolder>& /*holder*/) {}
  /// In this turn it is the brokers' default that allows an unclean election.
  virtual void unclean_by_default() {}

  /// From the session's thread, every few seconds at least while ZooKeeper is within reach.
  virtual void store_heard() {}
  virtual void store_read(std::size_t reads, Instant sent) = 0;
  virtual void store_wrote(std::size_t ops, Instant sent) = 0;

  [[nodiscard]] virtual std::unique_ptr<ChannelInstruments> open_channel(BrokerId broker) = 0;
};

/// Null where nobody is watching.
using InstrumentsPtr = std::shared_ptr<Instruments>;

[[nodiscard]] inline Instant now_of(const InstrumentsPtr& instruments) {
  return instruments ? instruments->now() : Instant();
}

} // namespace regent
