// How a call corresponds to a pair of messages. To put a new call on the wire, write its mapping in
// one of the files *_calls.cpp, and name it at the end of that file.
#pragma once

#include "messages/calls.hpp"
#include "messages/wire/vetting.hpp"

#include <array>
#include <span>

namespace regent::wire {

/// A mapping adds four conversions to this:
///
///   Result<Request> to_request(const Asked&) const;
///   Result<Asked> from_request(const Request&) const;
///   Result<Response> to_response(const Asked&, const Answer&) const;
///   Answer from_response(const Asked&, const Response&) const;
template <class Domain, class RequestMessage, class ResponseMessage>
struct Mapping {
  using Asked = Domain;
  using Answer = Result<typename Domain::Response>;
  using Request = RequestMessage;
  using Response = ResponseMessage;

  Version version = 0;
};

/// One mapping with its types erased.
struct CallCodec {
  const Api* api;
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
    const auto message = Map{{version}}.to_request(std::get<Asked>(call.request));
    return message ? encode(*message, version) : message.error();
  }

  static Result<Call> decode_call(std::string_view body, Version version) {
    const auto message = decode_vetted<typename Map::Request>(body, version);
    auto asked = message ? Map{{version}}.from_request(*message) : message.error();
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
    const auto message = Map{{version}}.to_response(std::get<Asked>(call.request), answer);
    return message ? encode(*message, version) : message.error();
  }

  static Result<Reply> decode_reply(const Call& call, std::string_view body, Version version) {
    const auto message = decode_vetted<typename Map::Response>(body, version);
    if (!message) {
      return message.error();
    }
    auto answer = Map{{version}}.from_response(std::get<Asked>(call.request), *message);
    return answer ? Reply{*std::move(answer)} : Reply{answer.error()};
  }

  static constexpr CallCodec codec{&Map::Request::api, handles,      encode_call,
                                   decode_call,        encode_reply, decode_reply};
};

template <class... Maps>
[[nodiscard]] std::span<const CallCodec> codecs_of() {
  static constexpr std::array codecs{Erased<Maps>::codec...};
  return codecs;
}

[[nodiscard]] std::span<const CallCodec> broker_codecs();
[[nodiscard]] std::span<const CallCodec> topic_codecs();
[[nodiscard]] std::span<const CallCodec> partition_codecs();
[[nodiscard]] std::span<const CallCodec> regent_codecs();

/// The message of an error's row: null if there is none, and cut to what a string can hold.
[[nodiscard]] std::optional<std::string> message_of(const Error& error);
[[nodiscard]] Error error_of(ErrorCode code, const std::optional<std::string>& message);

} // namespace regent::wire
