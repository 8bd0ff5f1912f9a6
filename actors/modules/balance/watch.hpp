// What the controller is to plan by itself, and when.
#pragma once

#include "actors/modules/balance/balance.hpp"
#include "actors/modules/balance/stored.hpp"

namespace regent::upkeep {

/// What comes of planning on another thread.
struct Planned {
  /// Of a plan that is yet to get its id. Shared, as an event is copied on the controller's actor.
  Result<std::shared_ptr<std::vector<SubmitPlan>>> pages;
  /// The open brokers that it was made for.
  BrokerList brokers{};
};

/// A broker that is down need not stay for the deletion of a topic.
[[nodiscard]] std::int64_t replicas_to_drain(const ContextView& view, BrokerId broker);

class Watch {
public:
  explicit Watch(const UpkeepSettings& settings) : settings_(settings) {}

  /// Brings the absences and the balanced brokers up to date.
  void look(const ContextView& view, Stored& stored);
  /// Those that have been gone for long enough. None while too many are.
  [[nodiscard]] BrokerList overdue(const ContextView& view, const Stored& stored) const;
  /// The planning that is called for, if any is. It owns a copy of the cluster.
  [[nodiscard]] std::function<ControllerEvent()> job(const ContextView& view, Stored& stored);
  /// The last job has ended. If it was in vain, the next waits a while.
  void note_outcome(const ContextView& view, std::string obstacle);

  [[nodiscard]] std::string obstacle() const { return too_many_.empty() ? obstacle_ : too_many_; }

private:
  using Time = std::chrono::sys_time<std::chrono::milliseconds>;

  void look_for_absences(const ContextView& view, Stored& stored);

  UpkeepSettings settings_;
  /// The registered brokers that are not closed, and since when they have been these.
  BrokerList open_;
  Time open_since_;
  bool planning_ = false;
  std::chrono::seconds rest_{0};
  Time rest_until_;
  std::string obstacle_;
  std::string too_many_;
};

} // namespace regent::upkeep
