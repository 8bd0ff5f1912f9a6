// Which topics are to be deleted. A marker znode is the whole of the durable record: whoever finds
// it does the deletion from its start, and it is removed together with the topic.
#include "actors/controller/log_text.hpp"
#include "actors/controller/reads.hpp"
#include "actors/controller/term/answers.hpp"
#include "actors/controller/term/joined_requests.hpp"
#include "actors/controller/term/load.hpp"
#include "actors/modules/deletion/deletion.hpp"
#include "messages/counted.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent {

namespace {

/// Kafka's default must not delete what the brokers' own setting would have kept.
bool deletion_is_decided(const Term& term) {
  return term.live_brokers.consulted() || term.setup.settings.contains("delete.topic.enable");
}

/// Only a deletion that is still waiting can be taken back.
void withdraw_unmarked(Term& term, const std::vector<std::string>& marked) {
  ControllerContext& context = term.context;
  for (const TopicKey key : std::vector(context.deleting().begin(), context.deleting().end())) {
    Topic& topic = context.at(key);
    if (!topic.being_deleted() && !std::ranges::binary_search(marked, topic.name)) {
      term.log.info("the deletion of {} has been withdrawn", topic.name);
      context.set_deletion_phase(topic, std::nullopt);
    }
  }
}

TopicOutcome resolve(const Term& term, const DeleteTopics::Target& target) {
  const ControllerContext& context = term.context;
  const Topic* topic = target.name ? context.find(*target.name) : context.find(target.id);
  TopicOutcome outcome{topic != nullptr ? topic->name : target.name.value_or(""),
                       topic != nullptr ? topic->id : target.id};
  if (!deletion_is_decided(term)) {
    outcome.error = {ErrorCode::BrokerNotAvailable,
                     "delete.topic.enable is not given, and no broker has told its value yet"};
  } else if (!context.settings.delete_topic_enable) {
    outcome.error = {ErrorCode::TopicDeletionDisabled, "delete.topic.enable is false"};
  } else if (topic == nullptr && !target.name) {
    outcome.error = failure(ErrorCode::UnknownTopicId, "no topic has the id {}", target.id);
  } else if (topic == nullptr && term.set_aside.contains(paths::topic(outcome.name))) {
    outcome.error = failure(ErrorCode::InvalidRequest,
                            "{} cannot be read, so its replicas are not known: mend it first",
                            paths::topic(outcome.name));
  } else if (topic == nullptr || topic->being_deleted()) {
    outcome.error =
        failure(ErrorCode::UnknownTopicOrPartition, "there is no topic {}", outcome.name);
  }
  return outcome;
}

/// Enters a topic whose znode makes no sense, with all its partitions unusable, so that it can go.
Task<> adopt_if_malformed(Term& term, std::string name) {
  if (term.context.find(name) != nullptr || !term.set_aside.contains(paths::topic(name))) {
    co_return;
  }
  Reads reads;
  reads.data(paths::topic(name)).children(paths::partitions(name));
  const auto nodes = co_await reads.from(term.host);
  if (!nodes[0].exists() || znodes::decode_topic(nodes[0].data)) {
    co_return;
  }
  Topic& topic = term.context.add_topic(name, nodes[0].stat.created);
  topic.version = nodes[0].stat.version;
  topic.set_aside = true;
  for (const std::string& child : nodes[1].children) {
    if (const auto number = paths::number(child)) {
      topic.odd[PartitionId(*number)].fault = "the content is malformed";
    }
  }
}

bool is_well_formed(const DeleteTopics::Target& target) {
  return target.name.has_value() == target.id.empty();
}

void answer_when_started(Term& term, Caller caller, const DeleteTopics& request,
                         DeleteTopics::Response response) {
  const auto is_pending = [](const Topic* topic) {
    return topic != nullptr &&
           (!topic->deletion || topic->deletion->phase != Deletion::Phase::Started);
  };
  // By key, as another topic may come to have the name.
  std::map<std::string, TopicKey> pending;
  for (const TopicOutcome& row : response.topics) {
    if (const Topic* topic = term.context.find(row.name); is_pending(topic)) {
      pending.emplace(row.name, topic->key);
    }
  }
  answer_when_done(term, std::move(caller), std::move(response), request.timeout,
                   [&term, is_pending, pending = std::move(pending)](const TopicOutcome& row) {
                     const auto key = pending.find(row.name);
                     return key == pending.end() || !is_pending(term.context.find(key->second));
                   });
}

void take_marker(Term& term, Topic& topic, bool despite_moves) {
  term.context.set_deletion_phase(topic, Deletion::Phase::WaitingForMoves);
  if (despite_moves || !has_move_under_way(term.context, topic)) {
    queue_deletion(term, topic);
  }
}

} // namespace

Task<> TopicDeletionManager::write_markers(Term& term, std::vector<TopicOutcome>& topics,
                                           const Proposer* proposer) {
  for (Rounds rounds;; rounds.next()) {
    std::map<std::string, std::vector<TopicOutcome*>> unmarked;
    for (TopicOutcome& row : topics) {
      const Topic* topic = term.context.find(row.name);
      if (!row.error && topic != nullptr && !topic->deletion) {
        unmarked[row.name].push_back(&row);
      }
    }
    if (unmarked.empty()) {
      co_return;
    }
    std::vector<WriteGroup> groups;
    groups.reserve(unmarked.size());
    for (const auto& [name, rows] : unmarked) {
      groups.push_back({store::Op::create(paths::deletion_marker(name))});
    }
    const auto outcomes = co_await term.commit(std::move(groups), rounds, proposer);
    if (knows_markers_ &&
        std::ranges::count(outcomes, WriteOutcome::Landed) == std::ssize(outcomes)) {
      term.context.marker_list.note_created(unmarked.size());
      for (const auto& [name, rows] : unmarked) {
        take_marker(term, *term.context.find(name), false);
      }
      term.log.info("{} marked for deletion", counted(unmarked.size(), "more topic"));
      if (!term.context.moving().empty()) {
        co_await pass_over_gone_brokers(term);
      }
      co_return;
    }
    auto result = outcomes.begin();
    for (const auto& [name, rows] : unmarked) {
      if (*result++ == WriteOutcome::Impossible) {
        for (TopicOutcome* row : rows) {
          row->error = {ErrorCode::UnknownServerError, "an ACL forbids the deletion marker"};
        }
      }
    }
    co_await read_markers(term);
  }
}

Task<> TopicDeletionManager::read_markers(Term& term) {
  ControllerContext& context = term.context;
  if (!deletion_is_decided(term)) {
    const auto names = co_await read_children(term.host, paths::deletion_markers);
    context.perhaps_deleted.insert(names.begin(), names.end());
    co_return;
  }
  const bool enabled = context.settings.delete_topic_enable;
  // An earlier controller may have deleted replicas already, and then a move could never end.
  const bool inherited = !std::exchange(knows_markers_, true);
  const store::Node parent = co_await read_listing(term.host, paths::deletion_markers);
  const std::vector<std::string>& marked = parent.children;
  context.marker_list.listed(parent);

  TopicQueries unknown;
  for (const std::string& name : marked) {
    if (enabled && context.find(name) == nullptr && !term.set_aside.contains(paths::topic(name))) {
      unknown.try_emplace(name);
    }
  }
  co_await load_topics(term, std::move(unknown));

  std::vector<std::string> idle;
  std::size_t added = 0;
  for (const std::string& name : marked) {
    if (enabled && context.find(name) == nullptr) {
      co_await adopt_if_malformed(term, name);
    }
    Topic* topic = context.find(name);
    if (topic != nullptr && enabled && !topic->deletion) {
      take_marker(term, *topic, inherited);
      ++added;
    }
    const bool wanted = topic != nullptr ? enabled || topic->being_deleted()
                                         : enabled && term.set_aside.contains(paths::topic(name));
    if (!wanted && !term.set_aside.contains(paths::deletion_marker(name))) {
      idle.push_back(paths::deletion_marker(name));
    }
  }
  if (!idle.empty()) {
    term.log.warn("removing the deletion marker {}{}: {}", idle.front(), and_more(idle.size() - 1),
                  enabled ? "there is no such topic" : "delete.topic.enable is false");
  }
  withdraw_unmarked(term, enabled ? marked : std::vector<std::string>());
  for (const std::string& name : std::exchange(context.perhaps_deleted, {})) {
    if (const Topic* topic = context.find(name); topic != nullptr && !topic->being_deleted()) {
      std::ranges::copy(topic->keys(), std::inserter(context.backlog, context.backlog.end()));
    }
  }
  if (added > 0) {
    term.log.info("{} marked for deletion", counted(added, "more topic"));
  }
  co_await term.remove_all(std::move(idle));
  co_await pass_over_gone_brokers(term);
}

Task<> TopicDeletionManager::on_topic_deletion(Term& term) {
  const store::Node parent = co_await read_stat(term.host, paths::deletion_markers);
  // A marker may be waiting for a znode that was set aside, or be one itself.
  const bool same_set_aside =
      std::exchange(aside_revision_, term.set_aside.revision()) == term.set_aside.revision();
  // `regent forget-broker` gets here by setting the parent.
  Task<> work = same_set_aside && term.context.marker_list.explains(parent)
                    ? pass_over_gone_brokers(term)
                    : read_markers(term);
  co_await work;
}

void trace_deletion(const Term& term, const DeleteTopics& request, Footprint& footprint) {
  for (const DeleteTopics::Target& target : request.topics) {
    const Topic* topic =
        target.name ? term.context.find(*target.name) : term.context.find(target.id);
    if (topic == nullptr || !is_well_formed(target)) {
      footprint.add_everything();
      return;
    }
    footprint.add_topic(topic->name);
    footprint.add_weight(topic->partitions.size());
  }
}

Task<> TopicDeletionManager::delete_topics(Term& term, std::vector<Asked> run) {
  JoinedRequests<DeleteTopics> requests(std::move(run));
  const auto targets = requests.take_rows(&DeleteTopics::topics);
  if (!std::ranges::all_of(targets, is_well_formed)) {
    requests.first_caller().answer(
        Error{ErrorCode::InvalidRequest, "name a topic or give its id, and not both"});
    co_return;
  }
  std::set<std::string> unknown;
  for (const DeleteTopics::Target& target : targets) {
    if (target.name && term.context.find(*target.name) == nullptr) {
      unknown.insert(*target.name);
    }
  }
  co_await reread_topics(term, unknown);
  if (deletion_is_decided(term) && term.context.settings.delete_topic_enable) {
    for (const std::string& name : unknown) {
      co_await adopt_if_malformed(term, name);
    }
  }

  std::vector<TopicOutcome> rows;
  rows.reserve(targets.size());
  for (const DeleteTopics::Target& target : targets) {
    rows.push_back(resolve(term, target));
  }
  co_await write_markers(term, rows, requests.proposer());
  if (requests.proposer() == nullptr) {
    co_await start_at_once(term, rows);
  }
  requests.answer_each(std::move(rows), std::bind_front(answer_when_started, std::ref(term)));
}

} // namespace regent
