#pragma once

#include "runtime/network/service.hpp"

#include <regent/cluster.hpp>

#include <chrono>
#include <mutex>
#include <set>
#include <vector>

namespace regent::test {

/// The side of one recording broker that faces the network. Safe on any thread.
class RecordingInbox {
public:
  using Clock = std::chrono::steady_clock;

  struct Arrival {
    Clock::time_point time;
    network::Request request;
    ControllerEpoch controller_epoch;
    /// The request's body, and the part of that which is the same for every broker.
    std::string_view body;
    std::string_view content;
    /// Those for which it answered KafkaStorageError.
    std::set<TopicPartition> refused;
  };

  /// Begins a life, in which requests for an earlier broker epoch are refused.
  void open(BrokerEpoch at_least);
  /// From now on it drops each connection that brings a request.
  void close();
  void fail(const std::set<TopicPartition>& partitions);

  [[nodiscard]] Result<wire::Payload> answer(const network::Request& request);

  [[nodiscard]] Clock::time_point last_arrival() const;
  /// The control requests accepted since the last call, in order.
  [[nodiscard]] std::vector<Arrival> take();

private:
  [[nodiscard]] Result<wire::Bytes> accept(const wire::Api& api, const network::Request& request);
  [[nodiscard]] Result<wire::Bytes> acknowledge(Arrival& arrival) const;

  mutable std::mutex mutex_;
  bool open_ = false;
  BrokerEpoch epoch_;
  ControllerEpoch controller_epoch_;
  std::set<TopicPartition> failed_;
  Clock::time_point last_arrival_;
  std::vector<Arrival> arrivals_;
};

} // namespace regent::test
