// What surrounds a body on a connection: a size, then a header. A payload is all but the size.
#pragma once

#include "messages/wire/schema.hpp"

#include <regent/error.hpp>
#include <regent/ids.hpp>

#include <memory>
#include <optional>

namespace regent::wire {

using CorrelationId = Strong<struct CorrelationIdTag, std::int32_t>;

inline constexpr std::size_t size_prefix_bytes = 4;

/// Bytes in two parts, for one gather write. The tail can be shared with other connections.
struct Payload {
  Bytes head;
  std::shared_ptr<const Bytes> tail;

  [[nodiscard]] std::size_t size() const { return head.size() + (tail ? tail->size() : 0); }
  [[nodiscard]] Bytes joined() const { return tail ? head + *tail : head; }
};

[[nodiscard]] Bytes encode_size_prefix(std::size_t size);
/// Refuses a size that is negative or over max_frame_bytes.
[[nodiscard]] Result<std::size_t> decode_size_prefix(std::string_view prefix);

struct RequestHeader {
  ApiKey key{};
  Version version = 0;
  CorrelationId correlation;
  std::optional<std::string> client_id;
};

/// Needs no knowledge of the key, so that a request can be routed before it is understood.
[[nodiscard]] Result<RequestHeader> decode_request_header(std::string_view payload);
/// What follows the header, as a view into `payload`.
[[nodiscard]] Result<std::string_view> request_body(const Api& api, std::string_view payload);
[[nodiscard]] Payload request_payload(const Api& api, const RequestHeader& header, Payload body);

[[nodiscard]] Result<CorrelationId> decode_correlation(std::string_view response_payload);
[[nodiscard]] Result<std::string_view> response_body(const Api& api, Version version,
                                                     std::string_view payload);
[[nodiscard]] Payload response_payload(const Api& api, const RequestHeader& request, Bytes body);

} // namespace regent::wire
