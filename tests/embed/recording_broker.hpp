// A user's broker for tests. It keeps what it is told, and holds every live replica to be in sync.
#pragma once

#include <regent/broker.hpp>

#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace regent::test {

struct Record {
  BrokerContext context;
  std::vector<RegistrationChange> registrations;
  std::vector<ControlRequest> requests;
  /// As of the last UpdateMetadata.
  Membership members;
  std::map<TopicPartition, PartitionState> metadata;
  /// As of the last LeaderAndIsr, without those that have been stopped.
  std::map<TopicPartition, PartitionState> replicas;

  [[nodiscard]] int leaderships() const;
};

/// Any thread may read it. It holds handles, so it must go before the actor system.
class Recorder {
public:
  [[nodiscard]] BrokerFactory factory() const;
  [[nodiscard]] Record record() const;
  /// Makes the actor exit of its own accord.
  void end_actor() const;

  struct Shared {
    std::mutex mutex;
    Record record;
    caf::actor_addr actor;
  };

private:
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

} // namespace regent::test
