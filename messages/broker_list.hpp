// Set operations that keep the order of a replica list, on which elections depend.
#pragma once

#include <regent/ids.hpp>

#include <algorithm>
#include <iterator>

namespace regent {

[[nodiscard]] inline bool contains(const BrokerList& brokers, BrokerId id) {
  return std::ranges::find(brokers, id) != brokers.end();
}

template <class Predicate>
[[nodiscard]] BrokerList only(const BrokerList& brokers, Predicate keep) {
  BrokerList kept;
  std::ranges::copy_if(brokers, std::back_inserter(kept), keep);
  return kept;
}

[[nodiscard]] inline BrokerList without(const BrokerList& brokers, const BrokerList& unwanted) {
  return only(brokers, [&](BrokerId id) { return !contains(unwanted, id); });
}

[[nodiscard]] inline bool is_subset(const BrokerList& part, const BrokerList& whole) {
  return std::ranges::all_of(part, [&](BrokerId id) { return contains(whole, id); });
}

[[nodiscard]] inline bool has_repeats(BrokerList brokers) {
  std::ranges::sort(brokers);
  return std::ranges::adjacent_find(brokers) != brokers.end();
}

} // namespace regent
