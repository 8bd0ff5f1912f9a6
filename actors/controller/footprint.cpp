#include "actors/controller/footprint.hpp"

#include <algorithm>

namespace regent {

namespace {

/// Beyond the partition numbers.
constexpr std::uint64_t all_of_topic = std::uint64_t{1} << 32U;
constexpr std::uint64_t some_of_topic = all_of_topic + 1;

/// FNV-1a. Names that differ only in dots and underscores collide in Kafka, and so must here.
std::uint64_t mark_of(std::string_view topic) {
  std::uint64_t hash = 0xcbf29ce484222325U;
  for (const char letter : topic) {
    hash = (hash ^ static_cast<unsigned char>(letter == '.' ? '_' : letter)) * 0x100000001b3U;
  }
  return hash;
}

std::uint64_t part_of(std::optional<PartitionId> partition) {
  return partition ? static_cast<std::uint32_t>(partition->value()) : all_of_topic;
}

} // namespace

void Footprints::add(const Footprint& footprint) {
  for (const auto& [topic, partition] : footprint.claims_) {
    const std::uint64_t mark = mark_of(topic);
    marks_.insert(mark + part_of(partition));
    marks_.insert(mark + some_of_topic);
  }
}

bool Footprints::overlap(const Footprint& footprint) const {
  return !marks_.empty() && std::ranges::any_of(footprint.claims_, [this](const auto& claim) {
    const std::uint64_t mark = mark_of(claim.topic);
    return marks_.contains(mark + some_of_topic) &&
           (!claim.partition || marks_.contains(mark + all_of_topic) ||
            marks_.contains(mark + part_of(claim.partition)));
  });
}

} // namespace regent
