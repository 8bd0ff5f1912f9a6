// The shell around Controller: messages become events, and its calls on Host become messages.
#include "actors/controller_actor.hpp"

#include "actors/channels/channel_manager_actor.hpp"
#include "actors/channels/probe_actor.hpp"
#include "actors/controller/controller.hpp"
#include "actors/controller/interruptions.hpp"
#include "actors/listeners/listener_actor.hpp"
#include "actors/modules/modules.hpp"
#include "actors/state_machines/state_machine_actor.hpp"
#include "messages/owned.hpp"

#include <fmt/format.h>

#include <map>
#include <memory>
#include <utility>

namespace regent {

namespace {

using Self = ControllerActor::pointer;

/// The shell's own timers, which never enter the queue.
struct Beat {};
struct Reopen {};
constexpr std::chrono::milliseconds shell_interval{1000};

/// The children whose death would be a failure, with their names and terms.
using Children = std::map<caf::actor_addr, std::pair<std::string, TermId>>;

/// `on_arrival`, if given, runs before whoever waits for the reply.
template <class Response, class Handle, class Request>
Pending<Response> pending_reply(Self self, const Handle& receiver, Request request,
                                std::function<void()> on_arrival = {}) {
  const Pending<Response> pending;
  compat::ask(
      self, receiver, std::move(request),
      [pending, on_arrival = std::move(on_arrival)](Response& response) {
        if (on_arrival) {
          on_arrival();
        }
        pending.deliver(std::move(response));
      },
      [pending, self](const caf::error& error) {
        pending.fail(std::make_exception_ptr(TermFailed("one of its actors did not answer: " +
                                                        compat::describe(self->system(), error))));
      });
  return pending;
}

template <class Interface, class Handle>
class ChildActor : public Interface {
public:
  ChildActor(Self self, Children& children, Handle handle, std::string_view name, TermId term)
      : self_(self), children_(children), handle_(std::move(handle)) {
    children_.try_emplace((*handle_).address(), std::string(name), term);
  }
  ChildActor(const ChildActor&) = delete;
  ChildActor(ChildActor&&) = delete;
  ChildActor& operator=(const ChildActor&) = delete;
  ChildActor& operator=(ChildActor&&) = delete;
  ~ChildActor() override { children_.erase((*handle_).address()); }

protected:
  template <class Message>
  void tell(Message message) {
    compat::send(self_, *handle_, std::move(message));
  }
  [[nodiscard]] Self self() const { return self_; }
  [[nodiscard]] const Handle& handle() const { return *handle_; }

private:
  Self self_;
  Children& children_;
  Owned<Handle> handle_;
};

class NodeWatcherChild final : public ChildActor<NodeWatcher, NodeListenerActor> {
public:
  using ChildActor::ChildActor;

  void watch(std::vector<SeenZnode> nodes) override {
    if (!nodes.empty()) {
      tell(WatchNodes{std::move(nodes)});
    }
  }
};

class StateMachineChild final : public ChildActor<StateMachine, StateMachineActor> {
public:
  StateMachineChild(Self self, Children& children, StateMachineActor handle, std::string_view name,
                    TermId term, bool& planning, const Supervision& supervision)
      : ChildActor(self, children, std::move(handle), name, term), planning_(planning),
        supervision_(supervision) {}
  ~StateMachineChild() override { planning_ = false; }

  Pending<Decision> plan(std::shared_ptr<const ControllerContext> context,
                         Decision decision) override {
    planning_ = true;
    return pending_reply<Decision>(self(), handle(),
                                   PlanTransitions{std::move(context), std::move(decision)},
                                   [planning = &planning_, pulse = supervision_.pulse] {
                                     *planning = false;
                                     // The next plan may follow at once, and the limit is on each.
                                     if (pulse) {
                                       pulse->beat();
                                     }
                                   });
  }
  void confirm(std::vector<bool> landed) override { tell(ConfirmTransitions{std::move(landed)}); }
  void forget(PartitionKeys keys) override { tell(ForgetPartitions{std::move(keys)}); }

private:
  bool& planning_;
  const Supervision& supervision_;
};

class ChannelsChild final : public ChildActor<Channels, ChannelManager> {
public:
  using ChildActor::ChildActor;

  void set_route(Route route) override { tell(std::move(route)); }
  void add(BrokerInfo broker) override { tell(AddBroker{std::move(broker)}); }
  void remove(BrokerId broker) override { tell(RemoveBroker{broker}); }
  void send(Dispatch dispatch) override { tell(std::move(dispatch)); }
  void drain(std::chrono::milliseconds limit, std::function<void()> then) override {
    compat::ask(
        self(), handle(), Drain{limit}, [then](Drained) { then(); },
        [then](const caf::error&) { then(); });
  }
  Pending<Silences> silences() override {
    return pending_reply<Silences>(self(), handle(), ListSilences{});
  }
};

void run_job(caf::event_based_actor* self, const std::function<Event()>& job,
             const EventSink& sink) {
  compat::send(self, sink, job());
}

/// The one actor on which the queue is drained, where Kafka has a thread.
class ControllerEventThread final : public Host {
public:
  ControllerEventThread(Self self, ControllerSetup setup, StoreActor store, LinkFactory links,
                        Supervision supervision)
      : self_(self), store_(std::move(store)), links_(std::move(links)),
        supervision_(std::move(supervision)), log_(setup.log), instruments_(setup.instruments),
        threads_for_jobs_(setup.threads_for_jobs),
        controller_(std::move(setup), *this, declare_modules) {}

  static ControllerActor::behavior_type behavior(Self self, ControllerSetup setup, StoreActor store,
                                                 LinkFactory links, Supervision supervision) {
    auto host = std::make_shared<ControllerEventThread>(self, std::move(setup), std::move(store),
                                                        std::move(links), std::move(supervision));
    host->monitor(*host->store_);
    if (host->supervision_.pulse) {
      host->enqueue({Beat{}});
    }
    return {
        [host](Event& event) { host->enqueue(std::move(event)); },
        [host, self](Call& call) {
          auto promise = self->make_response_promise<Reply>();
          host->enqueue({event::Request{std::move(call.request), [promise](Reply reply) mutable {
                                          promise.deliver(std::move(reply));
                                        }}});
          return promise;
        },
        [host](store::SessionExpired expired) { host->enqueue({event::Expire{expired.session}}); },
        [host, self](Stop) {
          auto promise = self->make_response_promise<Stopped>();
          host->farewells_.promises.push_back(promise);
          if (host->farewells_.promises.size() == 1) {
            host->enqueue({event::Shutdown{}});
          }
          return promise;
        },
    };
  }

  void open_session() override {
    opening_ = true;
    compat::ask(
        self_, *store_, store::OpenSession{caf::actor_cast<store::SessionObserver>(self_)},
        [this](store::SessionOpened opened) {
          opening_ = false;
          enqueue({event::Startup{opened.session}});
        },
        // Either the store has died, which `on_down` hears of, or the controller is stopping.
        [](const caf::error&) {});
  }
  Pending<store::SessionClosed> close_session() override {
    return pending_reply<store::SessionClosed>(self_, *store_, store::CloseSession{});
  }
  Pending<store::ReadResults> read(store::ReadBatch batch) override {
    auto timer = time_store(&Instruments::store_read, batch.reads.size());
    return pending_reply<store::ReadResults>(self_, *store_, std::move(batch), std::move(timer));
  }
  Pending<store::MultiResult> write(store::Multi multi) override {
    auto timer = time_store(&Instruments::store_wrote, multi.ops.size());
    return pending_reply<store::MultiResult>(self_, *store_, std::move(multi), std::move(timer));
  }

  void post_after(std::chrono::milliseconds delay, Event event) override {
    if (delay.count() > 0) {
      compat::send_after(self_, delay, sink(), std::move(event));
    } else {
      compat::send(self_, sink(), std::move(event));
    }
  }

  void run_aside(std::function<Event()> job) override {
    if (threads_for_jobs_) {
      self_->system().spawn<caf::detached>(run_job, std::move(job), sink());
    } else {
      self_->system().spawn(run_job, std::move(job), sink());
    }
  }

  std::unique_ptr<Child> start(PathListenerSpec listener, TermId term) override {
    const std::string name = listener.name;
    return adopt<ChildActor<Child, PathListenerActor>>(
        spawn_listener(self_->system(), std::move(listener), {*store_, sink(), term}), name, term);
  }
  std::unique_ptr<NodeWatcher> start(NodeListenerSpec listener, TermId term) override {
    const std::string_view name = listener.name;
    return adopt<NodeWatcherChild>(
        spawn_listener(self_->system(), std::move(listener), {*store_, sink(), term}), name, term);
  }
  std::unique_ptr<Child> start(ProbeSpec probe) override {
    return adopt<ChildActor<Child, ProbeActor>>(
        spawn_probe(self_->system(), std::move(probe), links_, sink()), "probe", any_term);
  }
  std::unique_ptr<StateMachine> start_partition_state_machine(TermId term) override {
    return adopt<StateMachineChild>(spawn_partition_state_machine(self_->system()),
                                    "partition state machine", term, planning_, supervision_);
  }
  std::unique_ptr<StateMachine> start_replica_state_machine(TermId term) override {
    return adopt<StateMachineChild>(spawn_replica_state_machine(self_->system()),
                                    "replica state machine", term, planning_, supervision_);
  }
  std::unique_ptr<Channels> start_channels(TermId term) override {
    return adopt<ChannelsChild>(
        spawn_channel_manager(self_->system(), {links_, sink(), term, log_, instruments_}),
        "channel manager", term);
  }

  void quit() override { self_->quit(); }

private:
  /// Answers Stop when it is destroyed, which is after all else of the controller.
  struct Farewells {
    Farewells() = default;
    Farewells(const Farewells&) = delete;
    Farewells(Farewells&&) = delete;
    Farewells& operator=(const Farewells&) = delete;
    Farewells& operator=(Farewells&&) = delete;
    ~Farewells() {
      for (auto& promise : promises) {
        promise.deliver(Stopped{});
      }
    }

    std::vector<caf::typed_response_promise<Stopped>> promises;
  };

  [[nodiscard]] EventSink sink() const { return caf::actor_cast<EventSink>(self_); }

  [[nodiscard]] std::function<void()> time_store(void (Instruments::*report)(std::size_t, Instant),
                                                 std::size_t size) const {
    if (!instruments_) {
      return {};
    }
    return [instruments = instruments_, report, size, sent = instruments_->now()] {
      std::invoke(report, instruments, size, sent);
    };
  }

  template <class Handle>
  void monitor(const Handle& actor) {
    compat::monitor(self_, actor, [this](const caf::down_msg& down) { on_down(down); });
  }

  template <class Kind, class Handle, class... More>
  std::unique_ptr<Kind> adopt(Handle handle, std::string_view name, TermId term, More&... more) {
    monitor(handle);
    return std::make_unique<Kind>(self_, children_, std::move(handle), name, term, more...);
  }

  void enqueue(Event event) {
    if (supervision_.pulse && !planning_) {
      supervision_.pulse->beat();
    }
    if (event.body.get_if<Beat>() != nullptr) {
      post_after(shell_interval, std::move(event));
    } else if (event.body.get_if<Reopen>() == nullptr) {
      controller_.enqueue(std::move(event));
    } else if (opening_) {
      open_session();
    }
  }

  void on_store_down(const std::string& cause) {
    if (!supervision_.replace_store) {
      controller_.stop({ErrorCode::UnknownServerError, cause});
      return;
    }
    log_->error("{}", cause);
    store_ = Owned(supervision_.replace_store());
    monitor(*store_);
    if (opening_) {
      // The pause is for a store that dies of every attempt.
      post_after(shell_interval, {Reopen{}});
    } else {
      enqueue({event::ActorFailed{cause}});
    }
  }

  void on_down(const caf::down_msg& down) {
    const std::string reason = compat::describe(self_->system(), down.reason);
    if (down.source == (*store_).address()) {
      on_store_down("the store's actor has died: " + reason);
    } else if (const auto child = children_.find(down.source); child != children_.end()) {
      const auto& [name, term] = child->second;
      enqueue({event::ActorFailed{fmt::format("its {} actor has died: {}", name, reason)}, term});
    }
  }

  Self self_;
  Farewells farewells_;
  Owned<StoreActor> store_;
  LinkFactory links_;
  Supervision supervision_;
  /// A session has been asked for, and has not opened yet.
  bool opening_ = false;
  /// A state machine has the turn, and may be running a user's policy.
  bool planning_ = false;
  std::shared_ptr<spdlog::logger> log_;
  InstrumentsPtr instruments_;
  bool threads_for_jobs_;
  Children children_;
  Controller controller_;
};

} // namespace

ControllerActor spawn_controller(caf::actor_system& system, ControllerSetup setup, StoreActor store,
                                 LinkFactory links, Supervision supervision) {
  return system.spawn(ControllerEventThread::behavior, std::move(setup), std::move(store),
                      std::move(links), std::move(supervision));
}

} // namespace regent
