#include "messages/dispatch.hpp"

namespace regent {

std::vector<SharedMetadata> in_parts(UpdateMetadata::Partitions all) {
  using Partitions = UpdateMetadata::Partitions;
  if (all.changed.size() + all.deleted.size() <= max_metadata_entries) {
    return {std::make_shared<const Partitions>(std::move(all))};
  }
  std::vector<SharedMetadata> parts;
  for (const auto list : {&Partitions::deleted, &Partitions::changed}) {
    std::vector<PartitionPtr>* part = nullptr;
    for (PartitionPtr& state : all.*list) {
      if (part == nullptr ||
          (part->size() >= max_metadata_entries && part->back()->id.topic != state->id.topic)) {
        const auto next = std::make_shared<Partitions>();
        part = &(*next.*list);
        parts.push_back(next);
      }
      part->push_back(std::move(state));
    }
  }
  return parts;
}

} // namespace regent
