#include "actors/controller/term/later_epoch.hpp"
#include "actors/controller/term/load.hpp"
#include "actors/controller/term/notices.hpp"
#include "actors/modules/isr/isr_rules.hpp"
#include "actors/modules/modules.hpp"
#include "messages/format.hpp"

namespace regent {

namespace {

/// An earlier try of the proposal may have landed. A refusal would let the leader acknowledge
/// records without a follower that the stored ISR holds; at this error it asks again.
constexpr ErrorCode undecided = ErrorCode::UnknownServerError;

Result<PartitionKey> proposed_partition(const ControllerContext& context,
                                        const AlterPartition::Proposal& proposal) {
  const bool by_id = proposal.partition.topic.empty();
  const Topic* topic =
      by_id ? context.find(proposal.topic_id) : context.find(proposal.partition.topic);
  const bool replaced =
      topic != nullptr && !proposal.topic_id.empty() && topic->id != proposal.topic_id;
  if ((topic == nullptr && by_id) || replaced) {
    return failure(ErrorCode::UnknownTopicId, "no topic has the id {}", proposal.topic_id);
  }
  if (topic == nullptr || topic->being_deleted() ||
      !topic->partitions.contains(proposal.partition.partition)) {
    return Error{ErrorCode::UnknownTopicOrPartition, "there is no such partition"};
  }
  return PartitionKey{topic->key, proposal.partition.partition};
}

/// A leader that hears "unknown" changes no ISR until a new epoch, so that is not said of a topic
/// that may only be set aside. The id of such a one is not known.
class UnloadedTopics {
public:
  explicit UnloadedTopics(const Term& term) : term_(term) {}

  [[nodiscard]] bool may_include(const AlterPartition::Proposal& proposal) {
    if (!proposal.partition.topic.empty()) {
      return is_unloaded(paths::topic(proposal.partition.topic));
    }
    if (!any_) {
      any_ = std::ranges::any_of(term_.set_aside.list(),
                                 [&](const SetAside& znode) { return is_unloaded(znode.path); });
    }
    return *any_ && term_.context.find(proposal.topic_id) == nullptr;
  }

private:
  [[nodiscard]] bool is_unloaded(const std::string& path) const {
    const auto name = paths::topic_of(path);
    return name && term_.set_aside.contains(path) && term_.context.find(*name) == nullptr;
  }

  const Term& term_;
  std::optional<bool> any_;
};

struct Proposed {
  PartitionKey key;
  BrokerId sender;
  const AlterPartition::Proposal* proposal;
  AlterPartition::Outcome* outcome;
};

/// Each is for another partition, and they are sorted by that.
Task<> commit_proposals(Term& term, const std::vector<Proposed>& proposals) {
  PartitionKeys keys;
  keys.reserve(proposals.size());
  std::ranges::transform(proposals, std::back_inserter(keys), &Proposed::key);
  const Rule rule = [&proposals](const ControllerContext& context, PartitionChange& change) {
    const Proposed& one = *std::ranges::lower_bound(proposals, change.key, {}, &Proposed::key);
    one.outcome->error = rules::accept_proposal(context, change, one.sender, *one.proposal);
  };
  co_await enact_on_request(term, std::move(keys), rule, "its leader asked");

  for (const Proposed& one : proposals) {
    const Partition* partition = term.context.find(one.key);
    if (partition == nullptr) {
      one.outcome->error = {ErrorCode::UnknownTopicOrPartition, "the topic has gone"};
    } else if (partition->set_aside) {
      one.outcome->error = {undecided, "the state znode is set aside"};
    } else if (!one.outcome->error) {
      one.outcome->leadership = partition->state->leadership;
    }
  }
}

/// The partition epoch is the znode's version, so each further proposal for a partition is a write
/// of its own, in a further commit.
Task<> commit_in_order(Term& term, std::vector<Proposed> left) {
  std::ranges::stable_sort(left, {}, &Proposed::key);
  while (!left.empty()) {
    std::vector<Proposed> firsts;
    firsts.reserve(left.size());
    for (const Proposed& one : std::exchange(left, {})) {
      (firsts.empty() || firsts.back().key != one.key ? firsts : left).push_back(one);
    }
    co_await commit_proposals(term, firsts);
  }
}

/// A broker asks again at once after a row's error, but pauses after an error of the whole request.
Calls::Response paced(Calls::Response response) {
  const auto* rows = std::get_if<AlterPartition::Response>(&response);
  if (rows != nullptr && !rows->partitions.empty() &&
      std::ranges::all_of(rows->partitions, [](const AlterPartition::Outcome& outcome) {
        return outcome.error.code == undecided;
      })) {
    return rows->partitions.front().error;
  }
  return response;
}

/// Decides the proposals in order, and lets them share commits.
Task<> alter_partitions(Term& term, std::vector<Asked> calls) {
  const ControllerContext& context = term.context;
  std::vector<Calls::Response> responses(calls.size());
  std::vector<Proposed> proposals;
  proposals.reserve(calls.size());
  UnloadedTopics unloaded(term);

  for (std::size_t call = 0; call < calls.size(); ++call) {
    const auto& request = std::get<AlterPartition>(calls[call].request);
    const BrokerInfo* sender = context.members->find(request.broker);
    if (sender == nullptr || sender->epoch != request.broker_epoch) {
      responses[call] =
          failure(ErrorCode::StaleBrokerEpoch, "broker {} is not registered at epoch {}",
                  request.broker, request.broker_epoch);
      continue;
    }
    auto& outcomes = responses[call].emplace<AlterPartition::Response>().partitions;
    outcomes.resize(request.proposals.size());
    for (std::size_t row = 0; row < outcomes.size(); ++row) {
      const auto key = proposed_partition(context, request.proposals[row]);
      if (!key) {
        outcomes[row].error = unloaded.may_include(request.proposals[row])
                                  ? Error{undecided, "its topic may be one that is set aside"}
                                  : key.error();
        continue;
      }
      proposals.push_back({*key, request.broker, &request.proposals[row], &outcomes[row]});
    }
  }
  co_await commit_in_order(term, std::move(proposals));

  term.tell_brokers();
  for (std::size_t call = 0; call < calls.size(); ++call) {
    calls[call].caller.answer(paced(std::move(responses[call])));
  }
  term.log.debug("answered {} AlterPartition requests", calls.size());
}

void trace_proposals(const Term& term, const AlterPartition& request, Footprint& footprint) {
  footprint.add_weight(std::max<std::size_t>(request.proposals.size(), 1) - 1);
  for (const AlterPartition::Proposal& proposal : request.proposals) {
    const TopicPartition& partition = proposal.partition;
    if (!partition.topic.empty()) {
      footprint.add_partition(partition.topic, partition.partition);
    } else if (const Topic* topic = term.context.find(proposal.topic_id)) {
      footprint.add_partition(topic->name, partition.partition);
    } else {
      footprint.add_everything();
    }
  }
}

Task<> on_isr_change_notification(Term& term) {
  auto notices = co_await read_notices(term, paths::isr_notices, znodes::decode_partition_list);
  TopicQueries queries;
  for (const auto& partitions : notices.contents) {
    for (const TopicPartition& id : partitions) {
      if (term.context.key_of(id)) {
        queries[id.topic].insert(id.partition);
      }
    }
  }
  co_await load_topics(term, std::move(queries), Writer::Leader);
  term.tell_brokers();
  co_await term.remove_all(std::move(notices.paths));
}

} // namespace

void declare_isr(Term& term) {
  term.on.listener({"IsrChangeNotificationListener", paths::isr_notices,
                    PathListenerSpec::Scope::NodeAndChildren, event::IsrChangeNotification{}});
  term.on.event<event::IsrChangeNotification>(on_isr_change_notification);
  term.on.term_loading.add([](Term& now) { return discard_notices(now, paths::isr_notices); });
  term.on.requests<AlterPartition>(ControllerState::IsrChange, trace_proposals, alter_partitions,
                                   Registry::Overlaps::Allowed);
}

} // namespace regent
