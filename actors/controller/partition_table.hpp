#pragma once

#include <regent/ids.hpp>

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <utility>
#include <vector>

namespace regent {

/// A sorted map from partition numbers. They almost always count from zero without a gap, and a
/// look-up is then an index. Adding one moves the others.
template <class Value>
class PartitionTable {
public:
  using Entry = std::pair<PartitionId, Value>;

  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }
  [[nodiscard]] auto begin() { return entries_.begin(); }
  [[nodiscard]] auto end() { return entries_.end(); }

  [[nodiscard]] bool contains(PartitionId id) const { return holds(place_of(id), id); }
  /// Null if it is not there.
  [[nodiscard]] const Value* find(PartitionId id) const {
    const std::size_t place = place_of(id);
    return holds(place, id) ? &entries_[place].second : nullptr;
  }
  [[nodiscard]] const Value& at(PartitionId id) const { return entries_[existing(id)].second; }
  [[nodiscard]] Value& at(PartitionId id) { return entries_[existing(id)].second; }

  Value& operator[](PartitionId id) {
    const std::size_t place = place_of(id);
    if (!holds(place, id)) {
      entries_.emplace(entries_.begin() + static_cast<std::ptrdiff_t>(place), id, Value());
    }
    return entries_[place].second;
  }

  void reserve(std::size_t count) { entries_.reserve(count); }

private:
  [[nodiscard]] bool holds(std::size_t place, PartitionId id) const {
    return place < entries_.size() && entries_[place].first == id;
  }

  [[nodiscard]] std::size_t place_of(PartitionId id) const {
    const auto guess = static_cast<std::size_t>(id.value());
    return holds(guess, id)
               ? guess
               : std::ranges::lower_bound(entries_, id, {}, &Entry::first) - entries_.begin();
  }

  [[nodiscard]] std::size_t existing(PartitionId id) const {
    const std::size_t place = place_of(id);
    if (!holds(place, id)) {
      throw std::out_of_range("the topic has no such partition");
    }
    return place;
  }

  std::vector<Entry> entries_;
};

} // namespace regent
