#include "runtime/metrics/broker_errors.hpp"

namespace regent::monitor {

namespace {

/// Not where the broker knew already, nor for a failed disk, whose replicas show as offline.
bool is_refusal(ErrorCode error) {
  return error != ErrorCode::None && error != ErrorCode::StaleControllerEpoch &&
         error != ErrorCode::FencedLeaderEpoch && error != ErrorCode::KafkaStorageError;
}

} // namespace

void BrokerErrors::note(const ControlRequest& request, const ControlResponse& response,
                        const std::string& complaint) {
  if (!complaint.empty()) {
    ++responses;
    latest = complaint;
  } else if (refused.empty()) {
    return;
  }
  if (const auto* stops = std::get_if<StopReplica>(&request)) {
    for (const auto& entry : stops->partitions) {
      refused.erase(entry.partition->id);
    }
  } else if (const auto* roles = std::get_if<LeaderAndIsr>(&request)) {
    for (const auto& entry : roles->partitions) {
      if (response.error == ErrorCode::None) {
        refused.erase(entry.partition->id);
      } else {
        refused[entry.partition->id] = response.error;
      }
    }
    for (const auto& [partition, error] : response.failures) {
      if (is_refusal(error)) {
        refused[partition] = error;
      }
    }
  }
}

} // namespace regent::monitor
