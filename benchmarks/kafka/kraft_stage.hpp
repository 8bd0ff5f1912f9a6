#pragma once

#include "benchmarks/kafka/contestant.hpp"
#include "benchmarks/kafka/kraft_cluster.hpp"

namespace regent::versus {

/// KRaft's controller under measurement. Its records are counted and not decoded, so the states of
/// the partitions are worked out here. It would refuse a request that rested on a wrong one.
class KraftStage final : public Contestant {
public:
  KraftStage(Round round, KraftCluster& cluster);

  void create_topics();
  void delete_topics();
  void fail_broker();
  void shut_down_broker();

  [[nodiscard]] std::uint16_t port() const override { return cluster_->port(); }
  [[nodiscard]] BrokerEpoch epoch(BrokerId broker) const override;
  [[nodiscard]] std::chrono::milliseconds timeout() const override { return test::patience; }
  [[nodiscard]] std::vector<PartitionPtr> states() const override { return states_; }
  [[nodiscard]] double time_changes(Load& load, const std::vector<Effect>& effects) override;
  [[nodiscard]] double time_creation(Load& load, const Layout& topics) override;
  [[nodiscard]] double time_deletion(const Layout& topics) override;

private:
  [[nodiscard]] double time_load(Load& load, std::int64_t records);
  /// Brings the broker back afterwards.
  [[nodiscard]] double time_departure(BrokerId broker, void (KraftCluster::*leave)(BrokerId));
  void apply(const std::vector<Effect>& effects);

  KraftCluster* cluster_;
  std::vector<PartitionPtr> states_;
};

} // namespace regent::versus
