#include "actors/modules/balance/runner.hpp"

namespace regent::upkeep {
namespace {

/// These keep a step short, and the record of the throttle within its size.
constexpr std::size_t most_looked_at = 5000;
constexpr std::size_t most_at_once = 500;
constexpr std::size_t most_throttle_bytes = 40'000;

constexpr int most_refusals = 3;
constexpr std::chrono::seconds rest_after_refusal{2};

using Bits = std::vector<std::uint8_t>;

std::uint8_t& byte_for(Bits& bits, std::size_t place) {
  bits.resize(std::max(bits.size(), (place / 8) + 1));
  return bits[place / 8];
}

std::uint8_t bit_for(std::size_t place) {
  return static_cast<std::uint8_t>(1U << (place % 8));
}

/// A new replica has caught up, and one of the old ones is not in sync.
bool is_safer_moving(const PartitionState& state) {
  const BrokerList& isr = state.leadership.isr;
  return minus(state.assignment.adding, isr) != state.assignment.adding &&
         !minus(state.assignment.origin(), isr).empty();
}

std::size_t throttle_bytes(const PlannedMove& move) {
  constexpr std::size_t bytes_per_replica = 20;
  return move.partition.topic.size() +
         (bytes_per_replica * (1 + move.from.size() + move.copies().size()));
}

/// Those that copy, and the leader that they copy from. None where there is nothing to copy.
BrokerList burdened_by(const PartitionState& state, const PlannedMove& move) {
  BrokerList brokers = minus(move.to, state.assignment.origin());
  if (brokers.empty() || has_no_data(state.topic_id)) {
    return {};
  }
  brokers.push_back(state.leadership.leader);
  return brokers;
}

} // namespace

Runner::Stage Runner::stage_of(const ContextView& view, const PlannedMove& move) {
  const PartitionPtr state = view.partition(move.partition);
  if (!state || view.is_marked_for_deletion(move.partition.topic)) {
    return Stage::Overtaken;
  }
  const BrokerList target = state->assignment.target();
  if (target == move.to) {
    return state->assignment.moving() ? Stage::UnderWay : Stage::Done;
  }
  return target == move.from ? Stage::Waiting : Stage::Overtaken;
}

void Runner::file(const ContextView& view, Entry entry, bool begun) {
  const Stage stage = stage_of(view, entry.move);
  if (stage == Stage::UnderWay) {
    under_way_.push_back(std::move(entry));
  } else if (stage == Stage::Waiting && !begun) {
    waiting_.push_back(std::move(entry));
  } else if (stage == Stage::Done) {
    ++done_;
    if (view.partition(entry.move.partition)->leadership.leader != entry.move.to.front()) {
      to_elect_.push_back(std::move(entry.move.partition));
    }
  } else {
    ++skipped_;
  }
}

void Runner::read_page(const ContextView& view, std::int32_t page) {
  auto moves = read_record<std::vector<PlannedMove>>(view.records(), page_key(plan_, page));
  auto begun = read_record<Bits>(view.records(), begun_key(plan_, page));
  for (std::size_t place = 0; place < moves.size(); ++place) {
    file(view, {std::move(moves[place]), page, place},
         (byte_for(begun, place) & bit_for(place)) != 0);
  }
}

std::optional<Proposal> Runner::step(const ContextView& view, const PlanProgress& plan) {
  if (pages_read_ < pages_) {
    read_page(view, pages_read_++);
    return Proposal();
  }
  for (Entry& entry : std::exchange(under_way_, {})) {
    file(view, std::move(entry), true);
  }
  if (!to_elect_.empty()) {
    return Proposal{.action = ElectLeaders{.partitions = std::exchange(to_elect_, {})},
                    .cause = "a part of " + name_of(plan)};
  }
  if (view.now() < rest_until_) {
    return std::nullopt;
  }
  if (plan.phase == PlanProgress::Phase::Cancelling) {
    skip_the_rest();
    skipped_ += static_cast<std::int64_t>(std::erase_if(under_way_, [&](const Entry& entry) {
      return is_safer_moving(*view.partition(entry.move.partition));
    }));
    if (!under_way_.empty()) {
      return take_back();
    }
  }
  choose(view, plan);
  ThrottleSet wanted = throttle_wanted(view, plan.limits.throttle.value_or(0));
  if (wanted == ThrottleSet() ? view.records().contains(ThrottleSet::key) : wanted != throttled_) {
    return Proposal{.action = replacing(read_record<ThrottleSet>(view.records()), wanted),
                    .then = [this, wanted](const ContextView& now, const ProposalOutcome& outcome) {
                      throttled_ = outcome.error ? std::nullopt : std::optional(wanted);
                      note_refusal(now, outcome.error);
                    }};
  }
  return chosen_.empty() ? std::nullopt : std::optional(begin(view, plan));
}

void Runner::note_refusal(const ContextView& view, const Error& error) {
  if (error) {
    waits_for_ = error.message;
    rest_until_ = view.now() + rest_after_refusal;
  }
}

std::string Runner::obstacle_to(const ContextView& view, const PlannedMove& move) {
  for (const BrokerId id : move.to) {
    if (view.members().find(id) == nullptr || view.is_shutting_down(id)) {
      return fmt::format("broker {}, which is down, and is to have {}", id.value(),
                         to_string(move.partition));
    }
  }
  const Leadership& leadership = view.partition(move.partition)->leadership;
  return leadership.stored() && leadership.leader == no_leader
             ? "a leader of " + to_string(move.partition)
             : "";
}

void Runner::choose(const ContextView& view, const PlanProgress& plan) {
  // Those that were chosen are first in line, and are looked at again.
  waiting_.insert(waiting_.begin(), chosen_.begin(), chosen_.end());
  chosen_.clear();
  waits_for_.clear();
  if (plan.phase != PlanProgress::Phase::Running) {
    return;
  }
  std::map<BrokerId, std::int32_t> busy;
  std::size_t bytes = 0;
  const auto burden = [&](const PlannedMove& move, const BrokerList& brokers) {
    std::ranges::for_each(brokers, [&](BrokerId id) { ++busy[id]; });
    bytes += plan.limits.throttle > 0 ? throttle_bytes(move) : 0;
  };
  for (const Entry& entry : under_way_) {
    burden(entry.move, burdened_by(*view.partition(entry.move.partition), entry.move));
  }
  const auto is_full = [&](BrokerId id) { return busy[id] >= plan.limits.per_broker; };
  for (std::size_t left = std::min(waiting_.size(), most_looked_at);
       left > 0 && chosen_.size() < most_at_once && bytes < most_throttle_bytes; --left) {
    Entry entry = std::move(waiting_.front());
    waiting_.pop_front();
    if (stage_of(view, entry.move) != Stage::Waiting) {
      file(view, std::move(entry), false);
      continue;
    }
    const BrokerList brokers = burdened_by(*view.partition(entry.move.partition), entry.move);
    // One znode can have a whole commit refused, so a move that was in such a one is tried alone.
    const bool must_queue = std::ranges::any_of(brokers, is_full) ||
                            (!chosen_.empty() && entry.refusals + chosen_.front().refusals > 0);
    std::string obstacle = obstacle_to(view, entry.move);
    if (obstacle.empty() && !must_queue) {
      burden(entry.move, brokers);
      chosen_.push_back(std::move(entry));
    } else if (!obstacle.empty() && (plan.automatic || !plan.brokers.empty())) {
      // The controller makes another plan, which fits the cluster as it is then.
      ++skipped_;
    } else {
      waits_for_ = obstacle.empty() ? waits_for_ : obstacle;
      waiting_.push_back(std::move(entry));
    }
  }
}

ThrottleSet Runner::throttle_wanted(const ContextView& view, std::int64_t rate) const {
  ThrottleSet wanted;
  for (const std::vector<Entry>* entries : {&under_way_, &chosen_}) {
    for (const Entry& entry : *entries) {
      const PlannedMove& move = entry.move;
      const PartitionPtr state = view.partition(move.partition);
      const BrokerInfo* leader = view.members().find(state->leadership.leader);
      const BrokerList sources = state->assignment.origin();
      if (const BrokerList copiers = minus(move.to, sources);
          rate > 0 && !copiers.empty() &&
          (leader == nullptr || broker_kind(*leader) == BrokerKind::Kafka)) {
        wanted.add(move.partition, sources, copiers, rate);
      }
    }
  }
  return wanted;
}

Proposal Runner::begin(const ContextView& view, const PlanProgress& plan) {
  AlterPartitionReassignments request;
  std::map<std::string, Bits> begun;
  for (const Entry& entry : chosen_) {
    request.moves.push_back({entry.move.partition, entry.move.to});
    const std::string key = begun_key(plan_, entry.page);
    Bits& bits = begun.try_emplace(key, read_record<Bits>(view.records(), key)).first->second;
    byte_for(bits, entry.place) |= bit_for(entry.place);
  }
  RecordEdits records;
  for (const auto& [key, bits] : begun) {
    records[key] = ModuleCall::encode(bits);
  }
  const auto then = [this](const ContextView& now, const ProposalOutcome& outcome) {
    note_refusal(now, outcome.error);
    for (Entry& entry : std::exchange(chosen_, {})) {
      const bool given_up = ++entry.refusals == most_refusals;
      file(now, std::move(entry), given_up);
    }
  };
  return {.action = std::move(request),
          .records = std::move(records),
          .cause = "a part of " + name_of(plan),
          .then = then};
}

Proposal Runner::take_back() {
  AlterPartitionReassignments request;
  for (const Entry& entry : under_way_) {
    request.moves.push_back({entry.move.partition, std::nullopt});
  }
  const auto then = [this](const ContextView& view, const ProposalOutcome& outcome) {
    note_refusal(view, outcome.error);
    // Also those that are still moving, as their last in-sync replica had to stay.
    skipped_ += static_cast<std::int64_t>(std::erase_if(under_way_, [&](Entry& entry) {
      const auto row =
          std::ranges::find(outcome.partitions, entry.move.partition, &PartitionOutcome::partition);
      return (row != outcome.partitions.end() && !row->error) || ++entry.refusals > most_refusals;
    }));
  };
  return {.action = std::move(request), .cause = "its plan was cancelled", .then = then};
}

void Runner::skip_the_rest() {
  skipped_ += std::ssize(std::exchange(waiting_, {})) + std::ssize(std::exchange(chosen_, {}));
}

bool Runner::has_ended() const {
  return pages_read_ == pages_ && waiting_.empty() && chosen_.empty() && under_way_.empty() &&
         to_elect_.empty();
}

PlanProgress Runner::progress(PlanProgress plan) const {
  plan.done = done_;
  plan.under_way = std::ssize(under_way_);
  plan.skipped = skipped_;
  plan.waits_for = waits_for_;
  return plan;
}

std::vector<PlannedMove> Runner::under_way() const {
  std::vector<PlannedMove> moves;
  std::ranges::transform(under_way_, std::back_inserter(moves), &Entry::move);
  return moves;
}

std::vector<Explanation::Wait> Runner::explain(const PlanProgress& plan,
                                               const std::string& topic) const {
  std::vector<Explanation::Wait> waits;
  const auto add = [&](const auto& entries, std::string_view what, const std::string& remedy) {
    for (const Entry& entry : entries) {
      if (const PlannedMove& move = entry.move; move.partition.topic == topic) {
        waits.push_back({Explanation::Wait::Kind::Moving, move.partition.partition,
                         fmt::format("{} its move from [{}] to [{}], a part of {}", what,
                                     listed(move.from), listed(move.to), name_of(plan)),
                         remedy});
      }
    }
  };
  const bool paused = plan.phase == PlanProgress::Phase::Paused;
  add(under_way_, "the end of", "time, or cancelling the plan");
  add(waiting_, "the start of",
      paused
          ? "resume the plan"
          : fmt::format("time: each broker takes {} at once", plan.limits.per_broker.value_or(0)));
  return waits;
}

} // namespace regent::upkeep
