#pragma once

#include "messages/wire/codec.hpp"
#include "runtime/network/client.hpp"

namespace regent::test {

inline constexpr const char* acl_authorizer = "kafka.security.authorizer.AclAuthorizer";

/// A value for sasl.jaas.config. `more` are further options.
[[nodiscard]] std::string login_module(const std::string& mechanism, const std::string& user,
                                       const std::string& password, const std::string& more = {});
/// A client's settings, which Java's clients take too.
[[nodiscard]] ConfigMap logging_in(const std::string& mechanism, const std::string& user,
                                   const std::string& password);

/// Throws if they cannot be loaded.
[[nodiscard]] security::SecurityPtr security_of(const ConfigMap& settings,
                                                std::shared_ptr<spdlog::logger> log = nullptr);

/// A blocking connection on loopback, made as Regent makes its own. It connects when it must.
class SecureCaller {
public:
  SecureCaller(std::uint16_t port, std::string protocol, const ConfigMap& settings);
  SecureCaller(const SecureCaller&) = delete;
  SecureCaller& operator=(const SecureCaller&) = delete;
  ~SecureCaller();

  /// Gives the response's body.
  [[nodiscard]] Result<wire::Bytes> exchange(const wire::Api& api, wire::Version version,
                                             const wire::Bytes& body) const;

  template <class Response, class Message>
  [[nodiscard]] Result<Response> ask(const Message& message,
                                     wire::Version version = Message::api.versions.max) const {
    const auto body = exchange(Message::api, version, *wire::encode(message, version));
    return body ? wire::decode<Response>(*body, version) : body.error();
  }

  /// Why it does not get as far as an answer. Empty if it does.
  [[nodiscard]] std::string refusal() const;

private:
  Endpoint endpoint_;
  std::shared_ptr<network::Reactor> reactor_;
  network::Resident<network::Client> client_;
};

} // namespace regent::test
