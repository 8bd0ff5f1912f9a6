#pragma once

#include "benchmarks/events/bench.hpp"
#include "benchmarks/events/rig.hpp"

#include <random>
#include <span>
#include <vector>

namespace regent::bench {

/// Events that are valid if they arrive in this order, however many of them wait at once.
struct Round {
  std::vector<Calls::Request> calls;
  /// A failure or a start of `Workload::victim`, after the calls.
  std::optional<Kind> last;
};

/// Makes events for the cluster as it stands, and puts the cluster back as it was between rounds.
class Workload {
public:
  static constexpr BrokerId victim{1};

  /// Creates the topics: 50 partitions each, with three replicas.
  Workload(Rig& rig, const Options& options);

  /// Takes kinds from the front for as long as they can share a round, and readies the cluster.
  [[nodiscard]] Round prepare(std::span<const Kind>& kinds);
  void restore(const Round& round);

private:
  /// Those of the standing topics, as they now are. Modules may have refused or deleted some.
  [[nodiscard]] std::vector<PartitionPtr> standing();
  /// Gives these partitions a preferred replica that does not lead, and these topics a life.
  void set_stage(const std::vector<PartitionPtr>& partitions, std::span<const std::size_t> to_elect,
                 std::span<const std::string> to_delete);
  [[nodiscard]] std::string fresh_name();

  Rig& rig_;
  std::mt19937_64 random_;
  /// Of a standing topic, if any was refused.
  Error refusal_;
  std::size_t names_used_ = 0;
};

} // namespace regent::bench
