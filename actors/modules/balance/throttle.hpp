// Kafka's replication throttle for the moves under way. What Regent adds is on record, in the
// multi that adds it, and nothing else is ever taken away.
#pragma once

#include <regent/module.hpp>

namespace regent::upkeep {

/// What is to be throttled, or what Regent has set.
struct ThrottleSet {
  static constexpr auto key = "throttle.1";

  struct Topic {
    std::string name;
    /// Each as "PARTITION:BROKER".
    std::vector<std::string> leader{};
    std::vector<std::string> follower{};

    static auto fields(auto& self) { return std::tie(self.name, self.leader, self.follower); }
    friend bool operator==(const Topic&, const Topic&) = default;
  };

  struct Broker {
    BrokerId id;
    /// Empty where the rate is someone else's.
    std::string leader{};
    std::string follower{};

    static auto fields(auto& self) { return std::tie(self.id, self.leader, self.follower); }
    friend bool operator==(const Broker&, const Broker&) = default;
  };

  std::vector<Topic> topics;
  std::vector<Broker> brokers;

  /// Any of `sources` may come to lead while the others copy.
  void add(const TopicPartition& partition, const BrokerList& sources, const BrokerList& copiers,
           std::int64_t rate);

  static auto fields(auto& self) { return std::tie(self.topics, self.brokers); }
  friend bool operator==(const ThrottleSet&, const ThrottleSet&) = default;
};

/// Takes away what is `owned`, adds what is `wanted`, and records the difference that this makes.
[[nodiscard]] EditThrottles replacing(const ThrottleSet& owned, const ThrottleSet& wanted);

} // namespace regent::upkeep
