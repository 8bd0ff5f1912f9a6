// What the controller's logic needs from the actor that runs it. Behind each of these interfaces is
// another actor; they keep CAF out of the logic.
#pragma once

#include "actors/controller/context.hpp"
#include "actors/controller/task.hpp"
#include "actors/listeners/listeners.hpp"
#include "messages/dispatch.hpp"
#include "messages/events.hpp"

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

namespace regent {

/// An actor that ends when this is destroyed. If it dies sooner, ActorFailed follows, and whatever
/// waits for it throws TermFailed.
class Child {
public:
  Child() = default;
  Child(const Child&) = delete;
  Child(Child&&) = delete;
  Child& operator=(const Child&) = delete;
  Child& operator=(Child&&) = delete;
  virtual ~Child() = default;
};

class NodeWatcher : public Child {
public:
  virtual void watch(std::vector<SeenZnode> nodes) = 0;
};

class StateMachine : public Child {
public:
  virtual Pending<Decision> plan(std::shared_ptr<const ControllerContext> context,
                                 Decision decision) = 0;
  virtual void confirm(std::vector<bool> landed) = 0;
  virtual void forget(PartitionKeys keys) = 0;
};

class Channels : public Child {
public:
  virtual void set_route(Route route) = 0;
  virtual void add(BrokerInfo broker) = 0;
  virtual void remove(BrokerId broker) = 0;
  virtual void send(Dispatch dispatch) = 0;
  /// `then` runs outside the queue of events, perhaps after the term, so it may only send.
  virtual void drain(std::chrono::milliseconds limit, std::function<void()> then) = 0;
  virtual Pending<Silences> silences() = 0;
};

struct ProbeSpec {
  BrokerInfo broker;
  std::string listener;
  /// After this long, or a first failure, BrokerProbed comes without a config. The probe goes on.
  std::chrono::milliseconds patience{0};
};

class Host {
public:
  Host() = default;
  Host(const Host&) = delete;
  Host(Host&&) = delete;
  Host& operator=(const Host&) = delete;
  Host& operator=(Host&&) = delete;
  virtual ~Host() = default;

  /// Ends the session there is. Startup follows once another is open.
  virtual void open_session() = 0;
  virtual Pending<store::SessionClosed> close_session() = 0;
  virtual Pending<store::ReadResults> read(store::ReadBatch batch) = 0;
  virtual Pending<store::MultiResult> write(store::Multi multi) = 0;

  /// Puts an event behind all that has arrived by then.
  virtual void post_after(std::chrono::milliseconds delay, Event event) = 0;
  void post(Event event) { post_after({}, std::move(event)); }
  /// Runs long work on an actor of its own, and queues the event that it gives. It must not throw.
  virtual void run_aside(std::function<Event()> job) = 0;

  virtual std::unique_ptr<Child> start(PathListenerSpec listener, TermId term) = 0;
  virtual std::unique_ptr<NodeWatcher> start(NodeListenerSpec listener, TermId term) = 0;
  virtual std::unique_ptr<Child> start(ProbeSpec probe) = 0;
  virtual std::unique_ptr<StateMachine> start_partition_state_machine(TermId term) = 0;
  virtual std::unique_ptr<StateMachine> start_replica_state_machine(TermId term) = 0;
  virtual std::unique_ptr<Channels> start_channels(TermId term) = 0;

  /// Ends the controller's actor once the current message has been handled.
  virtual void quit() = 0;
};

} // namespace regent
