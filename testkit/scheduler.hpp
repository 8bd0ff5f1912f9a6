// An actor system that runs only when told to, one message at a time, on a virtual clock.
#pragma once

#include <regent/testkit/messages.hpp>

#include <regent/caf_compat.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace regent::testkit {

/// Each actor belongs to a node: the one on which the code that spawned it ran.
class Scheduler {
public:
  Scheduler();
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  [[nodiscard]] caf::actor_system& system();

  void run_on(Node node, const std::function<void()>& action);

  /// How many actors have a message and are not frozen.
  [[nodiscard]] std::size_t ready();
  /// Lets one of them handle one message. The one that has waited longest is at index 0.
  void run(std::size_t index);

  void set_frozen(Node node, bool frozen);
  /// Ends the node's actors ahead of whatever is in their mailboxes.
  void kill(Node node);
  void kill_all();
  /// The node's actors that have not ended, the oldest first.
  [[nodiscard]] std::vector<caf::actor_id> living_on(Node node) const;
  /// Ends one actor, as an exception in it would.
  void kill_actor(caf::actor_id actor);

  [[nodiscard]] std::optional<Duration> next_timer() const;
  /// Moves the clock forward to `time`, and sends the messages that are due.
  void set_time(Duration time);

private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

/// A behaviour for `self` that drops other messages, and errors, where CAF would end an actor.
[[nodiscard]] caf::behavior ignoring_all_but(caf::event_based_actor& self,
                                             const caf::message_handler& handler);

} // namespace regent::testkit
