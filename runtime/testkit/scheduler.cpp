// All that the kit knows of CAF's test coordinator.
#include "runtime/testkit/scheduler.hpp"

#include <caf/scheduler/test_coordinator.hpp>

#include <algorithm>
#include <deque>
#include <iterator>
#include <set>
#include <vector>

namespace regent::testkit {

namespace {

using Coordinator = caf::scheduler::test_coordinator;

struct DeterministicConfig : caf::actor_system_config {
  DeterministicConfig() { set("scheduler.policy", caf::atom("testing")); }
};

/// An actor keeps a pointer to the unit that ran it last, and its promises use that pointer. The
/// kit fulfils promises between steps, so it needs one that lasts; the coordinator's own do not.
class Worker : public caf::execution_unit {
public:
  Worker(caf::actor_system& system, Coordinator& coordinator)
      : caf::execution_unit(&system), coordinator_(&coordinator) {}

  void exec_later(caf::resumable* job) override { coordinator_->jobs.push_back(job); }

private:
  Coordinator* coordinator_;
};

} // namespace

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
    worker = std::make_unique<Worker>(system, coordinator);
    system.await_actors_before_shutdown(false);
    adopt(the_client);
  }

  /// Actor ids rise by one, so those not yet known were spawned by what has just run.
  void adopt(Node node) { residents.resize(system.latest_actor_id() + 1, {node, {}}); }

  void collect() {
    if (coordinator.jobs.empty()) {
      return;
    }
    adopt(the_client);
    for (caf::resumable* job : coordinator.jobs) {
      auto& actor = dynamic_cast<caf::scheduled_actor&>(*job);
      Resident& resident = residents.at(actor.id());
      if (!resident.actor) {
        resident.actor = actor.ctrl();
      }
      (frozen.contains(resident.node) ? suspended : ready).push_back({job, resident.node});
    }
    coordinator.jobs.clear();
  }

  void run(std::size_t index) {
    const Job job = ready.at(index);
    ready.erase(ready.begin() + static_cast<std::ptrdiff_t>(index));
    if (job.actor->resume(worker.get(), 1) == caf::resumable::resume_later) {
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
        if (doomed(residents[next].node)) {
          send_kill(residents[next].actor);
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

  static void send_kill(const caf::weak_actor_ptr& weak) {
    if (const caf::strong_actor_ptr actor = weak.lock()) {
      actor->enqueue(nullptr, caf::make_message_id(caf::message_priority::high),
                     caf::make_message(caf::exit_msg{{}, caf::exit_reason::kill}), nullptr);
    }
  }

  static void transfer(std::vector<Job>& from, std::vector<Job>& to, Node node) {
    const auto on_node = [node](const Job& job) { return job.node == node; };
    std::ranges::copy_if(from, std::back_inserter(to), on_node);
    std::erase_if(from, on_node);
  }

  DeterministicConfig config;
  /// Before the system, so as to outlive its actors.
  std::unique_ptr<Worker> worker;
  caf::actor_system system{config};
  Coordinator& coordinator = dynamic_cast<Coordinator&>(system.scheduler());
  caf::actor_clock::time_point start = coordinator.clock().now();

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
  impl_->coordinator.clock().cancel_all();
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
  Impl::send_kill(impl_->residents.at(actor).actor);
}

std::optional<Duration> Scheduler::next_timer() const {
  const auto& schedule = impl_->coordinator.clock().schedule();
  if (schedule.empty()) {
    return std::nullopt;
  }
  return std::chrono::ceil<Duration>(schedule.begin()->first - impl_->start);
}

void Scheduler::set_time(Duration time) {
  auto& clock = impl_->coordinator.clock();
  clock.advance_time(impl_->start + time - clock.now());
}

} // namespace regent::testkit
