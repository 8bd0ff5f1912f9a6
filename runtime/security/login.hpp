// Kafka's way to carry SASL over a connection, as the server follows it.
#pragma once

#include "messages/wire/frame.hpp"
#include "runtime/security/sasl.hpp"

namespace regent::security {

/// Kafka's sasl.server.max.receive.size.
inline constexpr std::size_t max_login_frame_bytes = 524'288;

struct LoginPolicy {
  /// Each that is enabled, with how long its logins last. Zero is for ever.
  std::map<std::string, std::chrono::milliseconds> mechanisms;
  Accounts accounts;
};

/// One connection's. It sees every frame, in order.
class Login {
public:
  using Clock = std::chrono::steady_clock;

  /// With neither a reply nor an error, the frame is a request that may be served.
  struct Step {
    /// It is sent even if it has no bytes.
    std::optional<wire::Payload> reply;
    /// Closes the connection, after the reply.
    Error error;
  };

  explicit Login(const LoginPolicy& policy) : policy_(&policy) {}

  [[nodiscard]] Step take(std::string_view frame, Clock::time_point now = Clock::now());

  /// Set by the first login that succeeds, and never changed.
  [[nodiscard]] const std::optional<std::string>& user() const { return user_; }
  /// Whether the next frame is a token without a header.
  [[nodiscard]] bool awaits_bare_token() const { return exchange_ && is_bare_; }

private:
  Step begin(const wire::RequestHeader& header, std::string_view frame);
  Step authenticate(const wire::RequestHeader& header, std::string_view frame,
                    Clock::time_point now);
  Result<std::string> advance(std::string_view token, Clock::time_point now);

  const LoginPolicy* policy_;
  std::string mechanism_;
  std::optional<SaslServer> exchange_;
  bool is_bare_ = false;
  int version_requests_ = 0;
  std::optional<std::string> user_;
  Clock::time_point expires_ = Clock::time_point::max();
};

} // namespace regent::security
