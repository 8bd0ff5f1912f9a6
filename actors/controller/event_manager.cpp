#include "actors/controller/event_manager.hpp"

#include <algorithm>

namespace regent {

namespace {

/// Clients' requests that weigh no more than this together keep their places before a failure.
constexpr std::size_t light_load = 64;

/// Whether a leader, or the role, may depend on it.
bool is_urgent(const ControllerEvent& body) {
  using namespace event;
  if (const auto* asked = body.get_if<Request>()) {
    return std::holds_alternative<ControlledShutdown>(asked->request);
  }
  return body.get_if<BrokerChange>() != nullptr || body.get_if<BrokerModifications>() != nullptr ||
         body.get_if<LogDirEventNotification>() != nullptr ||
         body.get_if<LeaderAndIsrResponseReceived>() != nullptr ||
         body.get_if<ControllerChange>() != nullptr || body.get_if<Expire>() != nullptr;
}

/// One, and one for each row. Zero for all but a client's request.
std::size_t client_weight(const ControllerEvent& body) {
  const auto* asked = body.get_if<event::Request>();
  if (asked == nullptr) {
    return 0;
  }
  const auto weigh = []<class Request>(const Request& request) -> std::size_t {
    if constexpr (std::same_as<Request, AlterPartition> ||
                  std::same_as<Request, AllocateProducerIds> ||
                  std::same_as<Request, ControlledShutdown>) {
      return 0;
    } else if constexpr (requires { request.topics.size(); }) {
      return 1 + request.topics.size();
    } else if constexpr (requires { request.moves.size(); }) {
      return 1 + request.moves.size();
    } else if constexpr (requires { request.partitions->size(); }) {
      return 1 + (request.partitions ? request.partitions->size() : 0);
    } else {
      return 1;
    }
  };
  return std::visit(weigh, asked->request);
}

} // namespace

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
    const bool urgent = event.module.empty() && is_urgent(event.body);
    Queued queued{std::move(event), now_of(instruments_)};
    place == Place::First ? queue_.push_front(std::move(queued))
                          : queue_.push_back(std::move(queued));
    if (urgent) {
      put_clients_last();
    }
  }
  if (instruments_) {
    instruments_->queue_changed(queue_.size());
  }
  if (!std::exchange(busy_, true)) {
    worker_.emplace(drain());
  }
}

/// Each is as if it had been longer on its way. Their own order stays, and so does that of the
/// rest.
void ControllerEventManager::put_clients_last() {
  std::size_t weight = 0;
  for (const Queued& queued : queue_) {
    weight += client_weight(queued.event.body);
  }
  if (weight > light_load) {
    std::ranges::stable_partition(
        queue_, [](const Queued& each) { return client_weight(each.event.body) == 0; });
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

void ControllerEventManager::take_some(absl::FunctionRef<Pick(const Event&)> pick,
                                       absl::FunctionRef<void(Event&)> use) {
  constexpr std::size_t most_passed = 20'000;
  std::vector<Queued> passed;
  while (!queue_.empty() && passed.size() < most_passed) {
    const Pick picked = pick(queue_.front().event);
    if (picked == Pick::Stop) {
      break;
    }
    if (picked == Pick::Take) {
      Event event = take();
      use(event);
    } else {
      passed.push_back(std::move(queue_.front()));
      queue_.pop_front();
    }
  }
  std::ranges::move(passed.rbegin(), passed.rend(), std::front_inserter(queue_));
  if (instruments_) {
    instruments_->queue_changed(queue_.size());
  }
}

Task<> ControllerEventManager::drain() {
  while (!queue_.empty() && !closed_) {
    co_await turn_();
  }
  busy_ = false;
}

} // namespace regent
