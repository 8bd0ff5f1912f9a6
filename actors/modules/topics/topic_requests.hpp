// Checks one row of CreateTopics or CreatePartitions, and says what to store for it. Whether the
// topic exists, collides with another, or is being moved or deleted is for the caller to say.
#pragma once

#include "messages/names.hpp"
#include "messages/settings.hpp"
#include "messages/znodes/codecs.hpp"

#include <regent/requests.hpp>

#include <cstdint>
#include <functional>
#include <set>
#include <vector>

namespace regent {

struct PlacementFacts {
  /// Those that can take a replica, by rising id.
  std::vector<BrokerInfo> brokers;
  /// Ids of Regents, which no assignment may name.
  std::set<BrokerId> controller_ids;
  /// Of `brokers`, those that get a replica only where the others are too few.
  std::set<BrokerId> shutting_down;
  /// Optional. Has the last word on replicas that the caller has left to the controller.
  std::function<Result<std::vector<BrokerList>>(const std::string& topic, PartitionId first,
                                                const std::vector<BrokerList>& by_default)>
      revise;
  /// Not among `brokers`. No new partition may name them.
  std::set<BrokerId> closed;
};

struct TopicDraft {
  /// Without an id.
  znodes::Topic topic;
  ConfigMap config;
  bool without_data = false;
};

/// Refuses a request as a whole, before any of it is drafted, if it has too many topics or if they
/// add up to too many partitions. A count that no znode could hold is left for its own row to fail.
[[nodiscard]] Error check_request_size(const CreateTopics& request, const Settings& settings);
/// `partitions_of` is absent for a topic that does not exist.
[[nodiscard]] Error check_request_size(
    const CreatePartitions& request,
    const std::function<std::optional<std::size_t>(const std::string& topic)>& partitions_of);

/// A topic too large for a znode is refused before any of it is built. `rotation` is as for
/// place_replicas.
[[nodiscard]] Result<TopicDraft> draft_topic(const NewTopic& request, const PlacementFacts& facts,
                                             const Settings& settings, std::uint32_t rotation);

/// `current` with the added partitions, which continue its spread of leaders.
[[nodiscard]] Result<znodes::Topic> draft_growth(const CreatePartitions::Growth& request,
                                                 const znodes::Topic& current,
                                                 const PlacementFacts& facts);

} // namespace regent
