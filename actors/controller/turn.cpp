// One turn of the queue: from an event to its handlers, and to the term's end if they fail.
#include "actors/controller/controller.hpp"
#include "actors/controller/interruptions.hpp"

namespace regent {

namespace {

/// After this long, beyond a hand-over, a shutdown waits no more for the event in hand or the
/// store.
constexpr std::chrono::milliseconds shutdown_patience{3000};

const event::Request* request_in(const Event* event) {
  return event != nullptr ? event->body.get_if<event::Request>() : nullptr;
}

const std::string& module_of(const Event& event) {
  const event::Request* asked = request_in(&event);
  const auto* call = asked != nullptr ? std::get_if<ModuleCall>(&asked->request) : nullptr;
  return call != nullptr ? call->module : event.module;
}

} // namespace

void Controller::enqueue(Event event) {
  if (setup_.tap && setup_.tap->intercept(event)) {
    return;
  }
  if (event.body.get_if<event::Shutdown>() == nullptr || !event.module.empty()) {
    events_.put(std::move(event));
  } else if (std::exchange(stopping_, true)) {
    stop();
  } else {
    // It does not wait its turn: the next controller redoes whatever it overtakes.
    host_.post_after(shutdown_patience + setup_.hand_over_patience, event);
    events_.put(std::move(event), ControllerEventManager::Place::First);
  }
}

Task<> Controller::take_turn() {
  if (setup_.instruments) {
    setup_.instruments->turn_began(state_of(*events_.peek()));
  }
  std::exception_ptr interruption;
  try {
    Task<> processing = process(events_.take());
    co_await processing;
    if (term_) {
      co_await share_deferred_commit();
      refusals_.after_turn(*term_);
      term_->conclude();
    }
  } catch (const std::exception&) {
    interruption = std::current_exception();
  } catch (...) {
    interruption =
        std::make_exception_ptr(TermFailed("something that is no std::exception was thrown"));
  }
  if (interruption) {
    co_await recover(interruption);
  }
  report_turn();
}

template <class... Bodies>
Task<> Controller::handle_any_of(const ControllerEvent& event) {
  std::optional<Task<>> handling;
  ((event.get_if<Bodies>() != nullptr ? void(handling.emplace(handle(*event.get_if<Bodies>())))
                                      : void()),
   ...);
  return handling ? *std::move(handling) : done();
}

Task<> Controller::process(Event event) {
  const TermId term = term_ ? term_->id : any_term;
  if ((event.term != any_term && event.term != term) ||
      (event.timer != TimerId() && !term_->on.rewind(event.timer))) {
    co_return;
  }
  note_taken(event);
  if (auto* request = event.body.get_if<event::Request>()) {
    co_await process_requests(std::move(*request));
    co_return;
  }
  // What a module posts is for that module alone, whatever its type.
  if (event.module.empty()) {
    using namespace event;
    if (const auto* watch = event.body.get_if<WatchRefused>()) {
      note_deafness(*watch, event.term);
    }
    co_await handle_any_of<Startup, ControllerChange, Reelect, Expire, BrokerChange,
                           BrokerModifications, BrokerProbed, ActorFailed, Shutdown, Preload,
                           RetryRefused>(event.body);
  }
  if (term_ && term_->id == term) {
    co_await term_->on.dispatch(event);
  }
}

Task<> Controller::process_requests(event::Request first) {
  std::vector<Asked> run;
  run.push_back({std::move(first.request), Caller(std::move(first.reply))});
  if (!term_) {
    return done();
  }
  gather(run);
  const Registry::Route& route = term_->on.route(run.front().request);
  return route.serve(*term_, std::move(run));
}

/// Requests of one kind keep their order. They go ahead of those of other kinds only where neither
/// could tell, and never ahead of any other event.
void Controller::gather(std::vector<Asked>& run) {
  using Pick = ControllerEventManager::Pick;
  const Registry& on = term_->on;
  const Registry::Route& route = on.route(run.front().request);
  const Footprint first = on.footprint(run.front().request);
  if (first.fills_a_turn() || request_in(events_.peek()) == nullptr) {
    return;
  }
  const bool kept_apart = route.overlaps == Registry::Overlaps::KeptApart;
  Footprints in_the_way;
  if (kept_apart) {
    in_the_way.add(first);
  }
  std::size_t weight = first.weight();
  const auto pick = [&](const Event& event) {
    const event::Request* next = request_in(&event);
    if (next == nullptr) {
      return Pick::Stop;
    }
    const Footprint footprint = on.footprint(next->request);
    const bool alike = &on.route(next->request) == &route;
    weight += alike ? footprint.weight() : 0;
    if (footprint.fills_a_turn() || weight > Footprint::turn_limit ||
        (alike && in_the_way.overlap(footprint))) {
      return Pick::Stop;
    }
    if (kept_apart || !alike) {
      in_the_way.add(footprint);
    }
    return alike ? Pick::Take : Pick::Pass;
  };
  events_.take_some(pick, [&](Event& joining) {
    note_taken(joining);
    event::Request& request = *joining.body.get_if<event::Request>();
    run.push_back({std::move(request.request), Caller(std::move(request.reply))});
  });
}

Task<> Controller::share_deferred_commit() {
  // If they cannot land together each has a commit of its own, and a failure may be waiting.
  constexpr std::size_t most = 200;
  for (std::size_t shared = 1; !term_->on.deferring_module().empty(); ++shared) {
    const Event* next = events_.peek();
    const bool joins = setup_.share_turns && next != nullptr && shared < most &&
                       module_of(*next) == term_->on.deferring_module();
    Task<> work = joins ? process(events_.take()) : term_->on.commit_deferred();
    co_await work;
  }
}

void Controller::note_taken(const Event& event) {
  if (term_) {
    ++term_->context.statistics.events;
  }
  if (setup_.tap) {
    setup_.tap->taken(event);
  }
}

ControllerState Controller::state_of(const Event& event) const {
  if (const event::Request* request = request_in(&event); request != nullptr && term_) {
    return term_->on.route(request->request).state;
  }
  if (term_ && event.body.get_if<event::Step>() != nullptr) {
    return term_->context.backlog.empty() ? ControllerState::TopicDeletion
                                          : ControllerState::TopicChange;
  }
  return event.body.kind().state;
}

void Controller::report_turn() const {
  if (!setup_.instruments) {
    return;
  }
  std::optional<TermGauges> gauges;
  if (term_) {
    const ControllerContext& context = term_->context;
    gauges = {context.epoch, context.members->brokers.size(),
              term_->set_aside.size() + live_brokers_.set_aside().size(), context.statistics,
              context.module_faults};
  }
  setup_.instruments->turn_ended(gauges);
  setup_.instruments->deafness_changed(deaf_to_.empty() ? std::string() : deaf_to_.begin()->first);
  // A standby is ready once it has read ahead, and sees nothing in its way.
  setup_.instruments->readiness_changed(
      session_.has_value(), term_ || (session_ && vetted_ && !backing_off_ && !epoch_unusable_ &&
                                      preloader_.has_read_all() && !live_brokers_.obstacle()));
}

} // namespace regent
