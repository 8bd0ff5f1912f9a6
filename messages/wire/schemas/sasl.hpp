// Logging in.
#pragma once

#include "messages/wire/schemas/common.hpp"

namespace regent::wire {

inline constexpr Api sasl_handshake_api{ApiKey::SaslHandshake, "SaslHandshake", {0, 1}, since(2)};
inline constexpr Api sasl_authenticate_api{
    ApiKey::SaslAuthenticate, "SaslAuthenticate", {0, 2}, since(2)};

struct SaslHandshakeRequest {
  static constexpr Api api = sasl_handshake_api;

  std::string mechanism;

  static void fields(auto& m, auto& field) { field(m.mechanism); }
};

struct SaslHandshakeResponse {
  static constexpr Api api = sasl_handshake_api;

  ErrorCode error = ErrorCode::None;
  std::vector<std::string> mechanisms;

  static void fields(auto& m, auto& field) { field(m.error, m.mechanisms); }
};

struct SaslAuthenticateRequest {
  static constexpr Api api = sasl_authenticate_api;

  Bytes token;

  static void fields(auto& m, auto& field) { field(blob(m.token)); }
};

struct SaslAuthenticateResponse {
  static constexpr Api api = sasl_authenticate_api;

  ErrorCode error = ErrorCode::None;
  std::optional<std::string> message;
  Bytes token;
  /// Zero for no end.
  std::int64_t lifetime_ms = 0;

  static void fields(auto& m, auto& field) {
    field(m.error, m.message, blob(m.token), since(1, m.lifetime_ms));
  }
};

} // namespace regent::wire
