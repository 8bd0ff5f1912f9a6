// regent what-if: what the controller's own rules make of a cluster that loses some brokers.
#pragma once

#include "actors/modules/what_if/verdict.hpp"
#include "actors/modules/what_if/view.hpp"

#include <regent/insight.hpp>

#include <set>

namespace regent::survey {

struct Loss {
  std::set<BrokerId> brokers;
  /// All its brokers too.
  std::optional<std::string> rack;
  /// Topics whose harm does not make the loss unsafe.
  std::set<std::string> accepted;
};

/// From "1,2,3".
[[nodiscard]] Result<std::set<BrokerId>> parse_broker_ids(std::string_view text);

struct Trouble {
  using Kind = LossForecast::Harm::Kind;

  Kind kind = Kind::Offline;
  /// With this trouble.
  PartitionState state;
  /// Only for BelowMinIsr, with whose setting it is.
  std::int64_t min_isr = 0;
  std::string min_isr_source;
};

using LeaderMove = LossForecast::LeaderMove;

/// Each list is in the order of topic and partition.
struct Forecast {
  BrokerList lost;
  /// What the loss brings about or makes worse.
  std::vector<Trouble> caused;
  /// The same, in the topics that the loss accepts.
  std::vector<Trouble> accepted;
  /// What is bad now, and no worse for the loss.
  std::vector<Trouble> existing;
  std::vector<LeaderMove> moves;
  /// What could hide a trouble.
  std::set<std::string> doubts;
  std::vector<std::string> notes;

  [[nodiscard]] Verdict verdict() const { return verdict_of(!caused.empty(), !doubts.empty()); }
};

/// Refuses a broker or a rack that the cluster does not have.
[[nodiscard]] Result<Forecast> forecast_loss(const ClusterView& view, const Loss& loss);

} // namespace regent::survey
