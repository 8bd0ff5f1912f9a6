// What the kit sees of the controllers' queues, and what it keeps out of them.
#pragma once

#include "messages/events.hpp"

#include <regent/testkit/events.hpp>

#include <map>
#include <memory>

namespace regent::testkit {

class World;

class EventLog {
public:
  explicit EventLog(World& world);

  /// For one life of a controller.
  [[nodiscard]] std::shared_ptr<const EventTap> tap(Node controller);
  [[nodiscard]] std::vector<SeenEvent>& handled() { return handled_; }
  /// By name: the core's, the requests, and those that modules have declared so far.
  [[nodiscard]] const auto& kinds() const { return kinds_; }

  void hold(EventFilter filter) { holds_.push_back(std::move(filter)); }
  [[nodiscard]] std::vector<SeenEvent> held() const;
  bool release_one(const EventFilter& filter);
  void release_all();
  /// The controller's life is over.
  void drop_held(Node controller);

private:
  struct Held {
    SeenEvent seen;
    Event event;
  };

  [[nodiscard]] SeenEvent see(Node controller, const Event& event) const;
  bool intercept(Node controller, Event& event);
  void note(Node controller, Transition transition);

  World* world_;
  std::map<std::string, const ControllerEvent::Kind*> kinds_;
  std::vector<SeenEvent> handled_;
  std::vector<EventFilter> holds_;
  std::vector<Held> held_;
};

} // namespace regent::testkit
