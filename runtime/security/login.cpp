#include "runtime/security/login.hpp"

#include "messages/format.hpp"
#include "messages/printable.hpp"
#include "messages/wire/codec.hpp"
#include "messages/wire/schemas/cluster.hpp"
#include "messages/wire/schemas/sasl.hpp"

namespace regent::security {
namespace {

template <class Message>
Result<Message> message_in(const wire::RequestHeader& header, std::string_view frame) {
  const auto body = wire::request_body(Message::api, frame);
  return body ? wire::decode<Message>(*body, header.version) : body.error();
}

/// The request has been decoded at this version, so the reply can be encoded.
template <class Message>
wire::Payload reply_with(const wire::RequestHeader& header, const Message& message) {
  return wire::response_payload(Message::api, header, *wire::encode(message, header.version));
}

} // namespace

Login::Step Login::take(std::string_view frame, Clock::time_point now) {
  if (awaits_bare_token()) {
    auto token = advance(frame, now);
    return token ? Step{wire::Payload{*std::move(token)}} : Step{.error = token.error()};
  }
  const auto header = wire::decode_request_header(frame);
  if (!header) {
    return {.error = header.error()};
  }
  const bool is_token = header->key == wire::ApiKey::SaslAuthenticate;
  if (exchange_ && is_token) {
    return authenticate(*header, frame, now);
  }
  if (!exchange_ && header->key == wire::ApiKey::SaslHandshake) {
    return begin(*header, frame);
  }
  if (!exchange_ && !user_ && header->key == wire::ApiKey::ApiVersions) {
    // A client that is too new asks once more.
    const bool is_known = wire::api_versions_api.versions.contains(header->version);
    const int before = std::exchange(version_requests_, is_known ? 2 : version_requests_ + 1);
    if (before < 2) {
      return {};
    }
  }
  if (exchange_ || !user_ || is_token) {
    return {.error = failure(ErrorCode::IllegalSaslState, "it sent request key {} before its login",
                             static_cast<int>(header->key))};
  }
  return now < expires_ ? Step{}
                        : Step{.error = {ErrorCode::RequestTimedOut, "its login has expired"}};
}

Login::Step Login::begin(const wire::RequestHeader& header, std::string_view frame) {
  const auto request = message_in<wire::SaslHandshakeRequest>(header, frame);
  if (!request) {
    return {.error = request.error()};
  }
  wire::SaslHandshakeResponse response;
  for (const auto& [name, lifetime] : policy_->mechanisms) {
    response.mechanisms.push_back(name);
  }
  Error error;
  if (!policy_->mechanisms.contains(request->mechanism)) {
    error = failure(ErrorCode::UnsupportedSaslMechanism, "its mechanism {} is not enabled",
                    printable(request->mechanism.substr(0, 20)));
  } else if (user_ && (request->mechanism != mechanism_ || header.version == 0)) {
    error = {ErrorCode::IllegalSaslState, "it would renew its login in another way"};
  } else {
    mechanism_ = request->mechanism;
    exchange_.emplace(mechanism_, policy_->accounts);
    is_bare_ = header.version == 0;
  }
  response.error = error.code;
  return {reply_with(header, response), error};
}

Login::Step Login::authenticate(const wire::RequestHeader& header, std::string_view frame,
                                Clock::time_point now) {
  const auto request = message_in<wire::SaslAuthenticateRequest>(header, frame);
  const auto token = request ? advance(request->token, now) : request.error();
  if (token) {
    const auto lifetime = exchange_ ? 0 : policy_->mechanisms.at(mechanism_).count();
    return {reply_with(header,
                       wire::SaslAuthenticateResponse{.token = *token, .lifetime_ms = lifetime})};
  }
  // Clients take a refusal as final, and a closed connection as a reason to try again.
  if (token.error().code != ErrorCode::SaslAuthenticationFailed) {
    return {.error = token.error()};
  }
  const wire::SaslAuthenticateResponse refusal{
      token.error().code, "Authentication failed: invalid credentials with " + mechanism_};
  return {reply_with(header, refusal), token.error()};
}

Result<std::string> Login::advance(std::string_view token, Clock::time_point now) {
  auto answer = token.size() > max_login_frame_bytes
                    ? Error{ErrorCode::InvalidRequest, "its token is too large"}
                    : exchange_->answer(token);
  if (!answer || !exchange_->user()) {
    return answer;
  }
  if (user_ && user_ != exchange_->user()) {
    return Error{ErrorCode::SaslAuthenticationFailed, "it would renew its login as another user"};
  }
  user_ = exchange_->user();
  exchange_.reset();
  if (const auto lifetime = policy_->mechanisms.at(mechanism_); lifetime.count() > 0) {
    expires_ = now + lifetime;
  }
  return answer;
}

} // namespace regent::security
