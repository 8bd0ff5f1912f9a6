#pragma once

#include "benchmarks/kafka/log_follower.hpp"

#include <functional>
#include <map>

namespace regent::versus {

/// A KRaft controller that is its quorum's one voter, and brokers that only follow its log.
class KraftCluster {
public:
  /// Returns once all brokers are unfenced. Records wait for `linger` to share an append.
  KraftCluster(const BrokerList& brokers, std::chrono::milliseconds linger);

  [[nodiscard]] std::uint16_t port() const { return port_; }
  [[nodiscard]] BrokerEpoch epoch(BrokerId id) const { return brokers_.at(id).epoch; }

  /// It stops fetching and has itself fenced, so that no session's timeout is waited for.
  void kill(BrokerId id);
  void begin_shutdown(BrokerId id);
  /// Of one that has been killed, or has begun to shut down.
  void restart(BrokerId id);

  /// Seconds from the trigger's start until the last broker has the last record and knows it to be
  /// committed, or to the trigger's end if that is later. The trigger must await its answers. Once
  /// `vet` has passed them, this throws unless the log has grown by exactly `records`.
  [[nodiscard]] double time(
      std::int64_t records, const std::function<void()>& trigger,
      const std::function<void()>& vet = [] {});

private:
  struct Broker {
    BrokerEpoch epoch;
    /// Outlasts a restart, as a replica in a folder that has gone cannot lead.
    Uuid log_folder = random_id();
    /// Absent while it is dead.
    std::optional<LogFollower> follower;
  };

  void join(BrokerId id);
  BrokerHeartbeat::Response beat(BrokerHeartbeat heartbeat);
  /// Waits until every live broker has all that is committed, and returns when the last got it.
  Clock::time_point catch_up();
  void await(const std::string& what, const std::function<bool()>& condition);

  test::TempDir folder_{"kraft"};
  std::uint16_t port_ = test::free_port();
  test::Process process_;
  std::optional<Connection> connection_;
  std::map<BrokerId, Broker> brokers_;
  /// As of the last catch_up().
  LogOffset end_;
};

} // namespace regent::versus
