#include "benchmarks/kafka/figures.hpp"
#include "benchmarks/kafka/operations.hpp"
#include "messages/broker_list.hpp"
#include "messages/format.hpp"
#include "messages/znodes/codecs.hpp"
#include "messages/znodes/paths.hpp"

#include <stdexcept>

namespace regent::versus {
namespace {

constexpr int most_moves = 10'000;

Error first_error(const auto& response) {
  if (!response) {
    return response.error();
  }
  const auto& rows = response->partitions;
  const auto failed =
      std::ranges::find_if(rows, [](const auto& row) { return row.error.code != ErrorCode::None; });
  return failed == rows.end() ? Error() : failed->error;
}

template <class Request>
void must_accept(test::ControllerCaller& caller, const Request& request) {
  if (const Error error = first_error(caller.ask(request))) {
    throw std::runtime_error("the controller refuses a valid request: " + to_string(error));
  }
}

EndCheck is_gone(const Stage& stage, BrokerId broker) {
  return stage.all_partitions([broker, before = stage.states()](int index,
                                                                const PartitionState& state) {
    const Leadership& now = state.leadership;
    const BrokerList rest = without(before[index]->leadership.isr, {broker});
    return rest.empty() ? now.leader == no_leader : now.isr == rest && contains(rest, now.leader);
  });
}

void bring_back(const Stage& stage, BrokerId broker) {
  stage.cluster.brokers().start(broker);
  stage.cluster.settle();
}

/// Each leader reports at once that all of its partitions' new replicas have caught up.
std::map<BrokerId, AlterPartition> catch_ups(const Stage& stage, int count) {
  const auto states = stage.states();
  std::map<BrokerId, AlterPartition> by_leader;
  for (int index = 0; index < count; ++index) {
    const auto one = proposal_of(stage, *states[index], states[index]->assignment.replicas);
    if (const auto [entry, is_new] = by_leader.try_emplace(one.broker, one); !is_new) {
      entry->second.proposals.push_back(one.proposals.front());
    }
  }
  return by_leader;
}

/// What the brokers' metadata does not show: the stored assignments, and the old replicas' end.
std::string check_moved(const Stage& stage, int count) {
  std::map<std::string, znodes::Topic> stored;
  for (int index = 0; index < count; ++index) {
    const TopicPartition id = stage.layout.partition(index);
    if (!stored.contains(id.topic)) {
      const auto node = stage.cluster.batches().read_one(paths::topic(id.topic));
      stored[id.topic] = *znodes::decode_topic(node.value().data);
    }
    if (stored.at(id.topic).partitions.at(id.partition) !=
        Assignment{stage.layout.replicas(index + 1)}) {
      return fmt::format("the znode of {} has other replicas", id);
    }
    const BrokerId removed = stage.layout.replicas(index).front();
    if (stage.cluster.brokers().knowledge(removed).logs.contains(id)) {
      return fmt::format("broker {} has not been told to delete {}", removed, id);
    }
  }
  return {};
}

} // namespace

double lose_broker(const Stage& stage, BrokerId broker) {
  return stage.time([&] { stage.cluster.brokers().kill(broker); }, is_gone(stage, broker));
}

void fail_broker(const Stage& stage) {
  stage.record({figures::failure}, lose_broker(stage, failing_broker));
  bring_back(stage, failing_broker);
}

void shut_down_broker(const Stage& stage) {
  const auto ask = [&] {
    const auto answer = stage.cluster.caller().ask(
        ControlledShutdown{stopping_broker, stage.cluster.brokers().epoch(stopping_broker)});
    if (!answer || !answer->remaining.empty()) {
      throw std::runtime_error("the controlled shutdown has failed");
    }
  };
  stage.record({figures::shutdown}, stage.time(ask, is_gone(stage, stopping_broker)));
  bring_back(stage, stopping_broker);
}

void reassign(const Stage& stage) {
  // Each partition's first replica gives way to the broker after its last.
  const int count = std::min(stage.layout.partitions / 10, most_moves);
  const auto target = [&](int index) { return stage.layout.replicas(index + 1); };
  AlterPartitionReassignments request;
  for (int index = 0; index < count; ++index) {
    request.moves.push_back({stage.layout.partition(index), target(index)});
  }
  const double to_begin =
      stage.time([&] { must_accept(stage.cluster.caller(), request); },
                 stage.all_partitions([&](int index, const PartitionState& state) {
                   return state.assignment.replicas.size() == (index < count ? 4U : 3U);
                 }));

  const auto reports = catch_ups(stage, count);
  const double to_end = stage.time(
      [&] {
        for (const auto& [leader, report] : reports) {
          must_accept(stage.cluster.caller(), report);
        }
      },
      stage.all_partitions([&](int index, const PartitionState& state) {
        return index >= count || (state.assignment.replicas == target(index) &&
                                  is_subset(state.leadership.isr, target(index)) &&
                                  contains(target(index), state.leadership.leader));
      }));
  if (const std::string fault = check_moved(stage, count); !fault.empty()) {
    throw std::runtime_error("the moves have not ended in full: " + fault);
  }
  stage.record({fmt::format("Reassign {} partitions", count)}, to_begin + to_end);
}

} // namespace regent::versus
