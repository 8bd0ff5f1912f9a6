#include "actors/controller/term/refusals.hpp"

#include "actors/controller/reads.hpp"
#include "actors/controller/term/load.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent {

namespace {

constexpr std::chrono::milliseconds retry_interval{2000};
/// So that a whole cluster behind an ACL holds up no election for long.
constexpr std::size_t paths_per_retry = 500;

std::optional<PartitionKey> key_of_state(const ControllerContext& context,
                                         const std::string& path) {
  const auto partition = paths::partition_of_state(path);
  return partition ? context.key_of(*partition) : std::nullopt;
}

std::int64_t count_stranded(const Term& term) {
  const ControllerContext& context = term.context;
  return std::ranges::count_if(term.set_aside.list(), [&](const SetAside& znode) {
    const auto key = key_of_state(context, znode.path);
    if (!key || context.at(key->topic).being_deleted()) {
      return false;
    }
    const BrokerId leader = context.at(*key).state->leadership.leader;
    return leader != no_leader && !context.is_registered(leader);
  });
}

/// Asks the ACL alone: the fence cannot be at two versions, so this never lands.
Pending<store::MultiResult> try_out(Term& term, store::Op op) {
  const store::Version fence = term.context.epoch_version;
  store::Multi multi = fenced_multi(fence);
  multi.ops.push_back(std::move(op));
  multi.ops.push_back(store::Op::check(paths::controller_epoch, fence.next()));
  return term.host.write(std::move(multi));
}

/// Absent where it was a read that was refused.
std::optional<store::Op> refused_op(const std::string& path, const std::string& cause) {
  if (cause.find("be written") != std::string::npos) {
    return store::Op::set(path, {}, store::any_version);
  }
  if (cause.find("be removed") != std::string::npos) {
    return store::Op::remove(path);
  }
  return std::nullopt;
}

/// Leaves out those that are sure to be refused again, as taking a znode up may tell the brokers.
Task<std::vector<std::string>> worth_a_try(Term& term, std::vector<std::string> candidates) {
  Reads reads;
  for (const std::string& path : candidates) {
    reads.data(path);
  }
  const auto nodes = co_await reads.from(term.host);

  std::vector<std::string> hopeful;
  std::vector<std::pair<std::string, Pending<store::MultiResult>>> trials;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const std::string& path = candidates[index];
    const auto op = refused_op(path, *term.set_aside.cause_of(path));
    if (op && op->kind == store::Op::Kind::Set &&
        nodes[index].data.size() > largest_group(term.context.settings)) {
      // No repair of an ACL would let it be written.
      continue;
    }
    if (op && nodes[index].exists()) {
      trials.emplace_back(path, try_out(term, *op));
    } else if (nodes[index].status != store::Status::Rejected) {
      hopeful.push_back(path);
    }
  }
  for (const auto& trial : trials) {
    const store::MultiResult result = co_await trial.second;
    throw_if_ousted(result);
    // A topic's children go with it.
    if (result.status != store::Status::Rejected &&
        (result.status != store::Status::NotEmpty || paths::topic_of(trial.first))) {
      hopeful.push_back(trial.first);
    }
  }
  co_return hopeful;
}

void thaw(ControllerContext& context, Topic& topic) {
  if (std::exchange(topic.set_aside, false)) {
    const PartitionKeys keys = topic.keys();
    context.backlog.insert(keys.begin(), keys.end());
  }
  if (topic.deletion) {
    context.deletions_due.insert(topic.key);
  }
}

} // namespace

void Refusals::after_turn(Term& term) {
  Statistics& statistics = term.context.statistics;
  const std::tuple now(term.context.members, term.set_aside.revision(),
                       statistics.replicas_to_delete);
  if (std::exchange(counted_from_, now) != now) {
    statistics.offline_partitions -= std::exchange(stranded_, count_stranded(term));
    statistics.offline_partitions += stranded_;
  }
  if (!term.set_aside.refused().empty() && !std::exchange(scheduled_, true)) {
    term.post_after(retry_interval, event::RetryRefused{});
  }
}

std::vector<std::string> Refusals::next_slice(const Term& term) {
  const auto& refused = term.set_aside.refused();
  std::vector<std::string> slice;
  auto next = refused.upper_bound(tried_up_to_);
  while (next != refused.end() && slice.size() < paths_per_retry) {
    slice.push_back(*next++);
  }
  tried_up_to_ = next == refused.end() ? std::string() : slice.back();
  return slice;
}

Task<> Refusals::retry(Term& term) {
  term.set_aside.end_retries();
  std::vector<std::string> slice = next_slice(term);
  const auto hopeful = co_await worth_a_try(term, std::move(slice));

  TopicQueries queries;
  for (const std::string& path : hopeful) {
    if (const auto name = paths::topic_of(path)) {
      queries.try_emplace(*name);
      // One that was never loaded keeps its entry, which tells the loader to raise its epochs.
      if (Topic* topic = term.context.find(*name)) {
        term.set_aside.retry(path);
        thaw(term.context, *topic);
      }
      continue;
    }
    term.set_aside.retry(path);
    if (const auto partition = paths::partition_of_state(path)) {
      queries[partition->topic].insert(partition->partition);
    } else {
      term.on.reconsider(path);
    }
  }
  co_await load_and_follow(term, std::move(queries));

  // After a repair the rest need not wait.
  scheduled_ = !hopeful.empty() && !tried_up_to_.empty();
  if (scheduled_) {
    term.post(event::RetryRefused{});
  }
}

} // namespace regent
