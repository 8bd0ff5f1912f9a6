#pragma once

#include "actors/controller/caller.hpp"
#include "actors/controller/commit.hpp"
#include "actors/controller/context.hpp"
#include "actors/controller/host.hpp"
#include "actors/controller/live_brokers.hpp"
#include "actors/controller/mirror.hpp"
#include "actors/controller/registry.hpp"
#include "actors/controller/set_aside.hpp"
#include "actors/controller/setup.hpp"
#include "actors/controller/term/history.hpp"
#include "actors/controller/term/outbox.hpp"

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

namespace regent {

/// A caller whose answer depends on later events.
struct Waiter {
  /// Asked after each event that has changed a partition or the topics, or has called wake_waiters.
  std::function<bool()> ready;
  /// Called once: when ready, or when the caller's time is up.
  std::function<void()> answer;
};

/// Answers to work that is done. They stand even if the term ends first, so dropping gives them.
struct DueAnswers {
  DueAnswers() = default;
  DueAnswers(const DueAnswers&) = delete;
  DueAnswers& operator=(const DueAnswers&) = delete;
  ~DueAnswers() { give(); }

  void give();

  std::vector<std::pair<Caller, Calls::Response>> answers;
};

/// All that is made at an election and dropped at resignation. Modules work on it, one event at a
/// time, and keep their own state themselves.
class Term {
  /// Shared only with a state machine that still holds the loan when the term ends.
  std::shared_ptr<ControllerContext> shared_context_ = std::make_shared<ControllerContext>();

public:
  Term(TermId id, ControllerEpoch epoch, store::Version fence, const ControllerSetup& setup,
       Host& host, LiveBrokers& live_brokers);

  TermId id;
  const ControllerSetup& setup;
  Host& host;
  LiveBrokers& live_brokers;
  spdlog::logger& log;
  ControllerContext& context = *shared_context_;

  std::unique_ptr<Channels> channels;
  /// Watches the znodes that have been read: topics, states, and whatever is set aside.
  std::unique_ptr<NodeWatcher> modifications;

  /// Empty but for the first load.
  Mirror mirror;
  Outbox outbox;
  History history;
  SetAsideList set_aside;
  std::mt19937_64 random;
  Registry on{*this};

  void post(ControllerEvent event) { host.post({std::move(event), id}); }
  void post_after(std::chrono::milliseconds delay, ControllerEvent event) {
    host.post_after(delay, {std::move(event), id});
  }

  /// Of the changes that are about to be made, for the history.
  [[nodiscard]] CausePtr cause(std::string text, bool proposed = false) const {
    return std::make_shared<const Cause>(
        Cause{setup.now(), std::move(text), context.leader_policy.module, proposed});
  }

  /// For an event that may have overtaken the BrokerChange that it depends on.
  Task<> catch_up_with_brokers();
  /// The same, but it also finds a broker that has registered again.
  Task<> reread_brokers();

  /// Runs a decision through the partition state machine, and then the replica state machine.
  Task<Decision> plan_transitions(Decision decision);
  /// For the oldest decision that has not been confirmed.
  void confirm_transitions(const std::vector<bool>& landed);
  void forget_partitions(const PartitionKeys& keys);

  Task<std::vector<WriteOutcome>> commit(std::vector<WriteGroup> groups, Rounds rounds = Rounds(),
                                         const Proposer* proposer = nullptr);
  Task<WriteOutcome> commit_one(WriteGroup group, Rounds rounds = Rounds());
  /// The children of a parent that the controller can do without: none if it may not be listed.
  Task<std::vector<std::string>> list(std::string parent);
  /// Removes those of the znodes that are there. One that cannot be removed is set aside.
  Task<> remove_all(std::vector<std::string> paths);

  /// Reports a znode as unusable, and watches for it to change.
  void set_aside_until_changed(const std::string& path, const store::Node& node,
                               const std::string& cause);

  /// Sends what the outbox holds.
  void tell_brokers();

  /// Answers once the brokers have acknowledged all that is committed, so that a client which asks
  /// any of them next sees the change. One stuck broker holds the answer only briefly.
  void answer_when_told(Caller caller, Calls::Response response);

  void wait(std::chrono::milliseconds limit, Waiter waiter);
  void wake_waiters() { progress_seen_.reset(); }

  /// After each turn: tells the brokers, answers who can be answered, and queues the next step.
  void conclude();

private:
  void end_wait(std::uint64_t waiter);
  void answer_ready_waiters();

  std::unique_ptr<StateMachine> partition_machine_;
  std::unique_ptr<StateMachine> replica_machine_;
  /// For each decision that is yet to be confirmed. Absent if the state machines have not seen it.
  std::deque<std::optional<std::vector<std::pair<std::size_t, Transition>>>> unconfirmed_;
  bool step_queued_ = false;
  std::map<std::uint64_t, Waiter> waiters_;
  std::uint64_t last_waiter_ = 0;
  /// Of this turn.
  std::shared_ptr<DueAnswers> due_;
  /// When the waiters were last asked: the history's end, and the topics.
  std::optional<std::pair<std::int64_t, std::int64_t>> progress_seen_;
};

} // namespace regent
