// Control requests and their responses as bodies on the wire, for a controller and for a broker.
#pragma once

#include "messages/dispatch.hpp"
#include "messages/wire/frame.hpp"

#include <regent/control.hpp>

#include <deque>
#include <memory>
#include <mutex>

namespace regent::wire {

[[nodiscard]] const Api& api_of(const ControlRequest& request);
/// Null for a key that is not a control request's.
[[nodiscard]] const Api* find_control_api(ApiKey key);

/// The version that Kafka's controller sends at this protocol. It also decides whether topic ids
/// and the leader recovery state are told.
[[nodiscard]] Version version_of(const ControlRequest& request, ProtocolVersion protocol);

/// The endpoint of that name, else the first. Null if there is none.
[[nodiscard]] const Endpoint* choose_endpoint(const BrokerInfo& broker, std::string_view listener);

/// One for all of a controller's links, on any threads: UpdateMetadata requests that share their
/// `partitions` and `members` are encoded once, and share the tail of their payloads.
class ControlEncoder {
public:
  [[nodiscard]] Result<Payload> encode(const ControlRequest& request, const Route& route);

private:
  struct Shared;

  [[nodiscard]] Result<Payload> encode_shared(const UpdateMetadata& request, Version version);
  [[nodiscard]] std::shared_ptr<Shared> share(const UpdateMetadata& request, Version version);

  std::mutex mutex_;
  /// Oldest first.
  std::deque<std::shared_ptr<Shared>> recent_;
};

/// Holds what the wire tells, which is neither a broker's epoch nor its address. The live broker
/// that has the sender's id becomes Membership::controller, and is left out of the brokers.
[[nodiscard]] Result<ControlRequest> decode_control_request(ApiKey key, Version version,
                                                            std::string_view body);

/// Has a row for each partition of the request, as a Kafka broker's has.
[[nodiscard]] Result<Bytes> encode_control_response(const ControlRequest& request,
                                                    const ControlResponse& response,
                                                    Version version);

/// A deletion that the response does not confirm is a failure. Any other missing row is a success.
[[nodiscard]] Result<ControlResponse>
decode_control_response(const ControlRequest& request, Version version, std::string_view body);

} // namespace regent::wire
