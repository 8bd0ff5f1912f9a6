#pragma once

#include "tests/soak/admin.hpp"
#include "tests/soak/ledger.hpp"
#include "tests/support/zookeeper_ensemble.hpp"

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>

namespace regent::soak {

/// A cluster under load, and the rounds of faults that it is put through. In each round one broker,
/// one Regent and one ZooKeeper server are killed and started again, in any interleaving. The next
/// begins when all replicas of the load are in sync, so Kafka's rules allow no loss.
class Soak {
public:
  Soak(const test::TempDir& folder, std::uint64_t seed);

  /// Goes on for at least two rounds, which it takes to use both signals. Throws if the cluster
  /// does not recover, or one of its processes ends by itself.
  [[nodiscard]] Record run(std::chrono::minutes length);

private:
  using Clock = std::chrono::steady_clock;
  enum class Deposition : std::uint8_t { None, ByRemoval, ByExpiry };

  void play_round();
  void strike(Victim victim);
  void strike_regent(Signal signal);
  void revive(Victim victim);
  /// With admin churn, for a random few seconds.
  void pause();

  /// Waits until all processes serve, and `unrest` is empty.
  void await_health(const std::function<std::string()>& unrest);
  void say(const std::string& text) const;

  Clock::time_point began_ = Clock::now();
  Record record_;
  Random random_;
  std::map<Victim, Deck<Signal>> signals_;
  Deck<int> brokers_{{1, 2, 3}};
  /// Counted on from the leader.
  Deck<std::size_t> servers_{{0, 1, 0, 2}};
  Deck<Deposition> depositions_{{Deposition::None, Deposition::ByRemoval, Deposition::ByExpiry}};
  int struck_broker_ = 0;

  test::ZooKeeperEnsemble ensemble_;
  test::KafkaCluster kafka_;
  Regents regents_;
  Admin admin_;
  std::optional<Ledger> ledger_;
};

} // namespace regent::soak
