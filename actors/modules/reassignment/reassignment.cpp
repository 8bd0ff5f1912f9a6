// Starting moves, by request and by znode. A move is recorded in its topic's znode, and ends
// wherever a partition is next settled with its target in sync.
#include "actors/controller/log_text.hpp"
#include "actors/controller/reads.hpp"
#include "actors/controller/rules/partition_rules.hpp"
#include "actors/controller/term/joined_requests.hpp"
#include "actors/controller/term/later_epoch.hpp"
#include "actors/controller/term/load.hpp"
#include "actors/controller/term/topics.hpp"
#include "actors/modules/modules.hpp"
#include "actors/modules/reassignment/mending.hpp"
#include "messages/broker_kinds.hpp"
#include "messages/broker_list.hpp"
#include "messages/counted.hpp"
#include "messages/format.hpp"
#include "messages/without_data.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent {

namespace {

using Targets = znodes::ReassignmentPlan;

const Assignment* assignment_of(const ControllerContext& context, const TopicPartition& id) {
  const auto key = context.key_of(id);
  return key ? &context.at(*key).state->assignment : nullptr;
}

Error check_target(const ControllerContext& context, const BrokerList& target) {
  if (target.empty() || has_repeats(target) || std::ranges::min(target) < BrokerId{0}) {
    return failure(ErrorCode::InvalidReplicaAssignment,
                   "the replicas {} must be at least one broker id, each once", target);
  }
  for (const BrokerId id : target) {
    if (context.regent_ids.contains(id)) {
      return failure(ErrorCode::InvalidReplicaAssignment, "{} is a controller, not a broker", id);
    }
  }
  return {};
}

Error check_movable(const ControllerContext& context, const TopicPartition& id,
                    const BrokerList& target) {
  const auto key = context.key_of(id);
  const Topic* topic = context.find(id.topic);
  if (!key &&
      (topic == nullptr || id.partition.value() < 0 || !topic->odd.contains(id.partition))) {
    return failure(ErrorCode::UnknownTopicOrPartition, "there is no partition {}", id);
  }
  if (topic->deletion) {
    return failure(ErrorCode::UnknownTopicOrPartition, "topic {} is being deleted", id.topic);
  }
  if (topic->set_aside ||
      (key && context.at(*key).set_aside && !has_later_epoch(context, *context.at(*key).state))) {
    return failure(ErrorCode::InvalidRequest, "a znode of {} is set aside until it is mended", id);
  }
  if (const BrokerInfo* owner = context.members->find(target.front());
      has_no_data(topic->id) && (target.size() > 1 || owner == nullptr || !is_embedded(*owner))) {
    return failure(ErrorCode::InvalidReplicaAssignment,
                   "{} has no data, so its target is one live, embedded broker", id);
  }
  for (const auto& [broker, module] : context.closed) {
    if (contains(target, broker) &&
        !(key && contains(context.at(*key).state->assignment.replicas, broker))) {
      return failure(ErrorCode::InvalidReplicaAssignment,
                     "broker {} is draining or otherwise closed, by module {}", broker, module);
    }
  }
  return {};
}

/// The target that a request's row comes to. Unlike a plan, it may add live brokers only.
Result<BrokerList> requested_target(const ControllerContext& context,
                                    const AlterPartitionReassignments::Move& move) {
  const Assignment* now = assignment_of(context, move.partition);
  if (!move.target && (now == nullptr || !now->moving())) {
    return failure(ErrorCode::NoReassignmentInProgress, "{} is not being moved", move.partition);
  }
  const BrokerList origin = now != nullptr ? now->origin() : BrokerList();
  const BrokerList& target = move.target ? *move.target : origin;
  if (Error error = check_target(context, target)) {
    return error;
  }
  for (const BrokerId id : without(target, origin)) {
    if (!context.is_registered(id) || context.shutting_down.contains(id)) {
      return failure(ErrorCode::InvalidReplicaAssignment, "broker {} is not live", id);
    }
  }
  if (Error error = check_movable(context, move.partition, target)) {
    return error;
  }
  return target;
}

Task<> start_moves(Term& term, const Targets& targets, const Proposer* proposer = nullptr) {
  co_await mend_odd_lists(term, targets);
  PartitionKeys keys;
  for (const auto& [id, target] : targets) {
    if (const auto key = term.context.key_of(id)) {
      keys.push_back(*key);
    }
  }
  const Rule rule = [&targets](const ControllerContext& context, PartitionChange& change) {
    if (!context.at(change.key.topic).set_aside) {
      rules::move_to(context, change, targets.at(change.before->id));
      change.raise_epoch = change.raise_epoch || has_later_epoch(context, *change.before);
    }
  };
  const std::size_t written = co_await enact_on_request(
      term, keys, rule, "a move was begun, changed or cancelled", proposer);
  watch_states(term, keys);
  // A new replica may be the first that an unclean election could choose.
  for (const PartitionKey key : keys) {
    const Partition* partition = term.context.find(key);
    if (partition != nullptr &&
        rules::needs_unclean_election(term.context, key, *partition->state)) {
      term.context.backlog.insert(key);
    }
  }
  if (written > 0) {
    term.log.info("{} got a new target; {} moving", counted(written, "partition"),
                  term.context.statistics.moving_partitions);
  }
}

Task<> start_new_entries(const Targets& begun, Term& term, const Targets& plan) {
  std::vector<TopicPartition> fresh;
  for (const auto& [id, target] : plan) {
    if (const auto taken = begun.find(id); taken == begun.end() || taken->second != target) {
      fresh.push_back(id);
    }
  }
  if (fresh.empty()) {
    co_return;
  }
  co_await term.catch_up_with_brokers();
  co_await catch_up_with_topics(term, fresh);

  Targets accepted;
  std::vector<std::pair<TopicPartition, Error>> dropped;
  for (const TopicPartition& id : fresh) {
    Error error = check_target(term.context, plan.at(id));
    error = error ? error : check_movable(term.context, id, plan.at(id));
    if (error) {
      term.log.debug("dropping {} from {}: {}", id, paths::reassignment_plan, error.message);
      dropped.emplace_back(id, std::move(error));
    } else {
      accepted.emplace(id, plan.at(id));
    }
  }
  if (!dropped.empty()) {
    term.log.error("dropping {} from {}: {}{}", dropped.front().first, paths::reassignment_plan,
                   dropped.front().second.message, and_more(dropped.size() - 1));
  }
  co_await start_moves(term, accepted);
}

/// Starts what is new in the plan's znode, and takes out of it what has ended or is `overridden`.
Task<> follow_plan(Targets& begun, Term& term, const Targets* overridden = nullptr) {
  const ControllerContext& context = term.context;
  for (Rounds rounds;; rounds.next()) {
    const store::Node node = co_await read_node(term.host, paths::reassignment_plan);
    auto plan = decode(node, znodes::decode_plan);
    if (!plan && !absent(node)) {
      term.set_aside.add(paths::reassignment_plan, plan.error().message);
      co_return;
    }
    term.set_aside.remove(paths::reassignment_plan);
    if (!plan) {
      begun.clear();
      co_return;
    }

    co_await start_new_entries(begun, term, *plan);
    const std::size_t ended = std::erase_if(*plan, [&](const auto& entry) {
      const Assignment* now = assignment_of(context, entry.first);
      return now == nullptr || !now->moving() || now->target() != entry.second ||
             context.find(entry.first.topic)->being_deleted() ||
             (overridden != nullptr && overridden->contains(entry.first));
    });
    begun = *std::move(plan);
    if (ended == 0 && !begun.empty()) {
      co_return;
    }
    WriteGroup prune{store::Op::remove(paths::reassignment_plan, node.stat.version)};
    if (!begun.empty()) {
      prune.front() =
          store::Op::set(paths::reassignment_plan, znodes::encode_plan(begun), node.stat.version);
    }
    const WriteOutcome result = co_await term.commit_one(std::move(prune));
    if (result == WriteOutcome::Impossible) {
      term.set_aside.add(paths::reassignment_plan, "it cannot be written, for its size or its ACL");
    }
    if (result != WriteOutcome::Conflict) {
      co_return;
    }
  }
}

void follow_commit(const Targets& begun, Term& term, const Decision& decision,
                   const std::vector<bool>& landed) {
  for (std::size_t index = 0; index < landed.size() && !begun.empty(); ++index) {
    const PartitionChange& change = decision.changes[index];
    if (landed[index] && begun.contains(change.before->id) &&
        term.context.at(change.key).state->assignment != change.before->assignment) {
      term.post(event::PartitionReassignment{});
      return;
    }
  }
}

void trace_moves(const Term& term, const AlterPartitionReassignments& request,
                 Footprint& footprint) {
  constexpr std::size_t usual_bytes = 16;
  for (const AlterPartitionReassignments::Move& move : request.moves) {
    footprint.add_partition(move.partition.topic, move.partition.partition);
    // The whole topic's znode is written.
    const Topic* topic = term.context.find(move.partition.topic);
    const std::size_t listed = topic != nullptr ? topic->partitions.size() : 0;
    footprint.add_weight(1 + (listed * usual_bytes / Footprint::bytes_per_weight));
  }
}

Task<> alter_reassignments(Targets& begun, Term& term, std::vector<Asked> run) {
  JoinedRequests<AlterPartitionReassignments> requests(std::move(run));
  const auto moves = requests.take_rows(&AlterPartitionReassignments::moves);
  std::vector<TopicPartition> named;
  std::ranges::transform(moves, std::back_inserter(named),
                         &AlterPartitionReassignments::Move::partition);
  co_await term.catch_up_with_brokers();
  co_await catch_up_with_topics(term, named);

  std::vector<PartitionOutcome> rows;
  Targets targets;
  for (const AlterPartitionReassignments::Move& move : moves) {
    auto target = requested_target(term.context, move);
    rows.push_back({move.partition, target ? Error() : target.error()});
    if (target) {
      targets[move.partition] = *std::move(target);
    }
  }
  // First, or the next controller would find the plan's entry and undo this request.
  co_await follow_plan(begun, term, &targets);
  co_await start_moves(term, targets, requests.proposer());

  for (PartitionOutcome& row : rows) {
    const Assignment* now = assignment_of(term.context, row.partition);
    if (!row.error && (now == nullptr || now->target() != targets.at(row.partition))) {
      row.error = failure(ErrorCode::UnknownServerError,
                          "{} could not be moved; the controller's log says why", row.partition);
    }
  }
  requests.answer_each(std::move(rows), [&term](Caller caller, const auto&, auto response) {
    term.answer_when_told(std::move(caller), std::move(response));
  });
}

Task<> list_reassignments(Term& term, ListPartitionReassignments request, Caller caller) {
  const ControllerContext& context = term.context;
  std::set<TopicPartition> wanted;
  if (request.partitions) {
    wanted.insert(request.partitions->begin(), request.partitions->end());
  }
  ListPartitionReassignments::Response response;
  for (const PartitionKey key : context.moving()) {
    const PartitionPtr& state = context.at(key).state;
    if (!context.at(key.topic).being_deleted() &&
        (!request.partitions || wanted.contains(state->id))) {
      response.moving.push_back(state);
    }
  }
  caller.answer(std::move(response));
  co_return;
}

} // namespace

void declare_reassignment(Term& term) {
  // The entries of /admin/reassign_partitions whose moves have begun.
  auto& begun = term.on.state<Targets>();
  term.on.listener({"PartitionReassignmentListener", paths::reassignment_plan,
                    PathListenerSpec::Scope::Node, event::PartitionReassignment{}});
  term.on.event<event::PartitionReassignment>(
      [&begun](Term& now) { return follow_plan(begun, now); });
  term.on.partitions_committed.add(std::bind_front(follow_commit, std::cref(begun)));
  term.on.deletion_begun.emplace_back([&begun](Term& now, const Topic&) {
    if (!begun.empty()) {
      now.post(event::PartitionReassignment{});
    }
  });
  term.on.requests<AlterPartitionReassignments>(
      ControllerState::PartitionReassignment, trace_moves,
      std::bind_front(alter_reassignments, std::ref(begun)));
  term.on.request<ListPartitionReassignments>(ControllerState::ListPartitionReassignment,
                                              list_reassignments);
}

} // namespace regent
