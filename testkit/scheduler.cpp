// All that the kit knows of CAF's test coordinator.
#include "testkit/scheduler.hpp"

#if CAF_MAJOR_VERSION == 0
#include <caf/scheduler/test_coordinator.hpp>
#else
#include <caf/detail/test_coordinator.hpp>
#endif

#include <algorithm>
#include <deque>
#include <iterator>
#include <set>
#include <vector>

namespace regent::testkit {

namespace {

struct DeterministicConfig : caf::actor_system_config {
  DeterministicConfig() { compat::set_scheduler_policy(*this, "testing"); }
};

using TimePoint = caf::actor_clock::time_point;

#if CAF_MAJOR_VERSION == 0

/// What CAF's "testing" policy makes: a list of jobs, and a clock that stands still.
class Coordinator : caf::execution_unit {
public:
  void attach(caf::actor_system& actors) {
    system_ = &actors;
    coordinator_ = &dynamic_cast<caf::scheduler::test_coordinator&>(actors.scheduler());
  }

  std::deque<caf::resumable*>& jobs() { return coordinator_->jobs; }

  /// An actor keeps a pointer to the unit that ran it last, and its promises use that pointer. The
  /// kit fulfils promises between steps, so it needs one that lasts; CAF's own do not.
  caf::resumable::resume_result resume(caf::resumable& job) { return job.resume(this, 1); }

  static void send_kill(const caf::strong_actor_ptr& actor) {
    actor->enqueue(nullptr, caf::make_message_id(caf::message_priority::high),
                   caf::make_message(caf::exit_msg{{}, caf::exit_reason::kill}), nullptr);
  }

  std::optional<TimePoint> next_timer() {
    const auto& schedule = coordinator_->clock().schedule();
    return schedule.empty() ? std::nullopt : std::optional(schedule.begin()->first);
  }

  void set_time(TimePoint time) {
    coordinator_->clock().advance_time(time - coordinator_->clock().now());
  }

  void cancel_timers() { coordinator_->clock().cancel_all(); }

private:
  void exec_later(caf::resumable* job) override { jobs().push_back(job); }

  caf::scheduler::test_coordinator* coordinator_ = nullptr;
};

#else

/// The same for CAF 1. A shared CAF exports neither the functions of these two classes nor their
/// type information, so only their data is used.
class Coordinator {
public:
  void attach(caf::actor_system& actors) {
    coordinator_ = &static_cast<caf::detail::test_coordinator&>(actors.scheduler());
    clock_ = &static_cast<caf::detail::test_actor_clock&>(actors.clock());
  }

  std::deque<caf::resumable*>& jobs() { return coordinator_->jobs; }

  caf::resumable::resume_result resume(caf::resumable& job) { return job.resume(coordinator_, 1); }

  static void send_kill(const caf::strong_actor_ptr& actor) {
    actor->enqueue(caf::make_mailbox_element(nullptr,
                                             caf::make_message_id(caf::message_priority::high),
                                             caf::exit_msg{{}, caf::exit_reason::kill}),
                   nullptr);
  }

  std::optional<TimePoint> next_timer() {
    auto& timers = clock_->actions;
    // A cancelled timer stays in the list.
    while (!timers.empty() && timers.begin()->second.disposed()) {
      timers.erase(timers.begin());
    }
    return timers.empty() ? std::nullopt : std::optional(timers.begin()->first);
  }

  void set_time(TimePoint time) {
    clock_->current_time = time;
    for (auto due = next_timer(); due && *due <= time; due = next_timer()) {
      clock_->actions.extract(clock_->actions.begin()).mapped().run();
    }
  }

  void cancel_timers() { std::exchange(clock_->actions, {}); }

private:
  caf::detail::test_coordinator* coordinator_ = nullptr;
  caf::detail::test_actor_clock* clock_ = nullptr;
};

#endif

} // namespace

caf::behavior ignoring_all_but([[maybe_unused]] caf::event_based_actor& self,
                               const caf::message_handler& handler) {
#if CAF_MAJOR_VERSION == 0
  self.set_error_handler([](caf::error&) {});
  self.set_default_handler(caf::drop);
  return handler;
#else
  return handler.or_else([](const caf::error&) {}, [](caf::message&) {});
#endif
}

class Scheduler::Impl {
public:
  struct Job {
    caf::resumable* actor;
    Node node;
  };
  struct Resident {
    Node node;
    caf::weak_actor_ptr actor;
  };

  Impl() {
    coordinator.attach(system);
    system.await_actors_before_shutdown(false);
    adopt(the_client);
  }

  /// Actor ids rise by one, so those not yet known were spawned by what has just run.
  void adopt(Node node) { residents.resize(system.latest_actor_id() + 1, {node, {}}); }

  void collect() {
    if (coordinator.jobs().empty()) {
      return;
    }
    adopt(the_client);
    for (caf::resumable* job : coordinator.jobs()) {
      auto& actor = dynamic_cast<caf::scheduled_actor&>(*job);
      Resident& resident = residents.at(actor.id());
      if (!resident.actor) {
        resident.actor = actor.ctrl();
      }
      (frozen.contains(resident.node) ? suspended : ready).push_back({job, resident.node});
    }
    coordinator.jobs().clear();
  }

  void run(std::size_t index) {
    const Job job = ready.at(index);
    ready.erase(ready.begin() + static_cast<std::ptrdiff_t>(index));
    if (coordinator.resume(*job.actor) == caf::resumable::resume_later) {
      ready.push_back(job);
    } else {
      intrusive_ptr_release(job.actor);
    }
    adopt(job.node);
  }

  /// An actor that has not started yet does so first, and may spawn others; hence the rounds.
  void kill(const std::function<bool(Node)>& doomed) {
    const auto is_doomed = [&](const Job& job) { return doomed(job.node); };
    for (std::size_t next = 0; next < residents.size();) {
      collect();
      for (; next < residents.size(); ++next) {
        if (const auto actor =
                doomed(residents[next].node) ? residents[next].actor.lock() : nullptr) {
          Coordinator::send_kill(actor);
        }
      }
      collect();
      for (auto job = std::ranges::find_if(ready, is_doomed);
           job != ready.end() && next == residents.size();
           job = std::ranges::find_if(ready, is_doomed)) {
        run(static_cast<std::size_t>(job - ready.begin()));
        collect();
      }
    }
  }

  static void transfer(std::vector<Job>& from, std::vector<Job>& to, Node node) {
    const auto on_node = [node](const Job& job) { return job.node == node; };
    std::ranges::copy_if(from, std::back_inserter(to), on_node);
    std::erase_if(from, on_node);
  }

  DeterministicConfig config;
  /// Before the system, so as to outlive its actors.
  Coordinator coordinator;
  caf::actor_system system{config};
  TimePoint start = system.clock().now();

  /// By actor id.
  std::vector<Resident> residents;
  std::vector<Job> ready;
  std::vector<Job> suspended;
  std::set<Node> frozen;
};

Scheduler::Scheduler() : impl_(std::make_unique<Impl>()) {}

Scheduler::~Scheduler() {
  kill_all();
}

caf::actor_system& Scheduler::system() {
  return impl_->system;
}

void Scheduler::run_on(Node node, const std::function<void()>& action) {
  impl_->adopt(the_client);
  action();
  impl_->adopt(node);
}

std::size_t Scheduler::ready() {
  impl_->collect();
  return impl_->ready.size();
}

void Scheduler::run(std::size_t index) {
  impl_->run(index);
}

void Scheduler::set_frozen(Node node, bool frozen) {
  impl_->collect();
  if (frozen) {
    impl_->frozen.insert(node);
    Impl::transfer(impl_->ready, impl_->suspended, node);
  } else {
    impl_->frozen.erase(node);
    Impl::transfer(impl_->suspended, impl_->ready, node);
  }
}

void Scheduler::kill(Node node) {
  set_frozen(node, false);
  impl_->kill([node](Node other) { return other == node; });
}

void Scheduler::kill_all() {
  while (!impl_->frozen.empty()) {
    set_frozen(*impl_->frozen.begin(), false);
  }
  impl_->kill([](Node) { return true; });
  impl_->coordinator.cancel_timers();
}

std::vector<caf::actor_id> Scheduler::living_on(Node node) const {
  std::vector<caf::actor_id> living;
  for (const Impl::Resident& resident : impl_->residents) {
    const caf::strong_actor_ptr actor = resident.actor.lock();
    if (resident.node == node && actor &&
        !actor->get()->getf(caf::abstract_actor::is_terminated_flag)) {
      living.push_back(actor->id());
    }
  }
  return living;
}

void Scheduler::kill_actor(caf::actor_id actor) {
  if (const caf::strong_actor_ptr living = impl_->residents.at(actor).actor.lock()) {
    Coordinator::send_kill(living);
  }
}

std::optional<Duration> Scheduler::next_timer() const {
  const auto due = impl_->coordinator.next_timer();
  if (!due) {
    return std::nullopt;
  }
  return std::chrono::ceil<Duration>(*due - impl_->start);
}

void Scheduler::set_time(Duration time) {
  impl_->coordinator.set_time(impl_->start + time);
}

} // namespace regent::testkit
