// Set operations that keep the order of a replica list, on which elections depend.
#pragma once

#include <regent/ids.hpp>

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <iterator>

namespace regent {

[[nodiscard]] inline bool contains(const BrokerList& brokers, BrokerId id) {
  return std::ranges::find(brokers, id) != brokers.end();
}

template <class Predicate>
[[nodiscard]] BrokerList only(const BrokerList& brokers, Predicate keep) {
  BrokerList kept;
  for (const BrokerId id : brokers) {
    if (keep(id)) {
      kept.reserve(brokers.size());
      kept.push_back(id);
    }
  }
  return kept;
}

[[nodiscard]] inline BrokerList without(const BrokerList& brokers, const BrokerList& unwanted) {
  return only(brokers, [&](BrokerId id) { return !contains(unwanted, id); });
}

[[nodiscard]] inline bool is_subset(const BrokerList& part, const BrokerList& whole) {
  return std::ranges::all_of(part, [&](BrokerId id) { return contains(whole, id); });
}

[[nodiscard]] inline bool has_repeats(const BrokerList& brokers) {
  absl::InlinedVector<BrokerId, 8> sorted(brokers.begin(), brokers.end());
  std::ranges::sort(sorted);
  return std::ranges::adjacent_find(sorted) != sorted.end();
}

} // namespace regent
