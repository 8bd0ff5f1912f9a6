#pragma once

#include "messages/events.hpp"

#include <chrono>
#include <functional>
#include <memory>

namespace regent::monitor {

/// Puts a request into the controller's queue, from any thread.
using Submit = std::function<void(event::Request)>;

/// Asks the controller from plain threads, with a time limit.
class Inquirer {
public:
  /// A question counts until the controller has dealt with it, even once its asker has given up.
  /// So readers cannot lengthen the queue of a controller that is stuck.
  static constexpr int most_outstanding = 4;

  Inquirer(Submit submit, std::chrono::milliseconds patience);

  /// RequestTimedOut if the controller is too busy to answer.
  [[nodiscard]] Reply ask(Calls::Request request) const;
  /// Ends all waiting, now and from now on.
  void close();

private:
  struct Desk;
  struct Question;

  Submit submit_;
  std::chrono::milliseconds patience_;
  std::shared_ptr<Desk> desk_;
};

} // namespace regent::monitor
