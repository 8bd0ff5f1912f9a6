// What a listener needs of whatever answers its requests.
#pragma once

#include "messages/security/acl.hpp"
#include "messages/wire/frame.hpp"

#include <functional>
#include <memory>

namespace regent::network {

struct Request {
  wire::RequestHeader header;
  /// As it came, header and all. Never null.
  std::shared_ptr<const wire::Bytes> payload;
  /// Null in one that Regent has made itself.
  std::shared_ptr<const security::Identity> sender{};
};

/// Whether only brokers and controllers send this request. Theirs go on when clients are too many.
[[nodiscard]] constexpr bool is_from_broker(wire::ApiKey key) {
  using enum wire::ApiKey;
  return key == AlterPartition || key == AllocateProducerIds || key == ControlledShutdown ||
         key == RegentControl;
}

/// Called once, from any thread. An empty payload sends nothing. An Error closes the connection
/// once the replies before it have been written.
using Respond = std::function<void(Result<wire::Payload>)>;

/// Serves one connection, on the reactor's thread, and is destroyed with it. It gets a request only
/// when it has answered the one before, as a broker does.
using Service = std::function<void(const Request&, const Respond&)>;

} // namespace regent::network
