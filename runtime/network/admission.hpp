// Which calls the controller is given, so that its queue and its waiting callers have a bound.
#pragma once

#include "messages/calls.hpp"
#include "messages/wire/schema.hpp"
#include "runtime/network/options.hpp"

#include <mutex>

namespace regent::network {

/// One for all of a server's listeners, on any threads.
class Admission {
public:
  struct Ticket {
    bool is_brokers = false;
    std::size_t bytes = 0;
  };

  explicit Admission(CallLimits limits) : limits_(limits) {}

  [[nodiscard]] const CallLimits& limits() const { return limits_; }
  [[nodiscard]] static Ticket weigh(wire::ApiKey key, std::size_t wire_bytes, const Call& call);

  /// Counts the call and cuts its wait. A refusal is OperationNotAttempted while there is no room,
  /// and PolicyViolation for a call that is too large at any time.
  [[nodiscard]] Result<Ticket> admit(wire::ApiKey key, std::size_t wire_bytes, Call& call);
  [[nodiscard]] Error check_room(Ticket ticket);
  /// Once for each ticket, when its call has been answered.
  void release(Ticket ticket);

private:
  struct Load {
    std::size_t calls = 0;
    std::size_t bytes = 0;
  };

  [[nodiscard]] Error check_load(Ticket ticket) const;

  CallLimits limits_;
  std::mutex mutex_;
  Load brokers_;
  Load clients_;
};

} // namespace regent::network
