// One set of Kafka's ssl.* settings, ready for connections in either direction.
#pragma once

#include "messages/security/keys.hpp"

#include <spdlog/logger.h>

#include <chrono>
#include <memory>
#include <mutex>
#include <string>

struct ssl_st;
struct ssl_ctx_st;

namespace regent::security {

struct StoreSource {
  /// The setting, for messages.
  std::string key;
  /// One or the other, or neither.
  std::string path;
  std::string text;
  std::string password;

  [[nodiscard]] bool is_given() const { return !path.empty() || !text.empty(); }
};

struct TlsSettings {
  StoreSource keys;
  /// Where it is not given, the system's authorities are trusted.
  StoreSource trust;
  /// Lists under Java's names. Empty for the defaults.
  std::string protocols;
  std::string ciphers;
  bool checks_host = true;
  ClientAuth client_auth = ClientAuth::None;
};

/// For any thread.
class Tls {
public:
  [[nodiscard]] static Result<std::shared_ptr<Tls>> load(TlsSettings settings,
                                                         std::shared_ptr<spdlog::logger> log);
  Tls(TlsSettings settings, std::shared_ptr<spdlog::logger> log)
      : settings_(std::move(settings)), log_(std::move(log)) {}

  /// A new connection to `host`, or with none from a client. The caller frees it. It may block, as
  /// it first takes up stores that have been renewed.
  [[nodiscard]] ssl_st* open(const std::string& host);

  /// Why a peer with these settings would refuse the own certificate at `host`, if it would.
  [[nodiscard]] Error check_own_certificate(const std::string& host);
  /// Empty without a key store.
  [[nodiscard]] std::string own_subject();

private:
  /// Does nothing if the stores are as they were.
  [[nodiscard]] Error read_stores();

  const TlsSettings settings_;
  const std::shared_ptr<spdlog::logger> log_;

  std::mutex mutex_;
  std::shared_ptr<ssl_ctx_st> context_;
  std::pair<std::string, std::string> contents_;
  std::chrono::steady_clock::time_point next_look_;
  Error last_fault_;
};

using TlsPtr = std::shared_ptr<Tls>;

/// Of a connection whose handshake has succeeded. Absent if the peer has shown no certificate.
[[nodiscard]] std::optional<std::string> peer_subject(const ssl_st* connection);
/// Of one whose handshake has failed. Empty unless the peer's certificate was at fault.
[[nodiscard]] std::string certificate_fault(const ssl_st* connection);

} // namespace regent::security
