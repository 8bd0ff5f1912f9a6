// What the modules of one term have declared. This is all that the core knows of them, and all
// that they know of each other.
#pragma once

#include "actors/controller/caller.hpp"
#include "actors/controller/footprint.hpp"
#include "actors/controller/host.hpp"

#include <regent/module.hpp>

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace regent {

class Term;

/// Long work is done in slices of about this many, between other events.
inline constexpr std::size_t partitions_per_step = 5000;

/// A moment that modules can act on, in the order in which they were declared. It comes once for a
/// batch, never for each partition.
template <class... Arguments>
class Hook {
public:
  /// The subscriber is a coroutine, which is awaited, or a plain function.
  template <class Subscriber>
  void add(Subscriber subscriber) {
    if constexpr (std::is_void_v<std::invoke_result_t<Subscriber, Term&, const Arguments&...>>) {
      subscribers_.emplace_back([subscriber](Term& term, const Arguments&... arguments) {
        subscriber(term, arguments...);
        return done();
      });
    } else {
      subscribers_.emplace_back(std::move(subscriber));
    }
  }

  Task<> operator()(Term& term, const Arguments&... arguments) const {
    for (const auto& subscriber : subscribers_) {
      co_await subscriber(term, arguments...);
    }
  }

private:
  std::vector<std::function<Task<>(Term&, const Arguments&...)>> subscribers_;
};

/// A request with whoever waits for its answer.
struct Asked {
  Calls::Request request;
  Caller caller;
};

class Registry {
public:
  explicit Registry(Term& term) : term_(term) {}

  // For a module to declare.

  /// Makes state that lasts as long as the term.
  template <class State, class... Arguments>
  State& state(Arguments&&... arguments) {
    const auto made = std::make_shared<State>(std::forward<Arguments>(arguments)...);
    states_.push_back(made);
    return *made;
  }

  using Handler = std::function<Task<>(Term&, const Event&)>;
  void event(const ControllerEvent::Kind& kind, std::string module, Handler handler);
  /// The handler takes the term, and the event too if that carries anything.
  template <class Body, class Handle>
  void event(Handle handle) {
    if constexpr (std::is_empty_v<Body>) {
      event(ControllerEvent::kind_of<Body>(), {},
            [handle](Term& term, const Event&) { return handle(term); });
    } else {
      event(ControllerEvent::kind_of<Body>(), {}, [handle](Term& term, const Event& queued) {
        return handle(term, *queued.body.get_if<Body>());
      });
    }
  }

  /// Its event is posted too when a znode that was set aside below `also`, or its path, changes.
  void listener(PathListenerSpec spec, std::string also = {});
  /// An interval of zero stops it until the settings change.
  void timer(std::function<Schedule(const Settings&)> schedule, ControllerEvent event,
             std::string module = {});

  /// One of Calls. The handler takes the term, the request and its Caller.
  template <class Request, class Serve>
  void request(ControllerState state, Serve serve) {
    route_of<Request>() = {state, [serve](Term& term, std::vector<Asked> run) {
                             return serve(term, std::get<Request>(std::move(run[0].request)),
                                          std::move(run[0].caller));
                           }};
  }
  /// Whether a handler can be given requests that overlap, and takes them in their order.
  enum class Overlaps : bool { KeptApart, Allowed };
  /// One whose requests share a turn where their footprints allow. The handler takes them all.
  template <class Request>
  void requests(ControllerState state, void (*trace)(const Term&, const Request&, Footprint&),
                std::function<Task<>(Term&, std::vector<Asked>)> serve,
                Overlaps overlaps = Overlaps::KeptApart) {
    route_of<Request>() = {state, std::move(serve),
                           [this, trace](const Calls::Request& request, Footprint& footprint) {
                             trace(term_, std::get<Request>(request), footprint);
                           },
                           overlaps};
  }

  /// Puts a module's commit off to the end of the turn, which its next events in the queue then
  /// share.
  void defer(std::string module, std::function<Task<>()> commit) {
    deferred_ = {std::move(module), std::move(commit)};
  }
  /// Empty if there is none.
  [[nodiscard]] const std::string& deferring_module() const { return deferred_.first; }
  Task<> commit_deferred() {
    const auto commit = std::exchange(deferred_, {}).second;
    return commit ? commit() : done();
  }

  /// One that travels as a ModuleCall. False if that name is taken.
  using CallHandler = std::function<Task<>(Term&, ModuleCall, Caller)>;
  bool call(std::string module, std::string request, CallHandler serve);
  /// The same for a built-in module, whose handler gives a Task of the request's Result.
  template <ModuleRequest Request, class Serve>
  void request(Serve serve) {
    call(Request::module, unqualified_name(typeid(Request)),
         std::bind_front(serve_encoded<Request, Serve>, serve));
  }

  /// Before the topics are read, and before any broker has been told anything.
  Hook<> term_loading;
  Hook<> term_started;
  /// The registrations or a broker's config may have changed.
  Hook<> live_brokers_read;
  /// Before the elections that their loss calls for, and after those that their start allows.
  Hook<BrokerList> brokers_failed;
  Hook<BrokerList> brokers_started;
  /// Its leaderships have been moved, and it is about to be told so.
  Hook<BrokerId> broker_stopping;
  /// With the settings as they were.
  Hook<Settings> settings_changed;
  Hook<> topics_loaded;
  /// Not awaited, as a deletion begins in the midst of other work.
  std::vector<std::function<void(Term&, const Topic&)>> deletion_begun;
  /// The drafts have been used up: a change that has landed is in the context.
  Hook<Decision, std::vector<bool>> partitions_committed;
  /// The next slice of long work.
  Hook<> step;
  /// Someone asks what the topic of this name is waiting for.
  Hook<std::string, Explanation*> explaining;
  Hook<Decision> leader_policy_failed;

  /// Optional. These ask the policies, and check their answers.
  std::function<Result<std::vector<BrokerList>>(const PlacementQuestion&)> place;
  std::string placing_module;
  std::vector<std::function<Error(const AdmissionQuestion&)>> admit;
  std::vector<ShutdownPolicy> hold_shutdown;

  // For the core.

  struct Route {
    ControllerState state = ControllerState::Idle;
    std::function<Task<>(Term&, std::vector<Asked>)> serve;
    /// Null if each request has a turn to itself.
    std::function<void(const Calls::Request&, Footprint&)> trace;
    Overlaps overlaps = Overlaps::KeptApart;
  };
  [[nodiscard]] const Route& route(const Calls::Request& request) const {
    return routes_.at(request.index());
  }
  [[nodiscard]] Footprint footprint(const Calls::Request& request) const;
  Task<> serve_call(ModuleCall call, Caller caller) const;

  /// Starts the listeners and the timers.
  void start();
  /// Sets a timer for its next round. False if its event is to be dropped.
  [[nodiscard]] bool rewind(TimerId timer);
  [[nodiscard]] bool handles(const ControllerEvent::Kind& kind) const {
    return handlers_.contains(&kind);
  }
  Task<> dispatch(const Event& event) const;
  /// Has whoever set the znode aside look at it again.
  void reconsider(const std::string& path) const;

private:
  struct Timer {
    std::function<Schedule(const Settings&)> schedule;
    Event event;
    std::chrono::milliseconds interval{0};
  };

  template <class Request, class Serve>
  static Task<> serve_encoded(Serve serve, Term& term, ModuleCall call, Caller caller) {
    const auto request = ModuleCall::decode<Request>(call.body);
    if (!request) {
      caller.answer(request.error());
      co_return;
    }
    const auto response = co_await serve(term, *request);
    caller.answer(response ? Calls::Response(ModuleCall::Response{ModuleCall::encode(*response)})
                           : response.error());
  }

  template <class Request>
  Route& route_of() {
    return routes_.at(Calls::Request(Request{}).index());
  }

  void follow_schedules();
  void wind(Timer& timer, std::chrono::milliseconds delay);

  Term& term_;
  std::vector<std::shared_ptr<void>> states_;
  std::multimap<const ControllerEvent::Kind*, std::pair<std::string, Handler>> handlers_;
  std::array<Route, std::variant_size_v<Calls::Request>> routes_;
  std::map<std::pair<std::string, std::string>, CallHandler> calls_;
  std::vector<std::pair<PathListenerSpec, std::string>> listeners_;
  std::vector<std::unique_ptr<Child>> listening_;
  std::vector<Timer> timers_;
  TimerId last_timer_;
  std::pair<std::string, std::function<Task<>()>> deferred_;
};

} // namespace regent
