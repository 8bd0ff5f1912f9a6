#include "runtime/network/errand.hpp"

#include "messages/printable.hpp"
#include "messages/wire/addresses.hpp"

namespace regent::network {

bool Errand::may_do_anything() const {
  return session_->node->rights->is_super_user(request_.sender->principal);
}

bool Errand::may(security::Operation operation, security::Resource resource) const {
  return session_->node->rights->allows(*request_.sender, operation, resource);
}

ErrorCode Errand::denial(security::Operation operation, security::Resource resource) const {
  if (may(operation, resource)) {
    return ErrorCode::None;
  }
  if (!std::exchange(denial_logged_, true)) {
    constexpr std::size_t name_bytes_logged = 255;
    session_->node->log->info("Denied {} on {} {} to {} from {}, in request key {}",
                              name_of(operation), name_of(resource.kind),
                              printable(resource.name.substr(0, name_bytes_logged)),
                              printable(request_.sender->principal), request_.sender->host,
                              static_cast<int>(request_.header.key));
  }
  switch (resource.kind) {
  case security::ResourceKind::Topic: return ErrorCode::TopicAuthorizationFailed;
  case security::ResourceKind::Group: return ErrorCode::GroupAuthorizationFailed;
  case security::ResourceKind::TransactionalId:
    return ErrorCode::TransactionalIdAuthorizationFailed;
  default: return ErrorCode::ClusterAuthorizationFailed;
  }
}

std::int32_t Errand::allowed_operations(security::Resource resource) const {
  return session_->node->rights->allowed_operations(*request_.sender, resource);
}

void Errand::pass_body(const wire::Api& api, wire::Version at, Result<wire::Bytes> body,
                       const Respond& then) const {
  if (!body) {
    then(body.error());
    return;
  }
  wire::RequestHeader header = request_.header;
  header.version = at;
  const auto payload = wire::request_payload(api, header, {.head = *std::move(body)});
  route(*session_, {header, std::make_shared<const wire::Bytes>(payload.joined())}, then);
}

Result<wire::Payload> Errand::readdressed(Result<wire::Payload> payload) const {
  const Node& node = *session_->node;
  if (!payload || session_->listener == node.guarded_relay) {
    return payload;
  }
  auto bytes = wire::readdress(request_.header, payload->joined(), node.directory->members(),
                               session_->listener);
  return bytes ? Result(wire::Payload{*std::move(bytes)}) : bytes.error();
}

} // namespace regent::network
