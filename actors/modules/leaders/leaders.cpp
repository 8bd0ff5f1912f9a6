// Elections that no failure has forced: preferred ones, and unclean ones that are asked for.
#include "actors/controller/reads.hpp"
#include "actors/controller/rules/partition_rules.hpp"
#include "actors/controller/term/enact.hpp"
#include "actors/controller/term/joined_requests.hpp"
#include "actors/controller/term/load.hpp"
#include "actors/modules/modules.hpp"
#include "messages/broker_list.hpp"
#include "messages/counted.hpp"
#include "messages/format.hpp"
#include "messages/limits.hpp"
#include "messages/znodes/paths.hpp"

namespace regent {

namespace {

/// Never for sure where the leader policy has yet to say which it prefers.
bool has_wanted_leader(const ControllerContext& context, PartitionKey key,
                       ElectLeaders::Kind kind) {
  const PartitionState& state = *context.at(key).state;
  return kind == ElectLeaders::Kind::Preferred
             ? !context.leader_policy &&
                   state.leadership.leader == state.assignment.replicas.front()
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
                 ElectLeaders::Kind kind, BrokerId leader_before) {
  const auto key = context.key_of(id);
  if (key && has_wanted_leader(context, *key, kind)) {
    return {};
  }
  if (key && kind == ElectLeaders::Kind::Preferred && context.leader_policy &&
      !context.at(*key).set_aside) {
    const PartitionState& state = *context.at(*key).state;
    const BrokerId leader = state.leadership.leader;
    const BrokerId first = state.assignment.replicas.front();
    if (leader != leader_before && leader != no_leader) {
      return {};
    }
    if (leader == first ||
        (contains(state.leadership.isr, first) && context.is_live(first, *key))) {
      return failure(ErrorCode::ElectionNotNeeded, "{} has the leader that the policy of {} wants",
                     id, context.leader_policy.module);
    }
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

/// A request may name any number of topics that do not exist. One listing spares a read for each.
Task<> catch_up_with_named(Term& term, const std::vector<TopicPartition>& named) {
  constexpr std::ptrdiff_t few = 1000;
  const auto is_unknown = [&](const TopicPartition& id) { return !term.context.key_of(id); };
  if (std::ranges::count_if(named, is_unknown) <= few) {
    co_await catch_up_with_topics(term, named);
    co_return;
  }
  const auto stored = co_await read_children(term.host, paths::topics);
  std::set<std::string> names;
  for (const TopicPartition& id : named) {
    if (is_unknown(id) && std::ranges::binary_search(stored, id.topic)) {
      names.insert(id.topic);
    }
  }
  co_await reread_topics(term, names);
}

void trace_election(const Term& /*term*/, const ElectLeaders& request, Footprint& footprint) {
  if (request.kind != ElectLeaders::Kind::Preferred || !request.partitions) {
    footprint.add_everything();
    return;
  }
  for (const TopicPartition& id : *request.partitions) {
    footprint.add_partition(id.topic, id.partition);
  }
  footprint.add_weight(request.partitions->size());
}

std::vector<TopicPartition> all_in_need(const ControllerContext& context, ElectLeaders::Kind kind) {
  std::vector<TopicPartition> named;
  for (const PartitionKey key : context.all_partitions()) {
    if (!context.at(key.topic).being_deleted() && !has_wanted_leader(context, key, kind)) {
      named.push_back(context.at(key).state->id);
    }
  }
  return named;
}

Task<> elect_leaders(Term& term, std::vector<Asked> run) {
  const ControllerContext& context = term.context;
  JoinedRequests<ElectLeaders> requests(std::move(run));
  const ElectLeaders::Kind kind = requests.first().kind;
  std::vector<TopicPartition> named = requests.take_rows([&](ElectLeaders& request) {
    return request.partitions ? std::move(*request.partitions) : all_in_need(context, kind);
  });
  co_await catch_up_with_named(term, named);

  std::vector<PartitionOutcome> rows;
  PartitionKeys keys;
  BrokerList leaders_before;
  rows.reserve(named.size());
  for (TopicPartition& id : std::exchange(named, {})) {
    const auto key = electable(context, id, kind);
    rows.push_back({std::move(id), {}});
    if (key) {
      keys.push_back(*key);
      leaders_before.push_back(context.at(*key).state->leadership.leader);
    } else {
      rows.back().error = rows.size() <= max_explained_rows ? key.error() : Error{key.error().code};
    }
  }
  const Rule rule = kind == ElectLeaders::Kind::Preferred ? rules::elect_preferred : elect_anyone;
  const std::size_t written =
      co_await enact(term, std::move(keys), rule, "an election was requested", requests.proposer());
  if (requests.proposer() == nullptr) {
    term.log.info("elected {} on request", counted(written, "leader"));
  }

  auto leader_before = leaders_before.begin();
  for (PartitionOutcome& row : rows) {
    row.error = row.error ? row.error : outcome_of(context, row.partition, kind, *leader_before++);
  }
  requests.answer_each(std::move(rows), [&term](Caller caller, const ElectLeaders& request,
                                                ElectLeaders::Response response) {
    std::erase_if(response.partitions, [&](const PartitionOutcome& row) {
      return !request.partitions && row.error.code == ErrorCode::ElectionNotNeeded;
    });
    term.answer_when_told(std::move(caller), std::move(response));
  });
}

Task<> on_preferred_replica_election(Term& term) {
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
    co_await catch_up_with_named(term, *named);
    PartitionKeys keys;
    for (const TopicPartition& id : *named) {
      if (const auto key = electable(term.context, id, ElectLeaders::Kind::Preferred)) {
        keys.push_back(*key);
      }
    }
    const std::size_t written =
        co_await enact(term, std::move(keys), rules::elect_preferred, "an election was requested");
    term.log.info("elected {} for the {} in {}", counted(written, "preferred leader"),
                  counted(named->size(), "partition"), paths::preferred_election);
    term.tell_brokers();

    WriteGroup done{store::Op::remove(paths::preferred_election, node.stat.version)};
    const WriteOutcome result = co_await term.commit_one(std::move(done));
    if (result != WriteOutcome::Conflict) {
      co_return;
    }
  }
}

Task<> on_config_change(Term& term) {
  // Whichever config changed, all that it can do here is allow an unclean election.
  const ControllerContext& context = term.context;
  PartitionKeys waiting;
  std::ranges::copy_if(context.leaderless(), std::back_inserter(waiting), [&](PartitionKey key) {
    return rules::needs_unclean_election(context, key, *context.at(key).state);
  });
  co_await enact(term, std::move(waiting), rules::settle, "a config changed");
}

} // namespace

void declare_leaders(Term& term) {
  term.on.listener({"ConfigChangeListener", paths::config_notices,
                    PathListenerSpec::Scope::NodeAndChildren, event::ConfigChange{}},
                   "/config/");
  term.on.event<event::ConfigChange>(on_config_change);
  term.on.listener({"PreferredReplicaElectionListener", paths::preferred_election,
                    PathListenerSpec::Scope::Node, event::PreferredReplicaElection{}});
  term.on.event<event::PreferredReplicaElection>(on_preferred_replica_election);
  term.on.requests<ElectLeaders>(ControllerState::ManualLeaderBalance, trace_election,
                                 elect_leaders);
  term.on.settings_changed.add([](Term& now, const Settings& before) {
    if (now.context.settings.unclean_leader_election_enable &&
        !before.unclean_leader_election_enable) {
      now.post(event::ConfigChange{});
    }
  });
}

} // namespace regent
