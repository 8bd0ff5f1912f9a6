#pragma once

#include "actors/modules/what_if/view.hpp"

#include <stdexcept>

namespace regent::survey {

/// Runs those of the controller's coroutines that only read. Each read is answered at once, so a
/// task has ended by the time that it is returned.
class ReadingHost : public Host {
public:
  explicit ReadingHost(const Sources& sources) : sources_(&sources) {}

  template <class T>
  [[nodiscard]] static T result_of(Task<T> task) {
    return task.await_resume();
  }

  template <class T>
  static Pending<T> at_once(T value) {
    const Pending<T> reply;
    reply.deliver(std::move(value));
    return reply;
  }

  Pending<store::ReadResults> read(store::ReadBatch batch) override {
    return at_once(sources_->read(std::move(batch)));
  }

  void open_session() override { refuse(); }
  Pending<store::SessionClosed> close_session() override { refuse(); }
  Pending<store::MultiResult> write(store::Multi) override { refuse(); }
  void post_after(std::chrono::milliseconds, Event) override { refuse(); }
  void run_aside(std::function<Event()>) override { refuse(); }
  std::unique_ptr<Child> start(PathListenerSpec, TermId) override { refuse(); }
  std::unique_ptr<NodeWatcher> start(NodeListenerSpec, TermId) override { refuse(); }
  std::unique_ptr<Child> start(ProbeSpec) override { refuse(); }
  std::unique_ptr<StateMachine> start_partition_state_machine(TermId) override { refuse(); }
  std::unique_ptr<StateMachine> start_replica_state_machine(TermId) override { refuse(); }
  std::unique_ptr<Channels> start_channels(TermId) override { refuse(); }
  void quit() override { refuse(); }

private:
  [[noreturn]] static void refuse() { throw std::logic_error("a survey may only read"); }

  const Sources* sources_;
};

} // namespace regent::survey
