#include "actors/controller/event_manager.hpp"

#include "actors/controller/activity.hpp"
#include "actors/modules/modules.hpp"

#include <chrono>
#include <type_traits>

namespace regent {

namespace {

/// After this long, beyond a hand-over, a shutdown waits no more for the event in hand or the
/// store.
constexpr std::chrono::milliseconds shutdown_patience{3000};
constexpr std::size_t proposals_per_group = 2000;

bool carries_nothing(const Event& event) {
  return std::visit([]<class Body>(const Body&) { return std::is_empty_v<Body>; }, event.body);
}

event::Request* isr_request(Event& event) {
  auto* request = std::get_if<event::Request>(&event.body);
  return request != nullptr && std::holds_alternative<AlterPartition>(request->request) ? request
                                                                                        : nullptr;
}

Task<> nothing() {
  co_return;
}

} // namespace

ControllerEventManager::ControllerEventManager(ControllerSetup setup, Host& host)
    : host_(host), shutdown_deadline_(shutdown_patience + setup.hand_over_patience),
      instruments_(setup.instruments), controller_(std::move(setup), host) {
  host_.open_session();
}

void ControllerEventManager::enqueue(Event event) {
  if (std::holds_alternative<event::Shutdown>(event.body)) {
    if (std::exchange(stopping_, true)) {
      controller_.stop();
      return;
    }
    // The one event that does not wait its turn: the next controller redoes whatever it overtakes.
    queue_.push_front({event, now_of(instruments_)});
    host_.post_after(shutdown_deadline_, std::move(event));
  } else if (!carries_nothing(event) ||
             queued_notices_.emplace(event.body.index(), event.term).second) {
    queue_.push_back({std::move(event), now_of(instruments_)});
  }
  if (instruments_) {
    instruments_->queue_changed(queue_.size());
  }
  if (!std::exchange(busy_, true)) {
    worker_.emplace(work());
  }
}

Task<> ControllerEventManager::work() {
  while (!queue_.empty() && !controller_.stopped()) {
    if (instruments_) {
      instruments_->turn_began(activity_of(queue_.front().event, controller_.term()));
    }
    std::exception_ptr interruption;
    try {
      Task<> handling = dispatch(take());
      co_await handling;
      conclude();
    } catch (const std::exception&) {
      interruption = std::current_exception();
    }
    if (interruption) {
      co_await controller_.recover(interruption);
    }
    report_turn();
  }
  busy_ = false;
}

Event ControllerEventManager::take() {
  Event event = std::move(queue_.front().event);
  if (instruments_) {
    instruments_->event_taken(queue_.front().since);
    instruments_->queue_changed(queue_.size() - 1);
  }
  queue_.pop_front();
  queued_notices_.erase({event.body.index(), event.term});
  return event;
}

Task<> ControllerEventManager::dispatch(Event event) {
  Term* term = controller_.term();
  if (event.term != any_term && (term == nullptr || term->id != event.term)) {
    return nothing();
  }
  if (term != nullptr) {
    ++term->context.statistics.events;
  }
  return std::visit(
      [&]<class Body>(Body& body) {
        if constexpr (std::is_same_v<Body, event::Request>) {
          return dispatch_request(std::move(body));
        } else if constexpr (requires { controller_.handle(std::move(body)); }) {
          return controller_.handle(std::move(body));
        } else {
          return term != nullptr ? handle(*term, std::move(body)) : nothing();
        }
      },
      event.body);
}

Task<> ControllerEventManager::dispatch_request(event::Request request) {
  Caller caller(std::move(request.reply));
  Term* term = controller_.term();
  if (term == nullptr) {
    return nothing();
  }
  return std::visit(
      [&]<class Request>(Request& body) {
        if constexpr (std::is_same_v<Request, AlterPartition>) {
          // ISR changes that follow one another share a commit. Any other event closes the group.
          std::size_t proposals = body.proposals.size();
          std::vector<IsrCall> calls;
          calls.push_back({std::move(body), std::move(caller)});
          while (proposals < proposals_per_group && !queue_.empty() &&
                 isr_request(queue_.front().event) != nullptr) {
            auto next = std::get<event::Request>(take().body);
            calls.push_back(
                {std::get<AlterPartition>(std::move(next.request)), Caller(std::move(next.reply))});
            proposals += calls.back().request.proposals.size() + 1;
            ++term->context.statistics.events;
          }
          return serve(*term, std::move(calls));
        } else {
          return serve(*term, std::move(body), std::move(caller));
        }
      },
      request.request);
}

void ControllerEventManager::conclude() {
  Term* term = controller_.term();
  if (term == nullptr) {
    return;
  }
  term->tell_brokers();
  term->answer_ready_waiters();
  if (has_steps_to_take(*term) && !std::exchange(term->step_queued, true)) {
    term->post(event::Step{});
  }
}

void ControllerEventManager::report_turn() {
  if (!instruments_) {
    return;
  }
  std::optional<TermGauges> gauges;
  if (const Term* term = controller_.term()) {
    gauges = {term->context.epoch, term->context.members->brokers.size(),
              term->set_aside.size() + term->live_brokers.set_aside().size(),
              term->context.statistics};
  }
  instruments_->turn_ended(gauges);
  instruments_->readiness_changed(controller_.has_session(), controller_.ready());
}

} // namespace regent
