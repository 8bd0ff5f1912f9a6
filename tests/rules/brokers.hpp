#pragma once

#include <regent/cluster.hpp>

#include <string_view>
#include <vector>

namespace regent::test {

/// Brokers from 1 up, one for each letter, which names its rack. A '-' has none.
inline std::vector<BrokerInfo> brokers_on(std::string_view racks) {
  std::vector<BrokerInfo> brokers;
  for (const char rack : racks) {
    brokers.push_back({.id = BrokerId(static_cast<int>(brokers.size()) + 1)});
    if (rack != '-') {
      brokers.back().rack = std::string(1, rack);
    }
  }
  return brokers;
}

inline BrokerList list_of(std::initializer_list<int> ids) {
  BrokerList list;
  for (const int id : ids) {
    list.emplace_back(id);
  }
  return list;
}

} // namespace regent::test
