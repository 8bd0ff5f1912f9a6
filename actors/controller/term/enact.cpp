#include "actors/controller/term/enact.hpp"

#include "actors/controller/log_text.hpp"
#include "actors/controller/rules/partition_rules.hpp"
#include "actors/controller/rules/refuges.hpp"
#include "actors/controller/term/load.hpp"
#include "actors/controller/term/strays.hpp"
#include "actors/controller/term/write_plan.hpp"
#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>
#include <deque>
#include <span>

namespace regent {

namespace {

/// Bounds the memory of the decisions in hand, however many partitions an event touches.
constexpr std::size_t most_partitions_in_hand = 10'000;

/// It ends with a topic if it can, as changes to one topic may share a write.
std::span<const PartitionKey> take_chunk(std::span<const PartitionKey>& keys, std::size_t least) {
  std::size_t end = std::min(least, keys.size());
  while (end < std::min(most_partitions_in_hand, keys.size()) &&
         keys[end].topic == keys[end - 1].topic) {
    ++end;
  }
  return std::exchange(keys, keys.subspan(end)).first(end);
}

bool out_of_reach(const ControllerContext& context, PartitionKey key) {
  const Partition* partition = context.find(key);
  return partition == nullptr || partition->set_aside || context.at(key.topic).being_deleted();
}

Decision decide(const ControllerContext& context, std::span<const PartitionKey> keys,
                const Rule& rule, const UncleanPermits& permits, rules::Refuges& refuges) {
  Decision decision;
  decision.changes.reserve(keys.size());
  for (const PartitionKey key : keys) {
    PartitionChange& change = decision.changes.emplace_back(key, context.at(key).state);
    change.unclean_allowed =
        permits.contains(key.topic) && rules::needs_unclean_election(context, key, *change.before);
    change.refuge = refuges.find(context, change);
    rule(context, change);
    refuges.note(change);
  }
  return decision;
}

/// Gives the draft its epochs, and orders to the replicas that must hear of a new leader epoch.
void seal(const ControllerContext& context, PartitionChange& change) {
  const Leadership& before = change.before->leadership;
  Leadership& after = change.after.leadership;
  const BrokerList& replicas = change.after.assignment.replicas;
  const std::optional<LeaderEpoch> floor =
      before.stored() ? context.at(change.key).epoch_floor : std::nullopt;

  // Only a rule that has taken the replicas through their steps may say which are offline.
  if (change.has_steps()) {
    for (const ReplicaStep step : change.replica_steps) {
      std::erase(change.after.offline_replicas, step.broker);
      if (contains(replicas, step.broker) && !context.is_serving(step.broker, change.key)) {
        change.after.offline_replicas.push_back(step.broker);
      }
    }
    change.after.offline_replicas =
        only(replicas, [&](BrokerId id) { return contains(change.after.offline_replicas, id); });
  }
  if (after == before && !change.raise_epoch && !floor) {
    return;
  }
  after.controller_epoch = context.epoch;
  after.partition_epoch = before.partition_epoch.next();
  if (change.proposed_by_leader && !floor) {
    return;
  }
  after.leader_epoch = std::max(before.leader_epoch, floor.value_or(before.leader_epoch)).next();
  for (const BrokerId broker : replicas) {
    const bool leads = broker == before.leader || broker == after.leader;
    if (!change.orders.has(broker) &&
        (leads ? context.is_serving(broker, change.key) : context.is_live(broker, change.key))) {
      change.orders.give(broker, Order::Kind::Serve);
    }
  }
}

void count_election(Term& term, const PartitionChange& change) {
  const Leadership& before = change.before->leadership;
  const Leadership& after = change.after.leadership;
  if (before.stored() && after.leader != before.leader && after.leader != no_leader) {
    ++term.context.statistics.leader_elections;
  }
  if (change.elected_unclean) {
    ++term.context.statistics.unclean_leader_elections;
    term.log.warn("unclean election: {} leads {} although the ISR was {}; records may be lost",
                  after.leader, change.after.id, before.isr);
  }
}

Provenance provenance_of(const PartitionChange& change, const CausePtr& cause) {
  Provenance provenance =
      Provenance::of(change.key, change.before->leadership, change.after.leadership, cause);
  // Unlike one that is cancelled.
  const Assignment& before = change.before->assignment;
  provenance.ended_move = before.moving() && change.after.assignment.replicas == before.target();
  provenance.chosen_by_policy = change.chosen_by_policy;
  if (!change.partition_steps.empty()) {
    provenance.election = change.partition_steps.back().election;
  }
  if (provenance.election == Election::OfflineOrUnclean && !change.elected_unclean) {
    provenance.election = Election::Offline;
  }
  return provenance;
}

void apply(Term& term, PartitionChange& change, const CausePtr& cause) {
  ControllerContext& context = term.context;
  const bool changed = change.after != *change.before;
  note_strays(context, change);
  term.outbox.note(change.key, std::move(change.orders), changed);
  if (!changed) {
    return;
  }
  count_election(term, change);
  const bool written = change.after.leadership != change.before->leadership;
  Provenance provenance = provenance_of(change, cause);
  if (change.after.assignment != change.before->assignment) {
    provenance.move_cause =
        term.history.note_move(change.key, change.after.assignment.moving() ? cause : nullptr);
  }
  const bool move_ended = change.before->assignment.moving() && !change.after.assignment.moving();

  Partition& partition =
      context.put(change.key, std::make_shared<const PartitionState>(std::move(change.after)));
  term.history.record(PartitionChanged{partition.state}, std::move(provenance));
  if (written) {
    partition.has_node = true;
    partition.epoch_floor.reset();
    context.at(change.key.topic).has_partitions_node = true;
  }
  if (rules::move_can_end(context, change.key, *partition.state)) {
    context.backlog.insert(change.key);
  }
  if (move_ended && context.at(change.key.topic).deletion) {
    context.deletions_due.insert(change.key.topic);
  }
}

void give_up(Term& term, const PartitionChange& change) {
  // Frozen until its znode next changes, so that the same write is not tried for ever.
  Topic& topic = term.context.at(change.key.topic);
  const std::string cause = "it cannot be written, for its size or for an ACL on it or above it";
  if (change.after.assignment != change.before->assignment) {
    topic.set_aside = true;
    term.set_aside.add(paths::topic(topic.name), cause);
    term.context.backlog.insert(change.key);
  } else {
    const std::string path = paths::partition_state(change.before->id);
    const Leadership& known = change.before->leadership;
    term.context.at(change.key).set_aside = true;
    term.set_aside.add(path, cause);
    term.modifications->watch(
        {{path, known.stored() ? std::optional(state_version(known)) : std::nullopt}});
  }
}

struct RoundOutcome {
  std::size_t written = 0;
  PartitionKeys conflicts;
  PartitionKeys deferred;
};

/// Returns for each change whether it has landed.
std::vector<bool> apply_landed(Term& term, Decision& decision,
                               const std::vector<std::size_t>& group_of,
                               const std::vector<WriteOutcome>& outcomes, const CausePtr& cause,
                               RoundOutcome& outcome) {
  std::vector<bool> landed(decision.changes.size());
  std::optional<TopicKey> rewritten;
  std::vector<PartitionPtr> oversized;

  for (std::size_t index = 0; index < decision.changes.size(); ++index) {
    PartitionChange& change = decision.changes[index];
    const std::size_t group = group_of[index];
    if (!change.refusal.empty()) {
      continue;
    }
    if (group == WritePlan::deferred) {
      outcome.deferred.push_back(change.key);
    } else if (group == WritePlan::oversized) {
      oversized.push_back(change.before);
    } else if (group != WritePlan::unwritten && outcomes[group] == WriteOutcome::Conflict) {
      outcome.conflicts.push_back(change.key);
    } else if (group != WritePlan::unwritten && outcomes[group] == WriteOutcome::Impossible) {
      give_up(term, change);
    } else {
      const bool moved = change.after.assignment != change.before->assignment;
      if (moved && std::exchange(rewritten, change.key.topic) != change.key.topic) {
        Topic& topic = term.context.at(change.key.topic);
        topic.version = topic.version.next();
      }
      outcome.written += moved || change.after.leadership != change.before->leadership ? 1 : 0;
      landed[index] = true;
      apply(term, change, cause);
    }
  }
  term.confirm_transitions(landed);
  if (!oversized.empty()) {
    term.log.error("{} is not moved{}: its topic's znode has no room for more moves at once",
                   oversized.front()->id, and_more(oversized.size() - 1));
  }
  return landed;
}

/// One try at some partitions, in chunks. The next chunk is decided while the store works on the
/// last: they have no topic in common, so neither rests on the other, and any subset may land.
class Round {
public:
  Round(Term& term, const Rule& rule, CausePtr cause, Rounds rounds, const Proposer* proposer)
      : term_(term), rule_(rule), cause_(std::move(cause)), rounds_(rounds), proposer_(proposer) {}

  Task<RoundOutcome> run(std::span<const PartitionKey> keys) {
    // A module's action is one commit, with its records.
    const std::size_t least =
        proposer_ != nullptr ? most_partitions_in_hand : term_.setup.ops_per_multi;
    while (!keys.empty()) {
      const auto chunk = take_chunk(keys, least);
      while (!sent_.empty() && must_wait(chunk)) {
        co_await apply_oldest();
      }
      co_await send(chunk);
    }
    while (!sent_.empty()) {
      co_await apply_oldest();
    }
    co_return std::move(outcome_);
  }

private:
  struct Sent {
    Decision decision;
    std::vector<std::size_t> group_of;
    Task<std::vector<WriteOutcome>> commit;
  };

  [[nodiscard]] bool must_wait(std::span<const PartitionKey> next) const {
    return sent_.front().commit.await_ready() || proposer_ != nullptr ||
           in_hand_ + next.size() > most_partitions_in_hand ||
           sent_.back().decision.changes.back().key.topic == next.front().topic;
  }

  Task<> send(std::span<const PartitionKey> chunk) {
    PartitionKeys keys(chunk.begin(), chunk.end());
    std::erase_if(keys, [&](PartitionKey key) { return out_of_reach(term_.context, key); });
    if (keys.empty()) {
      co_return;
    }
    const UncleanPermits permits = co_await read_unclean_permits(term_, keys);
    Decision decision = decide(term_.context, keys, rule_, permits, refuges_);
    decision = co_await term_.plan_transitions(std::move(decision));
    for (PartitionChange& change : decision.changes) {
      seal(term_.context, change);
    }
    WritePlan plan = plan_writes(term_.context, decision, permits);
    in_hand_ += keys.size();
    sent_.push_back({std::move(decision), std::move(plan.group_of),
                     term_.commit(std::move(plan.groups), rounds_, proposer_)});
  }

  /// Never while a state machine has the context on loan.
  Task<> apply_oldest() {
    Sent oldest = std::move(sent_.front());
    sent_.pop_front();
    in_hand_ -= oldest.decision.changes.size();
    std::vector<WriteOutcome> outcomes;
    try {
      outcomes = co_await oldest.commit;
    } catch (...) {
      // The term outlives a proposal that is refused, and its state machines await this answer.
      term_.confirm_transitions(std::vector<bool>(oldest.decision.changes.size()));
      throw;
    }
    if (rounds_.last()) {
      // Reading does not show what is in their way, and they are no reason to stop serving the
      // rest.
      std::ranges::replace(outcomes, WriteOutcome::Conflict, WriteOutcome::Impossible);
    }
    const std::vector<bool> landed =
        apply_landed(term_, oldest.decision, oldest.group_of, outcomes, cause_, outcome_);
    co_await term_.on.partitions_committed(term_, oldest.decision, landed);
  }

  Term& term_;
  const Rule& rule_;
  CausePtr cause_;
  Rounds rounds_;
  const Proposer* proposer_;
  rules::Refuges refuges_;
  std::deque<Sent> sent_;
  std::size_t in_hand_ = 0;
  RoundOutcome outcome_;
};

} // namespace

Task<std::size_t> enact(Term& term, PartitionKeys keys, Rule rule, std::string cause,
                        const Proposer* proposer) {
  if (proposer != nullptr) {
    cause = proposer->cause;
  }
  const CausePtr shared = term.cause(std::move(cause), proposer != nullptr);
  std::size_t written = 0;
  for (Rounds rounds; !keys.empty();) {
    if (!std::ranges::is_sorted(keys)) {
      std::ranges::sort(keys);
    }
    keys.erase(std::ranges::unique(keys).begin(), keys.end());
    Round round(term, rule, shared, rounds, proposer);
    RoundOutcome outcome = co_await round.run(keys);
    written += outcome.written;
    keys = std::move(outcome.deferred);
    if (!outcome.conflicts.empty()) {
      rounds.next();
      co_await reload_partitions(term, outcome.conflicts);
      keys.insert(keys.end(), outcome.conflicts.begin(), outcome.conflicts.end());
    }
  }
  co_return written;
}

Task<> transition(Term& term, PartitionKeys keys, Rule rule, Tell tell) {
  rules::Refuges refuges;
  for (std::span<const PartitionKey> left = keys; !left.empty();) {
    Decision decision =
        decide(term.context, take_chunk(left, most_partitions_in_hand / 4), rule, {}, refuges);
    decision = co_await term.plan_transitions(std::move(decision));
    std::vector<bool> landed;
    for (PartitionChange& change : decision.changes) {
      landed.push_back(change.refusal.empty());
      if (landed.back() && tell == Tell::Yes) {
        term.outbox.note(change.key, std::move(change.orders), false);
      }
    }
    term.confirm_transitions(landed);
  }
}

} // namespace regent
