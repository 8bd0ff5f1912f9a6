#include "messages/wire/calls.hpp"

#include "messages/format.hpp"
#include "messages/wire/call_mappings.hpp"
#include "messages/wire/vetting.hpp"

#include <algorithm>
#include <array>

namespace regent::wire {
namespace {

/// One mapping with its types erased.
struct CallCodec {
  bool (*handles)(const Call&);
  Result<Bytes> (*encode_call)(const Call&, Version);
  Result<Call> (*decode_call)(std::string_view, Version);
  Result<Bytes> (*encode_reply)(const Call&, const Reply&, Version);
  Result<Reply> (*decode_reply)(const Call&, std::string_view, Version);
};

template <class Map>
struct Erased {
  using Asked = typename Map::Asked;

  static bool handles(const Call& call) { return std::holds_alternative<Asked>(call.request); }

  static Result<Bytes> encode_call(const Call& call, Version version) {
    const auto message = Map::to_request(std::get<Asked>(call.request), version);
    return message ? encode(*message, version) : message.error();
  }

  static Result<Call> decode_call(std::string_view body, Version version) {
    const auto message = decode_vetted<typename Map::Request>(body, version);
    if (!message) {
      return message.error();
    }
    auto asked = Map::from_request(*message, version);
    if (!asked) {
      return asked.error();
    }
    return Call{*std::move(asked)};
  }

  static Result<Bytes> encode_reply(const Call& call, const Reply& reply, Version version) {
    typename Map::Answer answer =
        Error{ErrorCode::UnknownServerError, "the reply is another call's"};
    if (const auto* response = std::get_if<typename Asked::Response>(&reply.response)) {
      answer = *response;
    } else if (const auto* error = std::get_if<Error>(&reply.response);
               error != nullptr && *error) {
      answer = *error;
    }
    const auto message = Map::to_response(std::get<Asked>(call.request), answer, version);
    return message ? encode(*message, version) : message.error();
  }

  static Result<Reply> decode_reply(const Call& call, std::string_view body, Version version) {
    const auto message = decode_vetted<typename Map::Response>(body, version);
    if (!message) {
      return message.error();
    }
    auto answer = Map::from_response(std::get<Asked>(call.request), *message, version);
    return answer ? Reply{*std::move(answer)} : Reply{answer.error()};
  }

  static constexpr CallCodec codec{handles, encode_call, decode_call, encode_reply, decode_reply};
};

// Both are in the order of Mappings.
constexpr auto apis_of_calls = std::apply(
    []<class... Maps>(Maps...) { return std::array{Maps::Request::api...}; }, Mappings{});
constexpr auto call_codecs = std::apply(
    []<class... Maps>(Maps...) { return std::array{Erased<Maps>::codec...}; }, Mappings{});

const CallCodec* codec_of(const Call& call) {
  const auto* found =
      std::ranges::find_if(call_codecs, [&](const auto& each) { return each.handles(call); });
  return found == call_codecs.end() ? nullptr : found;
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

std::int32_t timeout_of(std::chrono::milliseconds timeout) {
  using Range = std::numeric_limits<std::int32_t>;
  return static_cast<std::int32_t>(
      std::clamp<std::int64_t>(timeout.count(), Range::min(), Range::max()));
}

std::span<const Api> call_apis() {
  return apis_of_calls;
}

const Api* api_of(const Call& call) {
  const CallCodec* codec = codec_of(call);
  return codec == nullptr ? nullptr : &apis_of_calls.at(codec - call_codecs.data());
}

Result<Bytes> encode_call(const Call& call, Version version) {
  const CallCodec* codec = codec_of(call);
  return codec == nullptr ? not_on_the_wire() : codec->encode_call(call, version);
}

Result<Call> decode_call(ApiKey key, Version version, std::string_view body) {
  const auto* api = std::ranges::find(apis_of_calls, key, &Api::key);
  if (api == apis_of_calls.end()) {
    return failure(ErrorCode::InvalidRequest, "key {} is not that of a call",
                   static_cast<int>(key));
  }
  return call_codecs.at(api - apis_of_calls.begin()).decode_call(body, version);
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
