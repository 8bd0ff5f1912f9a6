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

/// Proposals that share a commit. Each is for another partition, so their order does not matter.
class IsrGroup {
public:
  explicit IsrGroup(Term& term) : term_(term) {}

  [[nodiscard]] bool has(PartitionKey key) const { return members_.contains(key); }

  void add(PartitionKey key, BrokerId sender, const AlterPartition::Proposal& proposal,
           AlterPartition::Outcome& outcome) {
    members_.emplace(key, Member{sender, &proposal, &outcome});
    keys_.push_back(key);
  }

  Task<> commit() {
    const Rule rule = [this](const ControllerContext& context, PartitionChange& change) {
      const Member& member = members_.at(change.key);
      member.outcome->error =
          rules::accept_proposal(context, change, member.sender, *member.proposal);
    };
    co_await enact_on_request(term_, keys_, rule, "its leader asked");

    for (const PartitionKey key : std::exchange(keys_, {})) {
      AlterPartition::Outcome& outcome = *members_.at(key).outcome;
      const Partition* partition = term_.context.find(key);
      if (partition == nullptr) {
        outcome.error = {ErrorCode::UnknownTopicOrPartition, "the topic has gone"};
      } else if (partition->set_aside) {
        outcome.error = {undecided, "the state znode is set aside"};
      } else if (!outcome.error) {
        outcome.leadership = partition->state->leadership;
      }
    }
    members_.clear();
  }

private:
  struct Member {
    BrokerId sender;
    const AlterPartition::Proposal* proposal;
    AlterPartition::Outcome* outcome;
  };

  Term& term_;
  PartitionKeys keys_;
  absl::flat_hash_map<PartitionKey, Member> members_;
};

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
  IsrGroup group(term);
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
      if (group.has(*key)) {
        co_await group.commit();
      }
      group.add(*key, request.broker, request.proposals[row], outcomes[row]);
    }
  }
  co_await group.commit();

  term.tell_brokers();
  for (std::size_t call = 0; call < calls.size(); ++call) {
    calls[call].caller.answer(paced(std::move(responses[call])));
  }
  term.log.debug("answered {} AlterPartition requests", calls.size());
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
  const auto weight = [](const Calls::Request& request) {
    return std::get<AlterPartition>(request).proposals.size() + 1;
  };
  term.on.requests<AlterPartition>(ControllerState::IsrChange, weight, alter_partitions);
}

} // namespace regent
