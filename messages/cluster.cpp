#include "messages/broker_list.hpp"

#include <regent/cluster.hpp>

#include <algorithm>

namespace regent {

BrokerList Assignment::target() const {
  return without(replicas, removing);
}

BrokerList Assignment::origin() const {
  return without(replicas, adding);
}

const BrokerInfo* Membership::find(BrokerId id) const {
  const auto found = std::ranges::lower_bound(brokers, id, {}, &BrokerInfo::id);
  return found != brokers.end() && found->id == id ? &*found : nullptr;
}

} // namespace regent
