// Admin's functions for plans of moves.
#include "messages/format.hpp"
#include "runtime/embed/actor_support.hpp"
#include "runtime/surroundings.hpp"

#include <regent/admin.hpp>

#include <algorithm>
#include <thread>

namespace regent {
namespace {

Error error_of(const Result<UpkeepState>& answer) {
  return answer ? Error() : answer.error();
}

/// `outcome` gives nothing while the wait is to go on.
Error await_upkeep(const Admin& admin, std::chrono::milliseconds timeout,
                   const std::function<std::optional<Error>(const UpkeepState&)>& outcome) {
  const auto deadline = std::chrono::steady_clock::now() + embed::bounded(timeout);
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
    const auto state = admin.upkeep();
    if (!state && state.error().code != ErrorCode::RequestTimedOut) {
      return state.error();
    }
    if (const auto error = state ? outcome(*state) : std::nullopt) {
      return *error;
    }
    if (std::chrono::steady_clock::now() < deadline) {
      continue;
    }
    if (!state) {
      return state.error();
    }
    const std::optional<PlanProgress>& plan = state->plan;
    const std::string& cause = plan && !plan->ended() ? plan->waits_for : state->obstacle;
    return failure(ErrorCode::RequestTimedOut, "the work goes on after {} ms{}{}", timeout.count(),
                   cause.empty() ? "" : ": ", cause);
  }
}

} // namespace

Result<MovePlan> Admin::plan(const PlanGoal& goal) const {
  const auto state = upkeep();
  const auto cluster = state ? describe() : state.error();
  return cluster ? make_plan(*cluster, goal, state->closed) : cluster.error();
}

Result<PlanId> Admin::execute(const MovePlan& plan, MoveLimits limits) const {
  const PlanId id(fresh_seed());
  for (SubmitPlan& page : submissions(plan, limits, id)) {
    if (Error error = error_of(call(std::move(page)))) {
      return error;
    }
  }
  return id;
}

Result<PlanId> Admin::balance(MoveLimits limits) const {
  const auto made = plan({.balance = true});
  return made ? execute(*made, limits) : made.error();
}

Result<PlanId> Admin::drain(BrokerId broker, MoveLimits limits) const {
  const auto made = plan({.drain = {broker}});
  return made ? execute(*made, limits) : made.error();
}

Error Admin::undo_drain(BrokerId broker) const {
  return error_of(call(UndoDrain{.broker = broker}));
}

Error Admin::pause(PlanId plan) const {
  return error_of(call(SteerPlan{.id = plan, .order = SteerPlan::Order::Pause}));
}

Error Admin::resume(PlanId plan) const {
  return error_of(call(SteerPlan{.id = plan, .order = SteerPlan::Order::Resume}));
}

Error Admin::cancel(PlanId plan) const {
  return error_of(call(SteerPlan{.id = plan, .order = SteerPlan::Order::Cancel}));
}

Result<UpkeepState> Admin::upkeep() const {
  return call(DescribeUpkeep{});
}

Error Admin::await_plan(PlanId plan, std::chrono::milliseconds timeout) const {
  return await_upkeep(*this, timeout, [plan](const UpkeepState& state) {
    const bool runs = state.plan && state.plan->id == plan && !state.plan->ended();
    return runs ? std::nullopt : std::optional(Error());
  });
}

Error Admin::await_drained(BrokerId broker, std::chrono::milliseconds timeout) const {
  return await_upkeep(*this, timeout, [broker](const UpkeepState& state) -> std::optional<Error> {
    const auto found = std::ranges::find(state.draining, broker, &UpkeepState::Draining::broker);
    if (found == state.draining.end()) {
      return failure(ErrorCode::InvalidRequest, "broker {} is not draining", broker);
    }
    return found->can_go ? std::optional(Error()) : std::nullopt;
  });
}

} // namespace regent
