// The little of ZooKeeper's protocol that opens a connection and logs it in. Its numbers and
// buffers have the same form as Kafka's.
#pragma once

#include "messages/wire/schema.hpp"

namespace regent::wire::zookeeper {

inline constexpr Api any_message{.name = "ZooKeeper's message", .flexible = {1, 0}};

struct ConnectRequest {
  static constexpr Api api = any_message;

  std::int32_t protocol = 0;
  std::int64_t last_zxid = 0;
  std::int32_t timeout_ms = 0;
  std::int64_t session = 0;
  Bytes password;

  static void fields(auto& m, auto& field) {
    field(m.protocol, m.last_zxid, m.timeout_ms, m.session, blob(m.password));
  }
};

struct ConnectResponse {
  static constexpr Api api = any_message;

  std::int32_t protocol = 0;
  /// Zero if the session has expired.
  std::int32_t timeout_ms = 0;
  std::int64_t session = 0;
  Bytes password;

  static void fields(auto& m, auto& field) {
    field(m.protocol, m.timeout_ms, m.session, blob(m.password));
  }
};

struct SaslRequest {
  static constexpr Api api = any_message;

  Bytes token;
  std::int32_t xid = 0;
  std::int32_t opcode = 102;

  static void fields(auto& m, auto& field) { field(m.xid, m.opcode, blob(m.token)); }
};

/// A refusal has no token, and so cannot be decoded as this.
struct SaslResponse {
  static constexpr Api api = any_message;

  std::int32_t xid = 0;
  std::int64_t zxid = 0;
  std::int32_t error = 0;
  Bytes token;

  static void fields(auto& m, auto& field) { field(m.xid, m.zxid, m.error, blob(m.token)); }
};

} // namespace regent::wire::zookeeper
