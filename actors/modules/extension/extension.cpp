#include "actors/modules/extension/extension.hpp"

#include "actors/controller/reads.hpp"
#include "actors/modules/modules.hpp"
#include "messages/format.hpp"
#include "messages/thrown_by.hpp"

#include <algorithm>
#include <deque>

namespace regent {

namespace {

/// On these a caller would send the request again, or take it for served.
bool misleads_callers(ErrorCode code) {
  return code == ErrorCode::None || code == ErrorCode::NotController ||
         code == ErrorCode::StaleControllerEpoch || code == ErrorCode::OperationNotAttempted;
}

template <class News>
bool is_wanted(const Term& term) {
  return term.on.handles(ControllerEvent::kind_of<News>());
}

template <class News>
void post_if_wanted(Term& term, News news) {
  if (is_wanted<News>(term)) {
    term.post(std::move(news));
  }
}

void post_changes(Term& term, const Decision& decision, const std::vector<bool>& landed) {
  event::PartitionsChanged news;
  for (std::size_t index = 0; index < landed.size(); ++index) {
    const PartitionChange& change = decision.changes[index];
    if (landed[index] && term.context.at(change.key).state != change.before) {
      news.partitions.push_back(term.context.at(change.key).state);
    }
  }
  if (!news.partitions.empty()) {
    term.post(std::move(news));
  }
}

/// From the end of the failover on, which would otherwise look like every broker's start.
void pass_hooks_on_as_events(Term& term) {
  term.on.brokers_failed.add(
      [](Term& now, const BrokerList& ids) { post_if_wanted(now, event::BrokersFailed{ids}); });
  term.on.brokers_started.add(
      [](Term& now, const BrokerList& ids) { post_if_wanted(now, event::BrokersStarted{ids}); });
  term.on.settings_changed.add(
      [](Term& now, const Settings&) { post_if_wanted(now, event::SettingsChanged{}); });
  term.on.deletion_begun.emplace_back(
      [](Term& now, const Topic& topic) { post_if_wanted(now, event::DeletionBegun{topic.name}); });
  if (is_wanted<event::PartitionsChanged>(term)) {
    term.on.partitions_committed.add(post_changes);
  }
}

Task<Result<DescribeModules::Response>> describe_modules(const std::deque<Extension>& extensions,
                                                         Term& /*term*/,
                                                         DescribeModules /*request*/) {
  DescribeModules::Response rows;
  std::ranges::transform(extensions, std::back_inserter(rows), &Extension::health);
  co_return rows;
}

} // namespace

void declare_extensions(Term& term, const std::vector<Module>& modules) {
  auto& extensions = term.on.state<std::deque<Extension>>();
  for (const Module& module : modules) {
    term.on.term_loading.add([&extension = extensions.emplace_back(term, module.name),
                              module](Term&) { return extension.start(module); });
  }
  term.on.term_started.add(pass_hooks_on_as_events);
  term.on.request<DescribeModules>(std::bind_front(describe_modules, std::cref(extensions)));
}

Error Extension::fault(ErrorCode code, const std::string& what, std::int64_t times) {
  health_.faults += times;
  term_.context.module_faults += times;
  // Its text may be as long as a module likes.
  health_.last_fault = printable(what.substr(0, 2000));
  Error error = failure(code, "module {}: {}", health_.name, health_.last_fault);
  term_.log.error("{}", error.message);
  return error;
}

Task<> Extension::start(const Module& module) {
  Error error = co_await records_.load();
  if (const auto thrown = error ? std::nullopt : thrown_by([&] { parts_ = module.make(); })) {
    error = {ErrorCode::UnknownServerError, "making it threw: " + *thrown};
  }
  if (error) {
    health_.running = false;
    fault(error.code, "it is left out of this term, as " + error.message);
    co_return;
  }
  declare_events();
  declare_timers();
  declare_jobs();
  declare_policies();
  for (const auto& [name, handler] : parts_.requests) {
    if (!term_.on.call(health_.name, name, [this, &handler](Term&, ModuleCall call, Caller caller) {
          return serve(handler, std::move(call), std::move(caller));
        })) {
      fault(ErrorCode::InvalidConfig,
            fmt::format("the request name {} is taken; the first handler stays", name));
    }
  }
  if (term_.context.leader_policy.module == health_.name) {
    // By this `regent what-if` knows that it may not be the one to choose.
    co_await records_.ensure_parent();
  }
}

void Extension::declare_events() {
  for (const auto& [kind, handler] : parts_.events) {
    if (!handled_.insert(kind).second) {
      fault(ErrorCode::InvalidConfig,
            fmt::format("the event {} is taken; the first handler stays", kind->name));
      continue;
    }
    term_.on.event(*kind, health_.name, [this, &handler](Term&, const Event& event) {
      open_posts_ -= open_posts_ > 0 && !event.module.empty() && event.timer == TimerId() ? 1 : 0;
      return run(event.body.kind().name,
                 [this, &handler, &event] { return handler(view_, event.body); });
    });
  }
  for (const Listener& listener : parts_.listeners) {
    using enum PathListenerSpec::Scope;
    term_.on.listener({health_.name + "'s listener", listener.path,
                       listener.children ? NodeAndChildren : Node,
                       event::ZnodeChange{listener.path}, health_.name});
  }
  term_.on.event(ControllerEvent::kind_of<event::ZnodeChange>(), health_.name,
                 [this](Term&, const Event& event) {
                   return read_for_listeners(event.body.get_if<event::ZnodeChange>()->path);
                 });
}

void Extension::declare_timers() {
  for (const auto& timer : parts_.timers) {
    const auto schedule_of = [this, &timer](const Settings& settings) {
      Schedule schedule;
      const auto thrown = thrown_by([&] { schedule = timer.schedule(public_part(settings)); });
      if (thrown || schedule.interval.count() <= 0 || !handled_.contains(&timer.event.kind())) {
        fault(ErrorCode::InvalidConfig,
              fmt::format("its timer for {} is off: {}", timer.event.kind().name,
                          thrown ? "its schedule threw: " + *thrown
                                 : "it needs an interval above zero, and a handler"));
        return Schedule();
      }
      return Schedule{std::min(schedule.first, longest_delay),
                      std::min(schedule.interval, longest_delay)};
    };
    term_.on.timer(schedule_of, timer.event, health_.name);
  }
}

Task<> Extension::read_for_listeners(std::string path) {
  for (const Listener& listener : parts_.listeners) {
    if (listener.path != path) {
      continue;
    }
    Reads reads;
    listener.children ? reads.children(path) : reads.data(path);
    auto nodes = co_await reads.from(term_.host);
    store::Node& node = nodes.front();
    if (!node.exists() && !absent(node)) {
      fault(ErrorCode::InvalidConfig,
            fmt::format("its listener cannot read \"{}\": it is no path, or an ACL forbids it",
                        path));
      continue;
    }
    const Znode znode{path, node.exists(), std::move(node.data), std::move(node.children)};
    auto running = run(path, [&] { return listener.handle(view_, znode); });
    co_await running;
  }
}

Task<> Extension::serve(const RequestHandler& handler, ModuleCall call, Caller caller) {
  struct Waiting {
    Caller caller;
    Result<ModuleCall::Response> response;
  };
  const auto waiting = std::make_shared<Waiting>(Waiting{std::move(caller), {}});
  const auto handle = [&] {
    Answered<ModuleCall> answered = handler(view_, call);
    const auto& response = waiting->response = std::move(answered.response);
    if (response && response->body.size() > ModuleCall::max_bytes) {
      throw std::length_error(fmt::format("a response may take {} bytes", ModuleCall::max_bytes));
    }
    return std::move(answered.proposal);
  };
  const auto answer = [waiting](const Error& error) {
    auto& response = waiting->response;
    if (error) {
      response = error;
    } else if (!response && misleads_callers(response.error().code)) {
      response = Error{ErrorCode::UnknownServerError, to_string(response.error())};
    }
    waiting->caller.answer(response ? Calls::Response(*std::move(response)) : response.error());
  };
  auto running = run(call.request, handle, answer);
  co_await running;
}

} // namespace regent
