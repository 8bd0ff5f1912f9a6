// The mechanisms PLAIN (RFC 4616) and SCRAM (RFC 5802), from both ends.
#pragma once

#include "runtime/security/rights.hpp"

#include <chrono>
#include <functional>

namespace regent::security {

/// What a user proves to know, in the form in which a server keeps it.
[[nodiscard]] ScramCredential scram_credential(std::string_view mechanism, std::string salt,
                                               std::string_view salted_password,
                                               std::int32_t iterations);
[[nodiscard]] std::string salt_password(std::string_view mechanism, std::string_view password,
                                        std::string_view salt, std::int32_t iterations);

/// Random bytes, and the same as text.
[[nodiscard]] std::string fresh_password(std::size_t bytes);
[[nodiscard]] std::string fresh_nonce();

/// Whom a listener admits.
struct Accounts {
  /// PLAIN's passwords, by user.
  ConfigMap passwords;
  /// SCRAM's credentials. Never null.
  RightsPtr rights;
};

/// One login. After an error it is of no more use.
class SaslServer {
public:
  SaslServer(std::string mechanism, const Accounts& accounts, std::string nonce = fresh_nonce())
      : mechanism_(std::move(mechanism)), accounts_(&accounts), nonce_(std::move(nonce)) {}

  /// A refusal is SaslAuthenticationFailed. Its words are for the log, not for the client.
  [[nodiscard]] Result<std::string> answer(std::string_view token);
  /// Once the client has proved to be that user.
  [[nodiscard]] const std::optional<std::string>& user() const { return user_; }

private:
  Result<std::string> answer_plain(std::string_view token);
  Result<std::string> answer_first(std::string_view token);
  Result<std::string> answer_final(std::string_view token);

  std::string mechanism_;
  const Accounts* accounts_;
  std::string nonce_;
  std::string claimed_;
  /// SCRAM's messages so far, as its signatures cover them.
  std::string transcript_;
  std::string binding_;
  ScramCredential credential_;
  std::optional<std::string> user_;
};

/// What a node logs in with. For any thread.
class Account {
public:
  Account(std::string mechanism, std::string user, std::string password)
      : mechanism(std::move(mechanism)), user(std::move(user)), password(std::move(password)) {}

  /// Remembers the last, as it is slow by design and every broker asks for the same.
  [[nodiscard]] std::string salted(const std::string& salt, std::int32_t iterations) const;

  const std::string mechanism;
  const std::string user;
  const std::string password;

private:
  mutable std::mutex mutex_;
  mutable std::pair<std::string, std::int32_t> salting_;
  mutable std::string salted_;
};

class SaslClient {
public:
  explicit SaslClient(const Account& account, std::string nonce = fresh_nonce())
      : account_(&account), nonce_(std::move(nonce)) {}

  [[nodiscard]] std::string first();
  /// The next token, or none once the server has proved itself too.
  [[nodiscard]] Result<std::optional<std::string>> answer(std::string_view token);

private:
  const Account* account_;
  std::string nonce_;
  std::string transcript_;
  std::optional<std::string> server_signature_;
};

} // namespace regent::security
