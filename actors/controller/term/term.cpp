#include "actors/controller/term/term.hpp"

#include "actors/controller/election.hpp"
#include "actors/controller/reads.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent {

void DueAnswers::give() {
  for (auto& [caller, response] : std::exchange(answers, {})) {
    caller.answer(std::move(response));
  }
}

Term::Term(TermId id, ControllerEpoch epoch, store::Version fence, const ControllerSetup& setup,
           Host& host, LiveBrokers& live_brokers)
    : id(id), setup(setup), host(host), live_brokers(live_brokers), log(*setup.log),
      channels(host.start_channels(id)), history(setup.now()), set_aside(setup.log),
      // Controllers with one seed must still give their topics different ids.
      random(setup.seed ^ (0x9e3779b97f4a7c15U * static_cast<std::uint64_t>(epoch.value()))),
      partition_machine_(host.start_partition_state_machine(id)),
      replica_machine_(host.start_replica_state_machine(id)) {
  context.id = setup.id;
  context.epoch = epoch;
  context.epoch_version = fence;
  on.event<event::Step>([this](Term&) {
    step_queued_ = false;
    return on.step(*this);
  });
  on.event<event::CallTimeout>([this](Term&, const event::CallTimeout& timeout) {
    end_wait(timeout.waiter);
    return done();
  });
  on.request<ModuleCall>(ControllerState::Idle, [this](Term&, ModuleCall call, Caller caller) {
    return on.serve_call(std::move(call), std::move(caller));
  });
}

Task<> Term::catch_up_with_brokers() {
  co_await live_brokers.catch_up();
  co_await on.live_brokers_read(*this);
}

Task<> Term::reread_brokers() {
  co_await live_brokers.refresh();
  co_await on.live_brokers_read(*this);
}

Task<Decision> Term::plan_transitions(Decision decision) {
  if (std::ranges::none_of(decision.changes, &PartitionChange::has_steps)) {
    unconfirmed_.emplace_back();
    co_return std::move(decision);
  }
  decision.traced = setup.tap != nullptr;
  const auto with_leaders = partition_machine_->plan(shared_context_, std::move(decision));
  decision = co_await with_leaders;
  const auto with_orders = replica_machine_->plan(shared_context_, std::move(decision));
  decision = co_await with_orders;
  unconfirmed_.emplace_back(std::move(decision.transitions));
  if (decision.policy_faults > 0) {
    co_await on.leader_policy_failed(*this, decision);
  }

  for (const PartitionChange& change : decision.changes) {
    if (!change.refusal.empty()) {
      ++context.statistics.refused_transitions;
      log.error("refused a change to {}: {}", change.before->id, change.refusal);
    }
  }
  co_return std::move(decision);
}

void Term::confirm_transitions(const std::vector<bool>& landed) {
  auto traced = std::move(unconfirmed_.front());
  unconfirmed_.pop_front();
  if (traced) {
    partition_machine_->confirm(landed);
    replica_machine_->confirm(landed);
    for (auto& [change, transition] : *traced) {
      if (landed.at(change)) {
        setup.tap->transitioned(std::move(transition));
      }
    }
  }
}

void Term::forget_partitions(const PartitionKeys& keys) {
  partition_machine_->forget(keys);
  replica_machine_->forget(keys);
}

Task<std::vector<WriteOutcome>> Term::commit(std::vector<WriteGroup> groups, Rounds rounds,
                                             const Proposer* proposer) {
  if (proposer != nullptr) {
    auto outcomes = co_await proposer->commit(std::move(groups), rounds);
    co_return outcomes;
  }
  const CommitLimits limits{rounds.ops_per_multi(setup.ops_per_multi),
                            largest_group(context.settings)};
  if (rounds.suspicious()) {
    // Operators remove /admin/delete_topics and the like. A new producer id block would repeat ids.
    std::vector<WriteGroup> parents(1);
    parents.front() = co_await missing_persistent_paths(host);
    std::erase(parents.front(), store::Op::create(paths::producer_id_block));
    co_await regent::commit(host, context.epoch_version, std::move(parents), limits);
  }
  auto outcomes = co_await regent::commit(host, context.epoch_version, std::move(groups), limits);
  co_return outcomes;
}

Task<WriteOutcome> Term::commit_one(WriteGroup group, Rounds rounds) {
  std::vector<WriteGroup> groups;
  groups.push_back(std::move(group));
  const auto outcomes = co_await commit(std::move(groups), rounds);
  co_return outcomes.front();
}

Task<std::vector<std::string>> Term::list(std::string parent) {
  Reads reads;
  auto nodes = co_await reads.children(parent).from(host);
  if (nodes.front().exists() || absent(nodes.front())) {
    set_aside.remove(parent);
  } else {
    set_aside.add(parent, "it cannot be listed: " + to_string(nodes.front().status));
  }
  co_return std::move(nodes.front().children);
}

Task<> Term::remove_all(std::vector<std::string> paths) {
  for (Rounds rounds; !paths.empty(); rounds.next()) {
    std::vector<WriteGroup> groups;
    groups.reserve(paths.size());
    for (const std::string& path : paths) {
      groups.push_back({store::Op::remove(path)});
    }
    const auto outcomes = co_await commit(std::move(groups), rounds);

    std::vector<std::size_t> failed;
    Reads reads;
    for (std::size_t index = 0; index < paths.size(); ++index) {
      if (outcomes[index] != WriteOutcome::Landed) {
        failed.push_back(index);
        reads.children(paths[index]);
      }
    }
    const auto nodes = co_await reads.from(host);

    std::vector<std::string> left;
    for (std::size_t position = 0; position < failed.size(); ++position) {
      const store::Node& node = nodes[position];
      std::string& path = paths[failed[position]];
      if (outcomes[failed[position]] == WriteOutcome::Impossible || !node.children.empty()) {
        set_aside_until_changed(path, node, "it cannot be removed, for its ACL or its children");
      } else if (!absent(node)) {
        left.push_back(std::move(path));
      }
    }
    paths = std::move(left);
  }
}

void Term::set_aside_until_changed(const std::string& path, const store::Node& node,
                                   const std::string& cause) {
  set_aside.add(path, cause);
  modifications->watch({SeenZnode::of(path, node)});
}

void Term::tell_brokers() {
  if (Dispatch dispatch = outbox.flush(context); !dispatch.requests.empty()) {
    channels->send(std::move(dispatch));
  }
}

void Term::answer_when_told(Caller caller, Calls::Response response) {
  tell_brokers();
  if (caller.proposer() != nullptr) {
    caller.answer(std::move(response));
    return;
  }
  due_ = due_ ? due_ : std::make_shared<DueAnswers>();
  due_->answers.emplace_back(std::move(caller), std::move(response));
}

void Term::wait(std::chrono::milliseconds limit, Waiter waiter) {
  if (limit.count() <= 0 || waiter.ready()) {
    tell_brokers();
    waiter.answer();
    return;
  }
  waiters_.emplace(++last_waiter_, std::move(waiter));
  post_after(limit, event::CallTimeout{last_waiter_});
}

void Term::conclude() {
  tell_brokers();
  answer_ready_waiters();
  if (due_) {
    constexpr std::chrono::milliseconds patience{2000};
    channels->drain(patience, [due = std::exchange(due_, nullptr)] { due->give(); });
  }
  if ((!context.backlog.empty() || !context.deletions_due.empty()) &&
      !std::exchange(step_queued_, true)) {
    post(event::Step{});
  }
}

void Term::end_wait(std::uint64_t waiter) {
  if (const auto entry = waiters_.extract(waiter)) {
    entry.mapped().answer();
  }
}

void Term::answer_ready_waiters() {
  // Otherwise a backlog of requests that each leave a waiter would take quadratic time.
  const std::pair progress(history.end(), context.statistics.topics);
  if (std::exchange(progress_seen_, progress) == progress) {
    return;
  }
  for (auto entry = waiters_.begin(); entry != waiters_.end();) {
    const auto& [number, waiter] = *entry++;
    if (waiter.ready()) {
      end_wait(number);
    }
  }
}

} // namespace regent
