#include "actors/controller/event_manager.hpp"

namespace regent {

auto ControllerEventManager::likeness_of(const Event& event) -> std::optional<Likeness> {
  if (const auto* change = event.body.get_if<event::ZnodeChange>()) {
    return Likeness{&event.body.kind(), event.term, event.module + ":" + change->path};
  }
  const bool coalesces =
      event.body.kind().coalesces && event.module.empty() && event.timer == TimerId();
  return coalesces ? std::optional(Likeness{&event.body.kind(), event.term, ""}) : std::nullopt;
}

void ControllerEventManager::put(Event event, Place place) {
  if (const auto likeness = likeness_of(event); !likeness || coalescing_.insert(*likeness).second) {
    Queued queued{std::move(event), now_of(instruments_)};
    place == Place::First ? queue_.push_front(std::move(queued))
                          : queue_.push_back(std::move(queued));
  }
  if (instruments_) {
    instruments_->queue_changed(queue_.size());
  }
  if (!std::exchange(busy_, true)) {
    worker_.emplace(drain());
  }
}

Event ControllerEventManager::take() {
  Event event = std::move(queue_.front().event);
  if (instruments_) {
    instruments_->event_taken(queue_.front().since);
    instruments_->queue_changed(queue_.size() - 1);
  }
  queue_.pop_front();
  if (const auto likeness = likeness_of(event)) {
    coalescing_.erase(*likeness);
  }
  return event;
}

Task<> ControllerEventManager::drain() {
  while (!queue_.empty() && !closed_) {
    co_await turn_();
  }
  busy_ = false;
}

} // namespace regent
