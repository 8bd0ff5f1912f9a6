#include "runtime/metrics/controller_stats.hpp"

#include "runtime/metrics/broker_errors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>

namespace regent::monitor {

namespace {

/// Beyond this many, the records of brokers that have gone are dropped.
constexpr std::size_t brokers_remembered = 1000;

} // namespace

StoreHistograms::StoreHistograms()
    : seconds({0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10}),
      sizes({1, 2, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 10'000}) {}

/// With a lock of its own, so that channels wait neither for each other nor for the controller.
struct ControllerStats::BrokerRecord {
  struct Open {
    ChannelBacklog backlog;
    BrokerErrors errors;
    /// Of the request in flight.
    std::optional<Instant> sent;
  };

  std::mutex mutex;
  std::list<Open> channels;
  Timer queue_time;
  std::int64_t errors = 0;
};

class ControllerStats::Channel final : public ChannelInstruments {
public:
  Channel(const ControllerStats& clock, std::shared_ptr<BrokerRecord> record)
      : clock_(&clock), record_(std::move(record)) {
    const std::scoped_lock lock(record_->mutex);
    own_ = record_->channels.emplace(record_->channels.end());
  }
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() override {
    const std::scoped_lock lock(record_->mutex);
    record_->channels.erase(own_);
  }

  void backlog_changed(ChannelBacklog backlog) override {
    const std::scoped_lock lock(record_->mutex);
    own_->backlog = backlog;
  }
  void request_sent(Instant queued) override {
    const Instant sent = clock_->now();
    const std::scoped_lock lock(record_->mutex);
    record_->queue_time.record(queued, sent);
    own_->sent = sent;
  }
  void answered(const ControlRequest& request, const ControlResponse& response,
                const std::string& complaint) override {
    const std::scoped_lock lock(record_->mutex);
    record_->errors += complaint.empty() ? 0 : 1;
    own_->sent.reset();
    own_->errors.note(request, response, complaint);
  }

private:
  const ControllerStats* clock_;
  std::shared_ptr<BrokerRecord> record_;
  std::list<BrokerRecord::Open>::iterator own_;
};

void ControllerStats::role_changed(const RoleChange& change) {
  const std::scoped_lock lock(mutex_);
  role_ = change.role;
  refusal_ = change.refusal.message;
  ready_ = false;
  term_ = {};
  if (role_ == Role::Active) {
    holder_.reset();
    term_.epoch = change.epoch;
    ++totals_.terms;
  }
}

void ControllerStats::queue_changed(std::size_t events) {
  const std::scoped_lock lock(mutex_);
  queued_events_ = events;
}

void ControllerStats::event_taken(Instant queued) {
  const std::scoped_lock lock(mutex_);
  if (turn_) {
    // Every event of a turn is taken at its start, which saves a look at the clock.
    queue_time_.record(queued, turn_->began);
    ++turn_->events;
  }
}

void ControllerStats::turn_began(ControllerState state) {
  const Instant began = now();
  const std::scoped_lock lock(mutex_);
  turn_ = Turn{.state = state, .began = began, .progressed = began};
}

void ControllerStats::turn_ended(const std::optional<TermGauges>& term) {
  const Instant ended = now();
  const std::scoped_lock lock(mutex_);
  if (const auto turn = std::exchange(turn_, std::nullopt)) {
    turn_times_.at(static_cast<std::size_t>(turn->state)).record(turn->began, ended, turn->events);
  }
  if (term) {
    // A term counts from zero, which is where role_changed has put `term_`.
    const auto rise = [&](std::int64_t Statistics::* counter) {
      return term->statistics.*counter - term_.statistics.*counter;
    };
    totals_.leader_elections += rise(&Statistics::leader_elections);
    totals_.unclean_leader_elections += rise(&Statistics::unclean_leader_elections);
    totals_.refused_transitions += rise(&Statistics::refused_transitions);
    totals_.module_faults += term->module_faults - term_.module_faults;
  }
  term_ = term.value_or(TermGauges());
}

void ControllerStats::readiness_changed(bool has_session, bool ready) {
  const std::scoped_lock lock(mutex_);
  has_session_ = has_session;
  ready_ = ready;
  if (ready) {
    refusal_.clear();
  }
}

void ControllerStats::deafness_changed(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  deaf_to_ = path;
}

void ControllerStats::holder_seen(const std::optional<RoleHolder>& holder) {
  const std::scoped_lock lock(mutex_);
  holder_ = holder;
}

void ControllerStats::unclean_by_default() {
  const std::scoped_lock lock(mutex_);
  if (turn_ && turn_->state == ControllerState::TopicUncleanLeaderElectionEnable) {
    turn_->state = ControllerState::UncleanLeaderElectionEnable;
  }
}

void ControllerStats::store_heard() {
  const Instant heard = now();
  const std::scoped_lock lock(mutex_);
  store_heard_ = heard;
}

void ControllerStats::store_read(std::size_t reads, Instant sent) {
  store_answered(reads_, reads, sent);
}

void ControllerStats::store_wrote(std::size_t ops, Instant sent) {
  store_answered(writes_, ops, sent);
}

void ControllerStats::store_answered(StoreHistograms& histograms, std::size_t size, Instant sent) {
  const Instant answered = now();
  histograms.seconds.Observe(std::chrono::duration<double>(answered - sent).count());
  histograms.sizes.Observe(static_cast<double>(size));
  const std::scoped_lock lock(mutex_);
  if (turn_) {
    turn_->progressed = answered;
  }
}

std::unique_ptr<ChannelInstruments> ControllerStats::open_channel(BrokerId broker) {
  const std::scoped_lock lock(mutex_);
  if (brokers_.size() >= brokers_remembered && !brokers_.contains(broker)) {
    std::erase_if(brokers_, [](const auto& entry) { return entry.second.use_count() == 1; });
  }
  auto& record = brokers_[broker];
  if (!record) {
    record = std::make_shared<BrokerRecord>();
  }
  return std::make_unique<Channel>(*this, record);
}

std::string ControllerStats::why_unready() const {
  if (role_ == Role::Stopped) {
    return "it has stopped";
  }
  if (const auto stalled = turn_ ? now() - turn_->progressed : Instant::duration();
      stalled >= stall_limit) {
    return fmt::format("the event in hand has made no progress for {} s; ZooKeeper may be out of "
                       "reach",
                       std::chrono::duration_cast<std::chrono::seconds>(stalled).count());
  }
  if (const auto silence = store_heard_ ? now() - *store_heard_ : Instant::duration();
      has_session_ && silence >= stall_limit) {
    return fmt::format("its session has heard nothing for {} s; ZooKeeper may be out of reach",
                       std::chrono::duration_cast<std::chrono::seconds>(silence).count());
  }
  if (has_session_ && !deaf_to_.empty()) {
    return fmt::format("an ACL keeps it from watching {}", deaf_to_);
  }
  if (role_ == Role::Active || ready_) {
    return {};
  }
  if (!has_session_) {
    return "it is waiting for a ZooKeeper session";
  }
  return refusal_.empty()
             ? "it has yet to read the cluster, or something is in its way: see its log"
             : "it cannot serve this cluster: " + refusal_;
}

Standing ControllerStats::standing() const {
  const std::scoped_lock lock(mutex_);
  return {.role = role_,
          .term = term_,
          .totals = totals_,
          .queued_events = queued_events_,
          .state = turn_ ? turn_->state : ControllerState::Idle,
          .unready = why_unready(),
          .holder = holder_};
}

Timer ControllerStats::queue_time() const {
  const std::scoped_lock lock(mutex_);
  return queue_time_;
}

Timer ControllerStats::turn_time(ControllerState state) const {
  const std::scoped_lock lock(mutex_);
  return turn_times_.at(static_cast<std::size_t>(state));
}

auto ControllerStats::records() const -> std::map<BrokerId, std::shared_ptr<BrokerRecord>> {
  const std::scoped_lock lock(mutex_);
  return brokers_;
}

std::map<BrokerId, ChannelReading> ControllerStats::channels() const {
  std::map<BrokerId, ChannelReading> readings;
  for (const auto& [broker, record] : records()) {
    const std::scoped_lock lock(record->mutex);
    if (!record->channels.empty()) {
      const auto& [backlog, errors, sent] = record->channels.back();
      readings.emplace(broker,
                       ChannelReading{backlog, record->queue_time, record->errors, errors.responses,
                                      errors.latest, errors.refused.size(),
                                      sent ? now() - *sent : Instant::duration()});
    }
  }
  return readings;
}

std::vector<RefusedRole> ControllerStats::refused_roles(const std::string& topic) const {
  std::vector<RefusedRole> roles;
  for (const auto& [broker, record] : records()) {
    const std::scoped_lock lock(record->mutex);
    if (record->channels.empty()) {
      continue;
    }
    const auto& refused = record->channels.back().errors.refused;
    for (auto entry = refused.lower_bound({topic, PartitionId(0)});
         entry != refused.end() && entry->first.topic == topic; ++entry) {
      roles.push_back({broker, entry->first.partition, entry->second});
    }
  }
  return roles;
}

} // namespace regent::monitor
