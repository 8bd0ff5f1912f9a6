#pragma once

#include "actors/controller/controller.hpp"

#include <deque>
#include <optional>
#include <set>
#include <utility>

namespace regent {

/// The queue and the dispatch: one event at a time, each to its end, in order of arrival.
class ControllerEventManager {
public:
  /// Opens a session, and stands for election once it has one.
  ControllerEventManager(ControllerSetup setup, Host& host);

  void enqueue(Event event);
  /// Stops without waiting for the event in hand.
  void abandon(Error cause) { controller_.stop(std::move(cause)); }

private:
  struct Queued {
    Event event;
    Instant since;
  };

  Task<> work();
  [[nodiscard]] Event take();
  Task<> dispatch(Event event);
  Task<> dispatch_request(event::Request request);
  void conclude();
  void report_turn();

  Host& host_;
  std::chrono::milliseconds shutdown_deadline_;
  InstrumentsPtr instruments_;
  Controller controller_;
  std::deque<Queued> queue_;
  /// The queued events that carry nothing, by kind and term. A second of the same would find only
  /// what the first will.
  std::set<std::pair<std::size_t, TermId>> queued_notices_;
  bool busy_ = false;
  bool stopping_ = false;
  /// Last, so that it is abandoned before anything that it uses is destroyed.
  std::optional<Task<>> worker_;
};

} // namespace regent
