#pragma once

#include "actors/controller/task.hpp"
#include "messages/events.hpp"
#include "messages/instruments.hpp"

#include <absl/functional/function_ref.h>

#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>

namespace regent {

/// The one queue: a turn at a time, each to its end, in order of arrival. Only where clients have
/// filled it does a failure go ahead of their requests.
class ControllerEventManager {
public:
  /// `turn` takes the first event, and any that are to share its turn. It throws nothing.
  ControllerEventManager(InstrumentsPtr instruments, std::function<Task<>()> turn)
      : instruments_(std::move(instruments)), turn_(std::move(turn)) {}

  enum class Place : bool { Last, First };
  void put(Event event, Place place = Place::Last);

  /// Null if the queue is empty.
  [[nodiscard]] const Event* peek() const {
    return queue_.empty() ? nullptr : &queue_.front().event;
  }
  [[nodiscard]] Event take();

  enum class Pick : std::uint8_t { Take, Pass, Stop };
  /// Goes through the queue from its front. Those that are passed keep their places.
  void take_some(absl::FunctionRef<Pick(const Event&)> pick, absl::FunctionRef<void(Event&)> use);

  /// No further turn begins.
  void close() { closed_ = true; }
  [[nodiscard]] bool closed() const { return closed_; }
  /// Drops the turn in hand, with all that it waits for.
  void abandon_turn() { worker_.reset(); }

private:
  struct Queued {
    Event event;
    Instant since;
  };

  using Likeness = std::tuple<const ControllerEvent::Kind*, TermId, std::string>;

  [[nodiscard]] static std::optional<Likeness> likeness_of(const Event& event);
  void put_clients_last();
  Task<> drain();

  InstrumentsPtr instruments_;
  std::function<Task<>()> turn_;
  std::deque<Queued> queue_;
  /// The queued events of which a second would find only what the first will.
  std::set<Likeness> coalescing_;
  bool busy_ = false;
  bool closed_ = false;
  std::optional<Task<>> worker_;
};

} // namespace regent
