#include "messages/wire/frame.hpp"

#include "messages/format.hpp"
#include "messages/wire/codec.hpp"

namespace regent::wire {
namespace {

/// A header's own fields never take the compact form. Only its tagged fields follow the version.
constexpr Api header_api{.name = "header", .versions = always, .flexible = {1, 0}};

void header_fields(auto& header, auto& field) {
  field(header.key, header.version, header.correlation);
  if (header.key != ApiKey::ControlledShutdown || header.version != 0) {
    field(header.client_id);
  }
}

/// A client reads the header of ApiVersions' response before it knows what the server speaks.
bool response_has_tags(const Api& api, Version version) {
  return api.key != ApiKey::ApiVersions && api.flexible.contains(version);
}

Result<std::string_view> after_tags(const Api& api, Version version, std::string_view bytes) {
  Reader reader(bytes, api, version);
  reader.skip_tagged_fields();
  if (reader.error()) {
    return reader.error();
  }
  return reader.rest();
}

} // namespace

Bytes encode_size_prefix(std::size_t size) {
  Bytes prefix;
  Writer(prefix, header_api, 0)(static_cast<std::uint32_t>(size));
  return prefix;
}

Result<std::size_t> decode_size_prefix(std::string_view prefix) {
  std::int32_t size = 0;
  Reader reader(prefix, header_api, 0);
  reader(size);
  if (reader.error()) {
    return reader.error();
  }
  if (size < 0 || std::cmp_greater(size, max_frame_bytes)) {
    const bool is_tls = prefix.starts_with("\x16\x03");
    return failure(ErrorCode::InvalidRequest, "a frame claims {} bytes, and the limit is {}{}",
                   size, max_frame_bytes, is_tls ? "; the peer seems to speak TLS" : "");
  }
  return static_cast<std::size_t>(size);
}

Result<RequestHeader> decode_request_header(std::string_view payload) {
  RequestHeader header;
  Reader reader(payload, header_api, 0);
  header_fields(header, reader);
  if (reader.error()) {
    return reader.error();
  }
  if (header.key < ApiKey{} || header.version < 0) {
    return failure(ErrorCode::InvalidRequest, "malformed header: request key {}, version {}",
                   static_cast<int>(header.key), header.version);
  }
  return header;
}

Result<std::string_view> request_body(const Api& api, std::string_view payload) {
  RequestHeader header;
  Reader reader(payload, header_api, 0);
  header_fields(header, reader);
  if (reader.error()) {
    return reader.error();
  }
  return after_tags(api, header.version, reader.rest());
}

Payload request_payload(const Api& api, const RequestHeader& header, Payload body) {
  RequestHeader clipped = header;
  if (clipped.client_id && clipped.client_id->size() > max_string_bytes) {
    clipped.client_id->resize(max_string_bytes);
  }
  Bytes head;
  Writer writer(head, header_api, 0);
  header_fields(clipped, writer);
  if (api.flexible.contains(header.version)) {
    head.push_back(0);
  }
  body.head.insert(0, head);
  return body;
}

Result<CorrelationId> decode_correlation(std::string_view response_payload) {
  CorrelationId correlation;
  Reader reader(response_payload, header_api, 0);
  reader(correlation);
  if (reader.error()) {
    return reader.error();
  }
  return correlation;
}

Result<std::string_view> response_body(const Api& api, Version version, std::string_view payload) {
  if (const auto correlation = decode_correlation(payload); !correlation) {
    return correlation.error();
  }
  payload.remove_prefix(sizeof(CorrelationId::Value));
  return response_has_tags(api, version) ? after_tags(api, version, payload) : payload;
}

Payload response_payload(const Api& api, const RequestHeader& request, Bytes body) {
  Bytes head;
  Writer(head, header_api, 0)(request.correlation);
  if (response_has_tags(api, request.version)) {
    head.push_back(0);
  }
  return {std::move(head), std::make_shared<const Bytes>(std::move(body))};
}

} // namespace regent::wire
