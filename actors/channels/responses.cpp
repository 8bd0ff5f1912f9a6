#include "actors/channels/responses.hpp"

#include "messages/format.hpp"
#include "messages/overloaded.hpp"

#include <map>
#include <set>
#include <string_view>

namespace regent {
namespace {

template <class Predicate>
std::set<TopicPartition> failed_with(const ControlResponse& response, Predicate matches) {
  std::set<TopicPartition> partitions;
  for (const auto& [partition, error] : response.failures) {
    if (matches(error)) {
      partitions.insert(partition);
    }
  }
  return partitions;
}

std::vector<PartitionPtr> on_failed_disk(const LeaderAndIsr& request,
                                         const ControlResponse& response) {
  const auto failed =
      failed_with(response, [](ErrorCode error) { return error == ErrorCode::KafkaStorageError; });
  std::vector<PartitionPtr> partitions;
  if (failed.empty()) {
    return partitions;
  }
  for (const auto& entry : request.partitions) {
    if (failed.contains(entry.partition->id)) {
      partitions.push_back(entry.partition);
    }
  }
  return partitions;
}

event::StopReplicaResponseReceived deletions(const BrokerInfo& broker, const StopReplica& request,
                                             const ControlResponse& response) {
  const auto failed =
      failed_with(response, [](ErrorCode error) { return error != ErrorCode::None; });
  event::StopReplicaResponseReceived outcome{.broker = broker.id, .epoch = broker.epoch};
  for (const auto& [partition, mode] : request.partitions) {
    if (mode != StopReplica::Mode::Keep) {
      const bool done = response.error == ErrorCode::None && !failed.contains(partition->id);
      (done ? outcome.deleted : outcome.failed).push_back(partition);
    }
  }
  return outcome;
}

std::string_view kind_of(const ControlRequest& request) {
  return std::visit(Overloaded{[](const LeaderAndIsr&) { return "LeaderAndIsr"; },
                               [](const UpdateMetadata&) { return "UpdateMetadata"; },
                               [](const StopReplica&) { return "StopReplica"; }},
                    request);
}

} // namespace

std::vector<ControllerEvent> events_for(const BrokerInfo& broker, const ControlRequest& request,
                                        const ControlResponse& response) {
  std::vector<ControllerEvent> events;
  if (response.error == ErrorCode::StaleControllerEpoch) {
    events.emplace_back(event::ControllerChange{});
  }
  if (const auto* roles = std::get_if<LeaderAndIsr>(&request)) {
    if (auto failed = on_failed_disk(*roles, response); !failed.empty()) {
      events.emplace_back(
          event::LeaderAndIsrResponseReceived{broker.id, broker.epoch, std::move(failed)});
    }
  } else if (const auto* stops = std::get_if<StopReplica>(&request)) {
    auto outcome = deletions(broker, *stops, response);
    if (!outcome.deleted.empty() || !outcome.failed.empty()) {
      events.emplace_back(std::move(outcome));
    }
  }
  return events;
}

Complaint complaint_in(const ControlRequest& request, const ControlResponse& response) {
  if (response.error != ErrorCode::None) {
    return {fmt::format("{} with {}", kind_of(request), response.error), false};
  }
  struct Tally {
    const TopicPartition* first = nullptr;
    std::size_t count = 0;
  };
  std::map<ErrorCode, Tally> tallies;
  for (const auto& [partition, error] : response.failures) {
    ++tallies.try_emplace(error, Tally{&partition}).first->second.count;
  }
  Complaint complaint;
  for (const auto& [error, tally] : tallies) {
    complaint.text += complaint.text.empty() ? fmt::format("{} with ", kind_of(request)) : ", ";
    complaint.text += fmt::format("{} for {}", error, *tally.first);
    if (tally.count > 1) {
      complaint.text += fmt::format(" and {} more", tally.count - 1);
    }
    if (error != ErrorCode::StaleControllerEpoch && error != ErrorCode::FencedLeaderEpoch) {
      complaint.routine = false;
    }
  }
  return complaint;
}

} // namespace regent
