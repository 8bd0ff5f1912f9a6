// What passes between the controller, its channels and their links to the brokers.
#pragma once

#include "messages/settings.hpp"

#include <regent/control.hpp>

#include <chrono>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace regent {

/// How brokers are addressed. It holds for the whole cluster, and can change during a term.
struct Route {
  ProtocolVersion protocol = newest_protocol;
  /// A broker's first endpoint serves where it has none of this name.
  std::string listener;

  friend bool operator==(const Route&, const Route&) = default;
};

/// Opens a channel. With the epoch of the open one, changes its endpoints and keeps its queue.
struct AddBroker {
  BrokerInfo broker;
};

/// Drops the channel with all that it holds.
struct RemoveBroker {
  BrokerId broker;
};

/// An UpdateMetadata names about this many at most, and so stays far below a broker's default
/// socket.request.max.bytes.
inline constexpr std::size_t max_metadata_entries = 250'000;

using SharedMetadata = std::shared_ptr<const UpdateMetadata::Partitions>;
/// In one part at least. A part ends with a topic, and deletions come first.
[[nodiscard]] std::vector<SharedMetadata> in_parts(UpdateMetadata::Partitions all);

/// Requests for each broker, in the order that it must get them.
struct Dispatch {
  std::map<BrokerId, std::vector<ControlRequest>> requests;
};

/// Answered when each broker has acknowledged all that was dispatched before, or has gone, or when
/// the limit has passed.
struct Drain {
  std::chrono::milliseconds limit{0};
};
struct Drained {};

struct ListSilences {};
/// For each broker that owes an answer, how long it has given none.
struct Silences {
  std::map<BrokerId, std::chrono::seconds> brokers;
};

/// One attempt to hand a request to a broker.
struct Delivery {
  ControlRequest request;
  Route route;
};

/// Asks a broker for its static config: what its file and Kafka's defaults say, whatever a dynamic
/// setting has made of it since.
struct DescribeBroker {
  /// As in Route.
  std::string listener;
};
struct BrokerConfig {
  ConfigMap config;
};

} // namespace regent
