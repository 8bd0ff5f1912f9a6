#include "actors/controller/event_manager.hpp"

namespace regent {

namespace {

bool coalesces(const Event& event) {
  return event.body.kind().coalesces && event.module.empty() && event.timer == TimerId();
}

} // namespace

void ControllerEventManager::put(Event event, Place place) {
  if (!coalesces(event) || coalescing_.emplace(&event.body.kind(), event.term).second) {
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
  if (coalesces(event)) {
    coalescing_.erase({&event.body.kind(), event.term});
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
