#include "testkit/event_log.hpp"

#include "messages/overloaded.hpp"
#include "testkit/bodies.hpp"
#include "testkit/world.hpp"

namespace regent::testkit {

namespace {

/// Those that no module declares.
using CoreEvent =
    std::variant<event::Startup, event::ControllerChange, event::Reelect, event::Expire,
                 event::BrokerChange, event::BrokerModifications, event::BrokerProbed,
                 event::ActorFailed, event::Shutdown, event::Preload>;

/// An event on its way back to its controller, which no hold is to catch again.
struct Released {
  Event event;
};

} // namespace

EventLog::EventLog(World& world) : world_(&world) {
  const auto learn = [this]<class T>(std::type_identity<T>) {
    kinds_.emplace(ControllerEvent::kind_of<T>().name, &ControllerEvent::kind_of<T>());
  };
  for_each_alternative<CoreEvent>(learn);
  for_each_alternative<Calls::Request>(learn);
}

std::shared_ptr<const EventTap> EventLog::tap(Node controller) {
  return std::make_shared<const EventTap>(EventTap{
      .intercept = std::bind_front(&EventLog::intercept, this, controller),
      .taken = [this,
                controller](const Event& event) { handled_.push_back(see(controller, event)); },
      .transitioned = std::bind_front(&EventLog::note, this, controller),
      .declared = [this](const ControllerEvent::Kind& kind) { kinds_.emplace(kind.name, &kind); }});
}

SeenEvent EventLog::see(Node controller, const Event& event) const {
  const auto* asked = event.body.get_if<event::Request>();
  const auto unwrap = [](const auto& request) { return ControllerEvent(request); };
  ControllerEvent body = asked != nullptr ? std::visit(unwrap, asked->request) : event.body;
  const auto* call = body.get_if<ModuleCall>();
  return {controller, call != nullptr ? call->request : body.kind().name,
          call != nullptr ? call->module : event.module, std::move(body), world_->network().now()};
}

bool EventLog::intercept(Node controller, Event& event) {
  if (auto* released = event.body.get_if<Released>()) {
    event = Event(std::move(released->event));
    return false;
  }
  if (holds_.empty()) {
    return false;
  }
  SeenEvent seen = see(controller, event);
  if (std::ranges::none_of(holds_, [&](const EventFilter& hold) { return hold.matches(seen); })) {
    return false;
  }
  held_.push_back({std::move(seen), std::move(event)});
  return true;
}

void EventLog::note(Node controller, Transition transition) {
  const auto cause =
      std::ranges::find(handled_.rbegin(), handled_.rend(), controller, &SeenEvent::controller);
  // The transcript may have been cleared in mid-turn.
  if (cause != handled_.rend()) {
    std::visit(Overloaded{[&](PartitionTransition& made) {
                            cause->partition_transitions.push_back(std::move(made));
                          },
                          [&](ReplicaTransition& made) {
                            cause->replica_transitions.push_back(std::move(made));
                          }},
               transition);
  }
}

std::vector<SeenEvent> EventLog::held() const {
  std::vector<SeenEvent> events;
  std::ranges::transform(held_, std::back_inserter(events), &Held::seen);
  return events;
}

bool EventLog::release_one(const EventFilter& filter) {
  const auto found =
      std::ranges::find_if(held_, [&](const Held& each) { return filter.matches(each.seen); });
  if (found == held_.end()) {
    return false;
  }
  compat::post(world_->machine(found->seen.controller).controller,
               Event{Released{std::move(found->event)}});
  held_.erase(found);
  return true;
}

void EventLog::release_all() {
  holds_.clear();
  while (!held_.empty()) {
    release_one({});
  }
}

void EventLog::drop_held(Node controller) {
  std::erase_if(held_, [controller](const Held& each) {
    const auto* asked = each.event.body.get_if<event::Request>();
    if (each.seen.controller == controller && asked != nullptr) {
      asked->reply({Error{ErrorCode::NetworkException, "the controller has gone"}});
    }
    return each.seen.controller == controller;
  });
}

} // namespace regent::testkit
