#include "messages/wire/calls.hpp"

#include "messages/format.hpp"
#include "messages/wire/mapping.hpp"

#include <algorithm>

namespace regent::wire {
namespace {

const std::vector<CallCodec>& call_codecs() {
  static const auto codecs = [] {
    std::vector<CallCodec> all;
    for (const auto some : {broker_codecs(), topic_codecs(), partition_codecs(), regent_codecs()}) {
      all.insert(all.end(), some.begin(), some.end());
    }
    return all;
  }();
  return codecs;
}

const CallCodec* codec_of(const Call& call) {
  const auto found =
      std::ranges::find_if(call_codecs(), [&](const auto& each) { return each.handles(call); });
  return found == call_codecs().end() ? nullptr : &*found;
}

Error not_on_the_wire() {
  return {ErrorCode::UnsupportedVersion, "Kafka's protocol has no request for this call"};
}

} // namespace

std::optional<std::string> message_of(const Error& error) {
  if (!error || error.message.empty()) {
    return std::nullopt;
  }
  return error.message.substr(0, max_string_bytes);
}

Error error_of(ErrorCode code, const std::optional<std::string>& message) {
  return code == ErrorCode::None ? Error{} : Error{code, message.value_or("")};
}

std::span<const Api> call_apis() {
  static const auto apis = convert_all(call_codecs(), [](const auto& each) { return *each.api; });
  return apis;
}

const Api* api_of(const Call& call) {
  const CallCodec* codec = codec_of(call);
  return codec == nullptr ? nullptr : codec->api;
}

Result<Bytes> encode_call(const Call& call, Version version) {
  const CallCodec* codec = codec_of(call);
  return codec == nullptr ? not_on_the_wire() : codec->encode_call(call, version);
}

Result<Call> decode_call(ApiKey key, Version version, std::string_view body) {
  for (const CallCodec& codec : call_codecs()) {
    if (codec.api->key == key) {
      return codec.decode_call(body, version);
    }
  }
  return failure(ErrorCode::InvalidRequest, "key {} is not that of a call", static_cast<int>(key));
}

Result<Bytes> encode_reply(const Call& call, const Reply& reply, Version version) {
  const CallCodec* codec = codec_of(call);
  return codec == nullptr ? not_on_the_wire() : codec->encode_reply(call, reply, version);
}

Result<Reply> decode_reply(const Call& call, Version version, std::string_view body) {
  const CallCodec* codec = codec_of(call);
  return codec == nullptr ? not_on_the_wire() : codec->decode_reply(call, body, version);
}

} // namespace regent::wire
