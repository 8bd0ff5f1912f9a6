// The controller's calls and replies as bodies on the wire, for the controller and for its callers.
#pragma once

#include "messages/calls.hpp"
#include "messages/wire/schema.hpp"

#include <span>

namespace regent::wire {

/// The requests that are calls: Kafka's, and Regent's own where Kafka has none.
[[nodiscard]] std::span<const Api> call_apis();
/// Null for a call that has no request.
[[nodiscard]] const Api* api_of(const Call& call);

/// Fails if the version cannot say what the call asks, rather than ask something else.
[[nodiscard]] Result<Bytes> encode_call(const Call& call, Version version);
[[nodiscard]] Result<Call> decode_call(ApiKey key, Version version, std::string_view body);

/// Gives each error the code that a caller of this version knows. An Error for the whole call goes
/// where Kafka puts it: at the top, in every row, or both. Fails if there is no such place.
[[nodiscard]] Result<Bytes> encode_reply(const Call& call, const Reply& reply, Version version);
/// NotController comes back as the Error of the whole call, wherever the wire had it.
[[nodiscard]] Result<Reply> decode_reply(const Call& call, Version version, std::string_view body);

} // namespace regent::wire
