#pragma once

#include <regent/control.hpp>

#include <cstdint>
#include <map>
#include <string>

namespace regent::monitor {

/// What one registration of a broker has refused.
struct BrokerErrors {
  /// As in ChannelInstruments::answered.
  void note(const ControlRequest& request, const ControlResponse& response,
            const std::string& complaint);

  std::int64_t responses = 0;
  std::string latest;
  /// The partitions whose latest LeaderAndIsr it did not take.
  std::map<TopicPartition, ErrorCode> refused;
};

} // namespace regent::monitor
