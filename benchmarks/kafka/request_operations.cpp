// Requests for one partition or one topic each, which all three controllers get alike.
#include "benchmarks/kafka/operations.hpp"
#include "messages/broker_list.hpp"

#include <fmt/format.h>

namespace regent::versus {
namespace {

constexpr int most_lone_requests = 200;
constexpr int lone_topics = 9;
/// A creation costs several times as much as the other requests, and has to be undone.
constexpr int requests_per_creation = 4;

Figure rate_of(std::string_view what) {
  return {fmt::format("{} from {} connections", what, many_connections), "/s"};
}

/// A whole ISR shrinks, and any other becomes whole.
double time_isr_changes(Contestant& contestant, int count, int connections) {
  const auto states = contestant.states();
  std::vector<Call> calls;
  std::vector<Effect> effects;
  for (int index = 0; index < count; ++index) {
    const PartitionState& state = *states[index];
    BrokerList isr = state.assignment.replicas;
    if (state.leadership.isr.size() == isr.size()) {
      isr = without(isr, {without(isr, {state.leadership.leader}).back()});
    }
    calls.push_back({proposal_of(contestant, state, isr)});
    effects.push_back({index, state.leadership.leader, std::move(isr)});
  }
  Load load(contestant.port(), std::move(calls), connections);
  return contestant.time_changes(load, effects);
}

/// The partitions that a lost broker has left with another leader than the preferred.
std::vector<int> misled_partitions(const Contestant& contestant) {
  const auto states = contestant.states();
  std::vector<int> indexes;
  for (int index = 0; index < std::ssize(states); ++index) {
    if (states[index]->leadership.leader != states[index]->assignment.replicas.front()) {
      indexes.push_back(index);
    }
  }
  if (indexes.empty()) {
    throw std::runtime_error("there are too few partitions for elections");
  }
  return indexes;
}

void make_isrs_whole(Contestant& contestant, const std::vector<int>& indexes) {
  const auto states = contestant.states();
  std::vector<Call> calls;
  std::vector<Effect> effects;
  for (const int index : indexes) {
    const PartitionState& state = *states[index];
    if (state.leadership.isr.size() < state.assignment.replicas.size()) {
      calls.push_back({proposal_of(contestant, state, state.assignment.replicas)});
      effects.push_back({index, state.leadership.leader, state.assignment.replicas});
    }
  }
  Load load(contestant.port(), std::move(calls), many_connections);
  std::ignore = contestant.time_changes(load, effects);
}

double seconds_per_election(Contestant& contestant, std::vector<int> indexes, int most,
                            int connections) {
  indexes.resize(std::clamp<std::size_t>(most, 1, indexes.size()));
  make_isrs_whole(contestant, indexes);
  const auto states = contestant.states();
  std::vector<Call> calls;
  std::vector<Effect> effects;
  for (const int index : indexes) {
    const PartitionState& state = *states[index];
    calls.push_back(
        {ElectLeaders{.partitions = std::vector{state.id}, .timeout = contestant.timeout()}});
    effects.push_back({index, state.assignment.replicas.front(), state.leadership.isr});
  }
  Load load(contestant.port(), std::move(calls), connections);
  return contestant.time_changes(load, effects) / static_cast<double>(indexes.size());
}

double time_creations(Contestant& contestant, const Layout& topics) {
  Load load(contestant.port(), topics.creation_calls(1, contestant.timeout()), many_connections);
  return contestant.time_creation(load, topics);
}

} // namespace

AlterPartition proposal_of(const Contestant& contestant, const PartitionState& state,
                           BrokerList isr) {
  const Leadership& now = state.leadership;
  return {now.leader,
          contestant.epoch(now.leader),
          {{state.id, state.topic_id, now.leader_epoch, now.partition_epoch, std::move(isr)}}};
}

void change_one_isr(Contestant& contestant) {
  const int count = std::min(contestant.layout.partitions, most_lone_requests);
  contestant.record({"One ISR change at a time", "ms"},
                    1000 * time_isr_changes(contestant, count, 1) / count);
}

void change_many_isrs(Contestant& contestant) {
  const int count = std::min(contestant.layout.partitions, contestant.requests);
  contestant.record(rate_of("ISR changes"),
                    count / time_isr_changes(contestant, count, many_connections));
}

void elect_one_leader(Contestant& contestant) {
  const auto misled = misled_partitions(contestant);
  // Leaves some for elect_many_leaders().
  const int most = std::min(static_cast<int>(misled.size()) / 2, most_lone_requests);
  contestant.record({"One election at a time", "ms"},
                    1000 * seconds_per_election(contestant, misled, most, 1));
}

void elect_many_leaders(Contestant& contestant) {
  contestant.record(rate_of("Elections"),
                    1 / seconds_per_election(contestant, misled_partitions(contestant),
                                             contestant.requests, many_connections));
}

void create_and_delete_one_topic(Contestant& contestant) {
  Samples creations;
  Samples deletions;
  for (int number = 0; number < lone_topics; ++number) {
    const Layout topic{1, 1, contestant.layout.brokers, fmt::format("lone{}-", number)};
    creations.values.push_back(time_creations(contestant, topic));
    deletions.values.push_back(contestant.time_deletion(topic));
  }
  contestant.record({"One creation alone", "ms"}, 1000 * creations.median());
  contestant.record({"One deletion alone", "ms"}, 1000 * deletions.median());
}

void create_many_topics(Contestant& contestant) {
  const int count =
      std::clamp(contestant.requests / requests_per_creation, 1, contestant.layout.partitions);
  const Layout topics{count, count, contestant.layout.brokers, "single"};
  contestant.record(rate_of("Creations"), count / time_creations(contestant, topics));
  std::ignore = contestant.time_deletion(topics);
}

} // namespace regent::versus
