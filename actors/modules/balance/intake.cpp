#include "actors/modules/balance/intake.hpp"

#include <set>

namespace regent::upkeep {
namespace {

/// All pages, each with its record of what has begun, must be removable in one commit.
constexpr std::int32_t most_pages = 300;
constexpr std::size_t most_records = 1000;
constexpr std::size_t most_drained = 1000;

Error check_page(const ContextView& view, const SubmitPlan& page) {
  constexpr auto bad = ErrorCode::InvalidRequest;
  if (page.page < 0 || page.page >= page.pages || page.part.purpose > PlanPurpose::Rebuild) {
    return {bad, "this is no page of a plan"};
  }
  if (page.pages > most_pages || page.part.brokers.size() > most_drained) {
    return cannot(bad, "a plan may have {} pages, and drain {} brokers", most_pages, most_drained);
  }
  if (view.records().size() >= most_records) {
    return {bad, "too many pages of plans are held; those of unfinished ones go after a minute"};
  }
  const auto counts = view.replica_counts();
  for (const BrokerId id : page.part.brokers) {
    if (view.members().find(id) == nullptr && !counts.contains(id)) {
      return cannot(ErrorCode::BrokerNotAvailable, "there is no broker {}", id.value());
    }
  }
  if (page.limits.per_broker < 1 || page.limits.throttle < 0) {
    return {bad, "a plan needs at least 1 move for each broker, and a throttle of 0 or more"};
  }
  BrokerList closed = view.closed_brokers();
  closed.insert(closed.end(), page.part.brokers.begin(), page.part.brokers.end());
  std::set<TopicPartition> named;
  for (const PlannedMove& move : page.part.moves) {
    if (Error error = check_move(move, view.partition(move.partition), view.members(), closed)) {
      return error;
    }
    if (!named.insert(move.partition).second) {
      return cannot(bad, "the plan names {} twice", to_string(move.partition));
    }
  }
  return {};
}

} // namespace

Error check_move(const PlannedMove& move, const PartitionPtr& state, const Membership& members,
                 const BrokerList& closed) {
  constexpr auto bad = ErrorCode::InvalidReplicaAssignment;
  const std::string name = to_string(move.partition);
  if (!state) {
    return cannot(ErrorCode::UnknownTopicOrPartition, "there is no partition {}", name);
  }
  if (move.to.empty() || std::set(move.to.begin(), move.to.end()).size() != move.to.size()) {
    return cannot(bad, "the replicas [{}] of {} must be at least one broker, each once",
                  listed(move.to), name);
  }
  if (move.to.size() > 1 && has_no_data(state->topic_id)) {
    return cannot(bad, "{} has no data, so its target is one broker", name);
  }
  const BrokerList now = state->assignment.target();
  if (now != move.from && now != move.to) {
    return cannot(bad, "{} has gone from [{}] to [{}] since the plan was made; make another", name,
                  listed(move.from), listed(now));
  }
  for (const BrokerId id : now == move.to ? BrokerList() : move.to) {
    if (members.find(id) == nullptr) {
      return cannot(bad, "broker {} is down, and is a target of {}", id.value(), name);
    }
    if (has(closed, id) && !has(now, id)) {
      return cannot(bad, "broker {} is draining or otherwise closed, and is a target of {}",
                    id.value(), name);
    }
  }
  return {};
}

Result<RecordEdits> take_page(const ContextView& view, Stored& stored, const SubmitPlan& page,
                              bool automatic) {
  if (Error error = check_page(view, page)) {
    return error;
  }
  RecordEdits edits{{page_key(page.id, page.page), ModuleCall::encode(page.part.moves)}};
  if (page.page + 1 < page.pages) {
    return edits;
  }
  std::int64_t moves = std::ssize(page.part.moves);
  for (std::int32_t earlier = 0; earlier < page.page; ++earlier) {
    const auto found = view.records().find(page_key(page.id, earlier));
    if (found == view.records().end()) {
      return cannot(ErrorCode::InvalidRequest, "page {} of the plan is missing; submit it again",
                    earlier);
    }
    // A list begins with its length.
    moves += detail::FormReader{found->second}.next<std::uint32_t>();
  }
  const MovePlan& part = page.part;
  stored.plan = {page.id, part.purpose, part.brokers, automatic, page.limits};
  stored.plan->moves = moves;
  stored.pages = page.pages;
  for (const BrokerId id : part.purpose == PlanPurpose::Rebuild ? BrokerList() : part.brokers) {
    std::erase_if(stored.drains, [id](const Stored::Drain& drain) { return drain.broker == id; });
    stored.drains.push_back({id, part.share_racks, page.limits});
  }
  return edits;
}

RecordEdits dropping_pages(const Records& records, const std::vector<PlanId>& kept) {
  RecordEdits edits;
  for (const auto& [key, value] : records) {
    const auto is_its = [&name = key](PlanId plan) {
      const std::string first = page_key(plan, 0);
      return name.starts_with(std::string_view(first).substr(0, first.size() - 1));
    };
    if (key.starts_with(page_prefix) && std::ranges::none_of(kept, is_its)) {
      edits[key];
    }
  }
  return edits;
}

} // namespace regent::upkeep
