// The module regent.upkeep. It has a timer only while there is something to look after.
#include "actors/modules/balance/balance.hpp"
#include "actors/modules/balance/intake.hpp"
#include "actors/modules/balance/runner.hpp"
#include "actors/modules/balance/watch.hpp"

#include <random>

namespace regent::upkeep {
namespace {

using namespace std::chrono_literals;
using Phase = PlanProgress::Phase;

/// Only a tick posts the next, and it proposes nothing that could be refused.
struct UpkeepTick {
  bool chained = false;
};
struct ReviewCluster {};
struct RunPlan {};
struct SubmitOwnPlan {};

/// Of a plan whose sender has given up.
constexpr auto life_of_loose_pages = 60s;

class Upkeep {
public:
  explicit Upkeep(const UpkeepSettings& settings) : settings_(settings), watch_(settings) {}

  void declare(Declarations<Upkeep>& on) {
    on.event<event::TermStarted>(&Upkeep::on_term_started);
    on.event<UpkeepTick>(&Upkeep::tick);
    on.event<ReviewCluster>(&Upkeep::review);
    on.event<Planned>(&Upkeep::on_planned);
    on.event<SubmitOwnPlan>(&Upkeep::submit_own);
    on.event<RunPlan>(&Upkeep::run);
    on.request<SubmitPlan>(&Upkeep::submit);
    on.request<SteerPlan>(&Upkeep::steer);
    on.request<UndoDrain>(&Upkeep::undo_drain);
    on.request<DescribeUpkeep>([this](const ContextView& view, DescribeUpkeep) {
      return Answered<DescribeUpkeep>{describe(view, stored_in(view))};
    });
    on.closed_brokers([](const ContextView& view) { return stored_in(view).draining(); });
    on.explain([this](const ContextView& view, const std::string& topic) {
      Stored stored = stored_in(view);
      const PlanProgress* plan = stored.running();
      const Runner* runner = plan != nullptr ? runner_of(*plan) : nullptr;
      return runner != nullptr ? runner->explain(*plan, topic) : std::vector<Explanation::Wait>();
    });
  }

private:
  static Stored stored_in(const ContextView& view) { return read_record<Stored>(view.records()); }

  /// Null until the plan's first step in this term.
  [[nodiscard]] Runner* runner_of(const PlanProgress& plan) const {
    return runner_ && runner_->plan() == plan.id ? runner_.get() : nullptr;
  }

  [[nodiscard]] UpkeepState describe(const ContextView& view, const Stored& stored) const {
    UpkeepState state{
        .plan = stored.plan, .closed = view.closed_brokers(), .obstacle = watch_.obstacle()};
    if (state.plan && !state.plan->ended()) {
      const Runner* runner = runner_of(*state.plan);
      state.plan = runner != nullptr ? runner->progress(*state.plan) : state.plan;
    }
    const auto unread = stored.drains.empty() ? std::nullopt : view.unread_topic();
    for (const BrokerId id : stored.draining()) {
      const std::int64_t left = replicas_to_drain(view, id);
      state.draining.push_back({id, left, left == 0 && !unread});
    }
    if (unread) {
      state.obstacle = *unread + " is set aside, and may name a broker that is draining";
    }
    return state;
  }

  template <class Request>
  Answered<Request> answer(const ContextView& view, const Stored& stored, RecordEdits edits = {}) {
    edits.merge(storing(view.records(), stored));
    return {describe(view, stored), {.records = std::move(edits), .posts = {{UpkeepTick{}}}}};
  }

  [[nodiscard]] bool has_work(const ContextView& view) const {
    Stored stored = stored_in(view);
    return settings_.balance || settings_.rebuild || stored.running() != nullptr ||
           !stored.drains.empty() || view.records().size() > view.records().count(Stored::key);
  }

  Proposal on_term_started(const ContextView& view, event::TermStarted /*event*/) {
    last_page_ = view.now();
    return has_work(view) ? tick(view, {}) : Proposal();
  }

  Proposal tick(const ContextView& view, UpkeepTick tick) {
    if (ticking_ && !tick.chained) {
      return {};
    }
    ticking_ = false;
    if (!has_work(view)) {
      return {};
    }
    ticking_ = true;
    if (stored_in(view).running() == nullptr) {
      return {.posts = {{ReviewCluster{}}, {UpkeepTick{true}, 1s}}};
    }
    return {.posts = {{ReviewCluster{}}, {RunPlan{}}, {UpkeepTick{true}, 250ms}}};
  }

  Proposal review(const ContextView& view, ReviewCluster /*event*/) {
    Stored stored = stored_in(view);
    watch_.look(view, stored);
    Proposal proposal{.records = storing(view.records(), stored)};
    if (!proposal.records.empty() || !own_pages_.empty()) {
      return proposal;
    }
    if (view.now() - last_page_ > life_of_loose_pages) {
      const PlanProgress* plan = stored.running();
      proposal.records = dropping_pages(view.records(), {plan != nullptr ? plan->id : PlanId()});
    }
    // With nothing beside it, nothing can keep the job from running.
    proposal.job = proposal.records.empty() ? watch_.job(view, stored) : nullptr;
    return proposal;
  }

  Proposal on_planned(const ContextView& view, const Planned& planned) {
    watch_.note_outcome(view, planned.pages ? "" : planned.pages.error().message);
    if (!planned.pages) {
      return {};
    }
    std::vector<SubmitPlan>& pages = **planned.pages;
    Stored stored = stored_in(view);
    if (const MovePlan& first = pages.front().part; first.moves.empty()) {
      stored.balanced = first.purpose == PlanPurpose::Balance ? planned.brokers : stored.balanced;
      return {.records = storing(view.records(), stored)};
    }
    const PlanProgress* running = stored.running();
    if (const Runner* runner = running != nullptr ? runner_of(*running) : nullptr) {
      adopt(runner->under_way(), pages);
    }
    const PlanId id(random_());
    for (SubmitPlan& page : pages) {
      page.id = id;
      if (running != nullptr && page.limits.throttle == 0) {
        page.limits.throttle = running->limits.throttle;
      }
      page.pages = static_cast<std::int32_t>(pages.size());
      own_pages_.push_back(std::move(page));
    }
    own_brokers_ = planned.brokers;
    superseded_ = running != nullptr ? running->id : PlanId();
    return {.posts = {{SubmitOwnPlan{}}}};
  }

  /// What a superseded plan has under way stays throttled, and within the limit.
  static void adopt(std::vector<PlannedMove> moves, std::vector<SubmitPlan>& pages) {
    std::erase_if(moves, [&](const PlannedMove& move) {
      return std::ranges::any_of(pages, [&](const SubmitPlan& page) {
        return std::ranges::binary_search(page.part.moves, move.partition, {},
                                          &PlannedMove::partition);
      });
    });
    const SubmitPlan last = pages.back();
    MovePlan rest = last.part;
    rest.moves = std::move(moves);
    for (SubmitPlan& page : submissions(rest, last.limits, {})) {
      page.page += last.page + 1;
      pages.push_back(std::move(page));
    }
  }

  /// An operator may have acted, or a broker come back, since the planning began.
  [[nodiscard]] bool is_still_wanted(const ContextView& view, Stored& stored,
                                     const MovePlan& plan) const {
    const PlanProgress* running = stored.running();
    if (plan.purpose != PlanPurpose::Rebuild) {
      return running == nullptr && minus(plan.brokers, stored.draining()).empty();
    }
    return minus(plan.brokers, watch_.overdue(view, stored)).empty() &&
           (running == nullptr || (running->id == superseded_ && running->phase == Phase::Running));
  }

  Proposal submit_own(const ContextView& view, SubmitOwnPlan /*event*/) {
    auto pages = std::exchange(own_pages_, {});
    Stored stored = stored_in(view);
    if (pages.empty() || !is_still_wanted(view, stored, pages.front().part)) {
      return {};
    }
    const SubmitPlan page = std::move(pages.front());
    pages.pop_front();
    last_page_ = view.now();
    const PlanProgress* running = stored.running();
    if (running != nullptr && pages.empty()) {
      view.log().warn("{} makes way for a rebuild", name_of(*running));
      stored.balanced = running->automatic ? BrokerList() : stored.balanced;
    }
    auto edits = take_page(view, stored, page, true);
    if (!edits) {
      watch_.note_outcome(view, edits.error().message);
      return {};
    }
    if (pages.empty()) {
      stored.balanced = page.part.purpose == PlanPurpose::Balance ? own_brokers_ : stored.balanced;
      edits->merge(dropping_pages(view.records(), {page.id}));
    }
    edits->merge(storing(view.records(), stored));
    own_pages_ = std::move(pages);
    return {.records = *std::move(edits),
            .posts = {{own_pages_.empty() ? ControllerEvent(RunPlan{}) : SubmitOwnPlan{}}},
            .then = [this](const ContextView&, const ProposalOutcome& outcome) {
              if (outcome.error) {
                own_pages_.clear();
              }
            }};
  }

  Answered<SubmitPlan> submit(const ContextView& view, SubmitPlan page) {
    Stored stored = stored_in(view);
    if (stored.plan && stored.plan->id == page.id) {
      return {describe(view, stored)};
    }
    if (const PlanProgress* running = stored.running()) {
      return {cannot(ErrorCode::ReassignmentInProgress,
                     "{} is under way; wait for it, or cancel it", name_of(*running))};
    }
    if (page.part.purpose == PlanPurpose::Rebuild) {
      return {Error{ErrorCode::InvalidRequest, "only the controller rebuilds; drain the broker"}};
    }
    page.limits = {page.limits.per_broker ? page.limits.per_broker : settings_.limits.per_broker,
                   page.limits.throttle ? page.limits.throttle : settings_.limits.throttle};
    last_page_ = view.now();
    auto edits = take_page(view, stored, page, false);
    if (!edits) {
      return {edits.error()};
    }
    return answer<SubmitPlan>(view, stored, *std::move(edits));
  }

  /// What would make the same plan again goes too.
  static void cancel(Stored& stored, PlanProgress& plan) {
    plan.phase = Phase::Cancelling;
    if (plan.purpose == PlanPurpose::Rebuild) {
      stored.absences.clear();
    } else {
      std::erase_if(stored.drains,
                    [&](const auto& drain) { return has(plan.brokers, drain.broker); });
    }
  }

  Answered<SteerPlan> steer(const ContextView& view, SteerPlan request) {
    using enum SteerPlan::Order;
    Stored stored = stored_in(view);
    PlanProgress* plan = stored.plan && stored.plan->id == request.id ? &*stored.plan : nullptr;
    const bool cancelled =
        plan != nullptr && (plan->phase == Phase::Cancelling || plan->phase == Phase::Cancelled);
    if (cancelled && request.order == Cancel) {
      return {describe(view, stored)};
    }
    if (plan == nullptr || cancelled || plan->ended()) {
      return {Error{ErrorCode::NoReassignmentInProgress, "that plan is not under way"}};
    }
    if (request.order == Cancel) {
      cancel(stored, *plan);
    } else {
      plan->phase = request.order == Resume ? Phase::Running : Phase::Paused;
    }
    return answer<SteerPlan>(view, stored);
  }

  Answered<UndoDrain> undo_drain(const ContextView& view, UndoDrain request) {
    Stored stored = stored_in(view);
    const auto is_it = [&](const Stored::Drain& drain) { return drain.broker == request.broker; };
    PlanProgress* plan = stored.running();
    // Others that the plan drains get a new one.
    if (std::erase_if(stored.drains, is_it) > 0 && plan != nullptr &&
        plan->purpose != PlanPurpose::Rebuild && has(plan->brokers, request.broker)) {
      plan->phase = Phase::Cancelling;
    }
    return answer<UndoDrain>(view, stored);
  }

  Proposal run(const ContextView& view, RunPlan /*event*/) {
    Stored stored = stored_in(view);
    PlanProgress* plan = stored.running();
    if (plan == nullptr) {
      return {};
    }
    if (runner_of(*plan) == nullptr) {
      view.log().info("running {}: {} moves", name_of(*plan), plan->moves);
      runner_ = std::make_unique<Runner>(plan->id, stored.pages);
    }
    // One of them is back, or so many have gone that the loss may be the controller's own.
    if (plan->purpose == PlanPurpose::Rebuild && !still_gone(view, stored, *plan)) {
      runner_->skip_the_rest();
    }
    if (std::optional<Proposal> next = runner_->step(view, *plan)) {
      next->posts.push_back({RunPlan{}});
      return *std::move(next);
    }
    if (!runner_->has_ended() || view.records().contains(ThrottleSet::key)) {
      return {};
    }
    *plan = runner_->progress(*plan);
    plan->phase = plan->phase == Phase::Cancelling ? Phase::Cancelled : Phase::Finished;
    // A drain or a rebuild moves only what it must, so the automatic balance has the last word.
    if (plan->phase == Phase::Finished &&
        (!plan->brokers.empty() || (plan->automatic && plan->skipped > 0))) {
      stored.balanced.clear();
    }
    view.log().info("{} has ended: {} moves made, {} skipped", name_of(*plan), plan->done,
                    plan->skipped);
    RecordEdits edits = dropping_pages(view.records(), {});
    edits.merge(storing(view.records(), stored));
    return {.records = std::move(edits)};
  }

  [[nodiscard]] bool still_gone(const ContextView& view, Stored stored, const PlanProgress& plan) {
    watch_.look(view, stored);
    const auto counts = view.replica_counts();
    const BrokerList others = minus(plan.brokers, watch_.overdue(view, stored));
    return std::ranges::none_of(others, [&](BrokerId id) { return counts.contains(id); });
  }

  UpkeepSettings settings_;
  Watch watch_;
  std::mt19937_64 random_{settings_.seed};
  bool ticking_ = false;
  std::unique_ptr<Runner> runner_;
  /// Of a plan that it has made itself: what is yet to be stored, and what it was made for.
  std::deque<SubmitPlan> own_pages_;
  BrokerList own_brokers_;
  PlanId superseded_;
  std::chrono::sys_time<std::chrono::milliseconds> last_page_;
};

} // namespace
} // namespace regent::upkeep

namespace regent {

Module upkeep_module(const UpkeepSettings& settings) {
  return make_module<upkeep::Upkeep>(UpkeepRequest::module, settings);
}

} // namespace regent
