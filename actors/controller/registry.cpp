#include "actors/controller/registry.hpp"

#include "actors/controller/term/term.hpp"
#include "messages/format.hpp"
#include "messages/printable.hpp"

#include <algorithm>

namespace regent {

void Registry::event(const ControllerEvent::Kind& kind, std::string module, Handler handler) {
  if (term_.setup.tap) {
    term_.setup.tap->declared(kind);
  }
  handlers_.emplace(&kind, std::pair(std::move(module), std::move(handler)));
}

void Registry::listener(PathListenerSpec spec, std::string also) {
  std::string prefix = also.empty() ? spec.path : std::move(also);
  listeners_.emplace_back(std::move(spec), std::move(prefix));
}

void Registry::timer(std::function<Schedule(const Settings&)> schedule, ControllerEvent event,
                     std::string module) {
  timers_.push_back({std::move(schedule), {std::move(event), term_.id, std::move(module)}});
}

bool Registry::call(std::string module, std::string request, CallHandler serve) {
  return calls_.emplace(std::pair(std::move(module), std::move(request)), std::move(serve)).second;
}

Footprint Registry::footprint(const Calls::Request& request) const {
  Footprint footprint;
  if (const Route& its = route(request); its.trace && term_.setup.share_turns) {
    footprint.add_weight(1);
    its.trace(request, footprint);
  } else {
    footprint.add_everything();
  }
  return footprint;
}

Task<> Registry::serve_call(ModuleCall call, Caller caller) const {
  const auto found = calls_.find({call.module, call.request});
  if (found == calls_.end()) {
    caller.answer(failure(ErrorCode::UnsupportedVersion,
                          "controller {} runs no module {} that answers {}", term_.context.id,
                          printable(call.module), printable(call.request)));
  } else if (call.body.size() > ModuleCall::max_bytes) {
    caller.answer(failure(ErrorCode::InvalidRequest, "{} takes {} bytes, and the limit is {}",
                          call.request, call.body.size(), ModuleCall::max_bytes));
  } else {
    return found->second(term_, std::move(call), std::move(caller));
  }
  return done();
}

void Registry::start() {
  // Each listener begins with an event, which takes up whatever is waiting at its path.
  for (const auto& [spec, prefix] : listeners_) {
    listening_.push_back(term_.host.start(spec, term_.id));
  }
  follow_schedules();
  settings_changed.add([this](Term&, const Settings&) { follow_schedules(); });
}

void Registry::follow_schedules() {
  for (Timer& timer : timers_) {
    const Schedule schedule = timer.schedule(term_.context.settings);
    if (std::exchange(timer.interval, schedule.interval) != schedule.interval) {
      wind(timer, schedule.first);
    }
  }
}

void Registry::wind(Timer& timer, std::chrono::milliseconds delay) {
  timer.event.timer = last_timer_ = last_timer_.next();
  if (timer.interval.count() > 0) {
    term_.host.post_after(delay, timer.event);
  }
}

bool Registry::rewind(TimerId timer) {
  const auto found =
      std::ranges::find(timers_, timer, [](const Timer& each) { return each.event.timer; });
  if (found != timers_.end()) {
    wind(*found, found->interval);
  }
  return found != timers_.end();
}

Task<> Registry::dispatch(const Event& event) const {
  for (auto [entry, end] = handlers_.equal_range(&event.body.kind()); entry != end; ++entry) {
    if (event.module.empty() || event.module == entry->second.first) {
      co_await entry->second.second(term_, event);
    }
  }
}

void Registry::reconsider(const std::string& path) const {
  for (const auto& [spec, prefix] : listeners_) {
    if (spec.module.empty() && path.starts_with(prefix)) {
      term_.post(spec.event);
    }
  }
}

} // namespace regent
