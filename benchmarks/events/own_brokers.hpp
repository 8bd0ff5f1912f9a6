// A user's actors as the benchmark's brokers.
#pragma once

#include "messages/owned.hpp"
#include "messages/protocols.hpp"

#include <map>
#include <mutex>

namespace regent::bench {

class OwnBrokers {
public:
  OwnBrokers(caf::actor_system& system, BrokerFactory factory);

  /// Before the registration, which the controller may see at once. False if there is no actor.
  [[nodiscard]] bool start(BrokerId broker);
  void stop(BrokerId broker);
  /// Null if it is not running. From any thread.
  [[nodiscard]] BrokerActor find(BrokerId broker) const;

private:
  caf::actor_system* system_;
  BrokerFactory factory_;
  Owned<BrokerHost> host_;
  mutable std::mutex mutex_;
  std::map<BrokerId, Owned<BrokerActor>> actors_;
};

} // namespace regent::bench
