#include "actors/modules/observe/explain.hpp"

#include "actors/controller/rules/oddities.hpp"
#include "actors/controller/term/later_epoch.hpp"
#include "actors/modules/observe/waits.hpp"
#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/znodes/paths.hpp"

#include <algorithm>

namespace regent {

namespace {

/// They are put into words in the controller's turn, while events wait.
constexpr std::size_t changes_per_answer = 4096;

void note_if_set_aside(const Term& term, const std::string& path,
                       std::optional<PartitionId> partition, rules::Waits& waits) {
  if (const std::string* cause = term.set_aside.cause_of(path)) {
    waits.push_back({Explanation::Wait::Kind::SetAside, partition,
                     fmt::format("{} to be usable: {}", path, *cause),
                     "mend that znode; the controller takes it up when it changes"});
  }
}

void explain_known(const Term& term, const Topic& topic, std::optional<PartitionId> wanted,
                   Explanation& explanation) {
  rules::Waits& waits = explanation.waits;
  for (const auto& [id, partition] : topic.partitions) {
    if (wanted.value_or(id) != id) {
      continue;
    }
    explanation.partitions.push_back(partition.state);
    if (partition.set_aside && !has_later_epoch(term.context, *partition.state)) {
      note_if_set_aside(term, paths::partition_state(partition.state->id), id, waits);
    }
    std::ranges::move(rules::partition_waits(term.context, {topic.key, id}),
                      std::back_inserter(waits));
  }
  for (const Oddity& oddity : find_oddities(term.context, topic)) {
    if (!wanted || oddity.partition == wanted) {
      waits.push_back({Explanation::Wait::Kind::SetAside, oddity.partition,
                       fmt::format("{} to be mended: {}", oddity.path, oddity.fault),
                       oddity.remedy});
    }
  }
  auto& changes = explanation.changes =
      term.history.recall(topic.key, wanted, changes_per_answer + 1);
  if (changes.size() > changes_per_answer) {
    explanation.history_begins = changes.front().at;
    explanation.history_has_dropped = true;
    changes.erase(changes.begin());
  }
}

void note_silences(const Silences& silences, Explanation& explanation) {
  constexpr std::chrono::seconds worth_a_word{5};
  for (const auto& silence : silences.brokers) {
    const auto is_hosted = [&](const PartitionPtr& state) {
      return contains(state->assignment.replicas, silence.first);
    };
    if (silence.second >= worth_a_word && std::ranges::any_of(explanation.partitions, is_hosted)) {
      explanation.waits.push_back(
          {Explanation::Wait::Kind::Offline, std::nullopt,
           fmt::format(
               "broker {} to answer: it is registered, and has answered no request for {} s",
               silence.first, silence.second.count()),
           "see what holds that broker up, or stop it so that others take its partitions"});
    }
  }
}

} // namespace

Task<> explain_topic(Term& term, ExplainTopic request, Caller caller) {
  const std::string& name = request.topic;
  Explanation explanation{term.context.epoch, term.history.begins(), term.history.has_dropped()};
  for (const std::string& path :
       {paths::topic(name), paths::topic_config(name), paths::deletion_marker(name)}) {
    note_if_set_aside(term, path, std::nullopt, explanation.waits);
  }
  co_await term.on.explaining(term, name, &explanation);
  std::erase_if(explanation.waits, [&](const Explanation::Wait& wait) {
    return wait.partition && request.partition && wait.partition != request.partition;
  });
  const Silences silences = co_await term.channels->silences();

  const Topic* topic = term.context.find(name);
  if (topic == nullptr && explanation.waits.empty()) {
    caller.answer(failure(ErrorCode::UnknownTopicOrPartition, "there is no topic {}", name));
  } else if (topic != nullptr && request.partition &&
             !topic->partitions.contains(*request.partition) &&
             !topic->odd.contains(*request.partition)) {
    caller.answer(failure(ErrorCode::UnknownTopicOrPartition, "topic {} has no partition {}", name,
                          *request.partition));
  } else {
    if (topic != nullptr) {
      explain_known(term, *topic, request.partition, explanation);
      note_silences(silences, explanation);
    }
    caller.answer(std::move(explanation));
  }
}

} // namespace regent
