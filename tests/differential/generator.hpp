#pragma once

#include "tests/differential/operations.hpp"

#include <random>

namespace regent::test {

/// Draws operations that suit the state of a cluster, about a quarter of them invalid. It stays out
/// of the cases where Regent differs on purpose; docs/compatibility.md lists them.
class Generator {
public:
  /// An odd one gets znodes that no controller would write.
  enum class Store : bool { Sound, Odd };

  struct Draw {
    std::string_view kind;
    Operation operation;
  };

  /// `brokers` are those that it may harm and place replicas on. All are running.
  Generator(std::uint32_t seed, BrokerList brokers, Store store);

  /// Takes the last draw to have been played.
  [[nodiscard]] Draw next(const Snapshot& now);
  [[nodiscard]] static std::vector<std::string_view> kinds();
  [[nodiscard]] const BrokerList& stopping() const { return stopping_; }

private:
  /// Nothing, if the state gives no occasion for it.
  using Attempt = std::optional<Operation>;
  using Filter = std::function<bool(const PartitionState&)>;

  struct Kind {
    std::string_view name;
    int weight = 0;
    Attempt (Generator::*attempt)();
  };
  [[nodiscard]] static const std::vector<Kind>& table();

  // In topic_draws.cpp.
  Attempt create();
  Attempt create_by_znode();
  Attempt plant_odd_topic();
  Attempt create_badly();
  Attempt grow();
  Attempt grow_badly();
  Attempt remove();
  Attempt configure();

  // In broker_draws.cpp.
  Attempt kill();
  [[nodiscard]] Operation kill_now(BrokerId broker);
  Attempt start();
  Attempt bounce();
  Attempt shut_down();
  Attempt fail_disk();
  Attempt allocate_producer_ids();
  Attempt reelect_controller();
  Attempt shrink_isr();
  Attempt expand_isr();
  Attempt propose_badly();
  void forget(BrokerId broker);
  [[nodiscard]] BrokerList dispensable(BrokerList brokers) const;
  [[nodiscard]] bool can_propose(const PartitionState& state) const;

  // In partition_draws.cpp.
  Attempt reassign();
  Attempt supersede();
  Attempt cancel();
  Attempt reassign_badly();
  Attempt reassign_by_znode();
  Attempt list_moves();
  Attempt elect_preferred();
  Attempt elect_unclean();
  Attempt elect_by_znode();
  [[nodiscard]] Attempt elect(ElectLeaders::Kind kind);
  [[nodiscard]] Attempt move(const Filter& filter, bool cancels);
  [[nodiscard]] bool both_move_alike(const PartitionState& state, const BrokerList& target) const;
  [[nodiscard]] std::vector<TopicPartition> some_partitions();

  [[nodiscard]] int below(std::size_t limit);
  [[nodiscard]] bool one_in(int times) { return below(times) == 0; }
  /// At most `count` of them, in a random order.
  [[nodiscard]] BrokerList some_of(BrokerList brokers, int count);
  [[nodiscard]] std::optional<BrokerId> one_of(const BrokerList& brokers);
  [[nodiscard]] std::string any_name();
  /// Null if none passes.
  [[nodiscard]] const PartitionState* any_partition(const Filter& filter);

  /// Running, and not shutting down.
  [[nodiscard]] BrokerList live() const;
  /// Those of `brokers` that are live and do not have this partition on a failed disk.
  [[nodiscard]] BrokerList fit(const BrokerList& brokers, const TopicPartition& id) const;
  [[nodiscard]] bool has_stopping_leader(const PartitionState& state) const;
  [[nodiscard]] bool is_deleting(const PartitionState& state) const;
  /// Whether the topic exists, and yet no broker has heard of it.
  [[nodiscard]] bool is_unheard_of(const std::string& topic) const;
  [[nodiscard]] BrokerList hosts_of(const std::string& topic) const;
  [[nodiscard]] bool has_moves(const std::string& topic) const;

  std::mt19937 random_;
  BrokerList brokers_;
  BrokerList running_;
  Store store_;
  /// The names that an odd topic has had.
  std::set<std::string> planted_;
  std::set<TopicPartition> with_repeated_replica_;
  /// As the controller knows it: a new one has forgotten.
  BrokerList stopping_;
  std::map<BrokerId, std::set<TopicPartition>> on_failed_disk_;
  /// The topics whose deletion the controller found when it was elected.
  std::set<std::string> inherited_deletions_;
  const Snapshot* now_ = nullptr;
};

} // namespace regent::test
