#include "messages/broker_kinds.hpp"
#include "messages/broker_list.hpp"
#include "messages/without_data.hpp"

#include <regent/cluster.hpp>

#include <algorithm>

namespace regent {

BrokerKind broker_kind(const BrokerInfo& broker) {
  if (hosts_shards(broker)) {
    return BrokerKind::Node;
  }
  return is_embedded(broker) ? BrokerKind::OwnActor : BrokerKind::Kafka;
}

bool has_no_data(const TopicId& id) {
  return std::equal(without_data_mark.begin(), without_data_mark.end(), id.bytes.begin());
}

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
