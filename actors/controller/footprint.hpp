// Which queued requests may share a turn, and so its reads, its commit and its word to the brokers.
#pragma once

#include <regent/ids.hpp>

#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <optional>
#include <string_view>

namespace regent {

/// All that a request reads or changes of the topics. Two requests whose footprints do not overlap
/// get the same answers and leave the same state, in either order or together.
class Footprint {
public:
  /// Requests share a turn until their weights come to this, so that a failure never waits long.
  static constexpr std::size_t turn_limit = 2000;
  /// A weight of one is a partition's state, or this much of any other znode.
  static constexpr std::size_t bytes_per_weight = 256;

  void add_topic(std::string_view topic) { claims_.push_back({topic, std::nullopt}); }
  void add_partition(std::string_view topic, PartitionId partition) {
    claims_.push_back({topic, partition});
  }
  void add_weight(std::size_t weight) { weight_ += weight; }
  /// It has a turn to itself, and keeps its place among all others.
  void add_everything() { weight_ = turn_limit; }

  [[nodiscard]] std::size_t weight() const { return weight_; }
  [[nodiscard]] bool fills_a_turn() const { return weight_ >= turn_limit; }

private:
  friend class Footprints;

  struct Claim {
    std::string_view topic;
    std::optional<PartitionId> partition;
  };

  absl::InlinedVector<Claim, 2> claims_;
  std::size_t weight_ = 0;
};

/// Several together, as hashes: a collision only costs a turn.
class Footprints {
public:
  void add(const Footprint& footprint);
  [[nodiscard]] bool overlap(const Footprint& footprint) const;

private:
  absl::flat_hash_set<std::uint64_t> marks_;
};

} // namespace regent
