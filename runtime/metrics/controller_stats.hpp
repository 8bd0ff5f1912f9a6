// The figures of a running controller, kept outside it so that they can be read while it is busy.
#pragma once

#include "messages/instruments.hpp"
#include "runtime/metrics/timer.hpp"

#include <prometheus/histogram.h>

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace regent::monitor {

/// How a node stands at one moment.
struct Standing {
  /// Over all terms.
  struct Totals {
    std::int64_t terms = 0;
    std::int64_t leader_elections = 0;
    std::int64_t unclean_leader_elections = 0;
    std::int64_t refused_transitions = 0;
    std::int64_t module_faults = 0;
  };

  Role role = Role::Standby;
  /// All zero unless it is active.
  TermGauges term;
  Totals totals;
  std::size_t queued_events = 0;
  ControllerState state = ControllerState::Idle;
  /// Why it could not serve now. Empty if it is ready.
  std::string unready;
  /// Absent unless another node has the role.
  std::optional<RoleHolder> holder;
};

struct ChannelReading {
  ChannelBacklog backlog;
  Timer queue_time;
  /// Responses with an error that is not routine: over all terms, and since the channel opened.
  std::int64_t errors_total = 0;
  std::int64_t errors = 0;
  std::string latest_error;
  std::size_t refused_partitions = 0;
  /// How long the request in flight has been.
  std::chrono::duration<double> unanswered{};
};

/// A broker did not take the latest LeaderAndIsr for this partition.
struct RefusedRole {
  BrokerId broker;
  PartitionId partition;
  ErrorCode error = ErrorCode::None;
};

/// Of one kind of request to the store.
struct StoreHistograms {
  StoreHistograms();

  prometheus::Histogram seconds;
  prometheus::Histogram sizes;
};

/// Its memory does not grow with events. A reader holds a lock only to copy a few kilobytes.
class ControllerStats : public Instruments {
public:
  /// A turn, or a session, that has heard nothing from the store for this long makes the node
  /// unready.
  static constexpr std::chrono::seconds stall_limit{5};

  /// Unlike the rest, this is told at once, even in a turn that ZooKeeper will not let end.
  void role_changed(const RoleChange& change);

  [[nodiscard]] Instant now() const override { return std::chrono::steady_clock::now(); }
  [[nodiscard]] Metrics metrics() const override;
  void queue_changed(std::size_t events) override;
  void event_taken(Instant queued) override;
  void turn_began(ControllerState state) override;
  void turn_ended(const std::optional<TermGauges>& term) override;
  void readiness_changed(bool has_session, bool ready) override;
  void deafness_changed(const std::string& path) override;
  void holder_seen(const std::optional<RoleHolder>& holder) override;
  void unclean_by_default() override;
  void store_heard() override;
  void store_read(std::size_t reads, Instant sent) override;
  void store_wrote(std::size_t ops, Instant sent) override;
  /// The channel must go before this does.
  [[nodiscard]] std::unique_ptr<ChannelInstruments> open_channel(BrokerId broker) override;

  [[nodiscard]] Standing standing() const;
  [[nodiscard]] Timer queue_time() const;
  [[nodiscard]] Timer turn_time(ControllerState state) const;
  /// Of the brokers to which a channel is open.
  [[nodiscard]] std::map<BrokerId, ChannelReading> channels() const;
  [[nodiscard]] std::vector<RefusedRole> refused_roles(const std::string& topic) const;
  [[nodiscard]] const StoreHistograms& reads() const { return reads_; }
  [[nodiscard]] const StoreHistograms& writes() const { return writes_; }

private:
  struct Turn {
    ControllerState state = ControllerState::Idle;
    Instant began;
    Instant progressed;
    std::int64_t events = 0;
  };
  struct BrokerRecord;
  class Channel;

  void store_answered(StoreHistograms& histograms, std::size_t size, Instant sent);
  [[nodiscard]] std::string why_unready() const;
  [[nodiscard]] std::map<BrokerId, std::shared_ptr<BrokerRecord>> records() const;

  mutable std::mutex mutex_;
  Role role_ = Role::Standby;
  std::string refusal_;
  bool has_session_ = false;
  bool ready_ = false;
  std::string deaf_to_;
  std::optional<RoleHolder> holder_;
  std::optional<Instant> store_heard_;
  TermGauges term_;
  Standing::Totals totals_;
  std::size_t queued_events_ = 0;
  std::optional<Turn> turn_;
  Timer queue_time_;
  std::array<Timer, static_cast<std::size_t>(ControllerState::UpdateFeatures) + 1> turn_times_;
  /// A record outlasts its channel, so that a broker's count goes on in the next.
  std::map<BrokerId, std::shared_ptr<BrokerRecord>> brokers_;

  StoreHistograms reads_;
  StoreHistograms writes_;
};

} // namespace regent::monitor
