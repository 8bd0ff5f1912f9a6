// Elections that no failure has forced: preferred ones, and unclean ones that are asked for.
#include "actors/controller/reads.hpp"
#include "actors/controller/rules/partition_rules.hpp"
#include "actors/controller/term/answers.hpp"
#include "actors/controller/term/enact.hpp"
#include "actors/modules/modules.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

namespace regent {

namespace {

constexpr std::chrono::seconds first_balance_delay{5};

bool led_by_preferred(const PartitionState& state) {
  return state.leadership.leader == state.assignment.replicas.front();
}

bool has_wanted_leader(const ControllerContext& context, PartitionKey key,
                       ElectLeaders::Kind kind) {
  const PartitionState& state = *context.at(key).state;
  return kind == ElectLeaders::Kind::Preferred ? led_by_preferred(state)
                                               : rules::has_serving_leader(context, key, state);
}

Result<PartitionKey> electable(const ControllerContext& context, const TopicPartition& id,
                               ElectLeaders::Kind kind) {
  const auto key = context.key_of(id);
  if (!key) {
    return failure(ErrorCode::UnknownTopicOrPartition, "there is no partition {}", id);
  }
  if (context.at(key->topic).deletion) {
    return failure(ErrorCode::InvalidTopic, "topic {} is being deleted", id.topic);
  }
  if (has_wanted_leader(context, *key, kind)) {
    return failure(ErrorCode::ElectionNotNeeded, "{} already has the leader asked for", id);
  }
  return *key;
}

Error outcome_of(const ControllerContext& context, const TopicPartition& id,
                 ElectLeaders::Kind kind) {
  const auto key = context.key_of(id);
  if (key && has_wanted_leader(context, *key, kind)) {
    return {};
  }
  return kind == ElectLeaders::Kind::Preferred
             ? failure(ErrorCode::PreferredLeaderNotAvailable,
                       "the first replica of {} is not both live and in sync", id)
             : failure(ErrorCode::EligibleLeadersNotAvailable, "no replica of {} is live", id);
}

void elect_anyone(const ControllerContext& context, PartitionChange& change) {
  change.unclean_allowed = true;
  rules::settle(context, change);
}

/// The partitions that others lead for the broker, if they are more than the threshold allows.
PartitionKeys owed_to(const ControllerContext& context, BrokerId broker) {
  PartitionKeys owed;
  std::int64_t preferred = 0;
  for (const PartitionKey key : context.hosted_by(broker)) {
    const PartitionState& state = *context.at(key).state;
    if (state.assignment.replicas.front() == broker && !context.at(key.topic).deletion) {
      ++preferred;
      if (!led_by_preferred(state)) {
        owed.push_back(key);
      }
    }
  }
  const std::int64_t allowed = context.settings.leader_imbalance_per_broker_percentage;
  return std::ssize(owed) * 100 > allowed * preferred ? owed : PartitionKeys();
}

} // namespace

Task<> serve(Term& term, ElectLeaders request, Caller caller) {
  const ControllerContext& context = term.context;
  std::vector<TopicPartition> named;
  if (request.partitions) {
    named = *std::move(request.partitions);
    co_await catch_up_with_topics(term, named);
  } else {
    for (const PartitionKey key : context.all_partitions()) {
      if (!context.at(key.topic).being_deleted() &&
          !has_wanted_leader(context, key, request.kind)) {
        named.push_back(context.at(key).state->id);
      }
    }
  }

  ElectLeaders::Response response;
  PartitionKeys keys;
  for (TopicPartition& id : named) {
    const auto key = electable(context, id, request.kind);
    response.partitions.push_back({std::move(id), key ? Error() : key.error()});
    if (key) {
      keys.push_back(*key);
    }
  }
  const Rule rule =
      request.kind == ElectLeaders::Kind::Preferred ? rules::elect_preferred : elect_anyone;
  const std::size_t written =
      co_await enact(term, std::move(keys), rule, "an election was requested");
  term.log.info("elected {} leaders on request", written);

  for (PartitionOutcome& row : response.partitions) {
    row.error = row.error ? row.error : outcome_of(context, row.partition, request.kind);
  }
  answer_when_told(term, std::move(caller), std::move(response));
}

Task<> handle(Term& term, event::PreferredReplicaElection /*event*/) {
  for (Rounds rounds;; rounds.next()) {
    const store::Node node = co_await read_node(term.host, paths::preferred_election);
    const auto named = decode(node, znodes::decode_partition_list);
    if (!named && !absent(node)) {
      term.set_aside.add(paths::preferred_election, named.error().message);
      co_return;
    }
    term.set_aside.remove(paths::preferred_election);
    if (!named) {
      co_return;
    }
    co_await catch_up_with_topics(term, *named);
    PartitionKeys keys;
    for (const TopicPartition& id : *named) {
      if (const auto key = electable(term.context, id, ElectLeaders::Kind::Preferred)) {
        keys.push_back(*key);
      }
    }
    const std::size_t written =
        co_await enact(term, std::move(keys), rules::elect_preferred, "an election was requested");
    term.log.info("elected {} preferred leaders for the {} partitions in {}", written,
                  named->size(), paths::preferred_election);
    term.tell_brokers();

    WriteGroup done{store::Op::remove(paths::preferred_election, node.stat.version)};
    const WriteOutcome result = co_await term.commit_one(std::move(done));
    if (result != WriteOutcome::Conflict) {
      co_return;
    }
  }
}

void restart_leader_balancing(Term& term) {
  term.post_after(first_balance_delay, event::AutoLeaderBalance{++term.balance_series});
}

Task<> handle(Term& term, event::AutoLeaderBalance event) {
  const ControllerContext& context = term.context;
  if (event.series == term.balance_series) {
    term.post_after(context.settings.leader_imbalance_check_interval, event);
  } else if (event.series != 0) {
    co_return;
  }
  if (!context.settings.auto_leader_rebalance_enable ||
      context.statistics.preferred_replica_imbalance == 0) {
    co_return;
  }
  PartitionKeys keys;
  for (const BrokerInfo& broker : context.members->brokers) {
    std::ranges::copy(owed_to(context, broker.id), std::back_inserter(keys));
  }
  const std::size_t written = co_await enact(term, std::move(keys), rules::elect_preferred,
                                             "leadership was out of balance");
  if (written > 0) {
    term.log.info("balancing gave {} partitions their preferred leader", written);
  }
}

Task<> handle(Term& term, event::ConfigChange /*event*/) {
  // Whichever config changed, all that it can do here is allow an unclean election.
  const ControllerContext& context = term.context;
  PartitionKeys waiting;
  std::ranges::copy_if(context.leaderless(), std::back_inserter(waiting), [&](PartitionKey key) {
    return rules::needs_unclean_election(context, key, *context.at(key).state);
  });
  co_await enact(term, std::move(waiting), rules::settle, "a config changed");
}

} // namespace regent
