// What is stored of a topic that no controller would write, in words, for `check`, `status` and
// `why`.
#pragma once

#include "actors/controller/context.hpp"

#include <optional>
#include <string>
#include <vector>

namespace regent {

struct Oddity {
  std::string path;
  /// Absent where it is the whole topic's.
  std::optional<PartitionId> partition;
  std::string fault;
  std::string remedy;

  [[nodiscard]] std::string text() const { return fault + "; " + remedy; }
};

[[nodiscard]] Oddity oddity_of(const TopicPartition& id, const znodes::OddLists& lists);
/// For a state whose controller epoch is above `epoch`.
[[nodiscard]] Oddity later_epoch_of(const PartitionState& state, ControllerEpoch epoch);

/// `states` are by rising number. `epoch` is that of /controller_epoch.
[[nodiscard]] std::vector<Oddity> find_oddities(const std::string& topic,
                                                const znodes::OddPartitions& odd,
                                                const std::vector<const PartitionState*>& states,
                                                ControllerEpoch epoch);
/// None for a topic that is being deleted.
[[nodiscard]] std::vector<Oddity> find_oddities(const ControllerContext& context,
                                                const Topic& topic);

} // namespace regent
