// The client's end of SASL's DIGEST-MD5, which is ZooKeeper's login by password. Cyrus does it.
#pragma once

#include "runtime/security/sasl.hpp"

struct sasl_conn;

namespace regent::store {

class DigestLogin {
public:
  explicit DigestLogin(const security::Account& account) : account_(&account) {}
  DigestLogin(const DigestLogin&) = delete;
  DigestLogin& operator=(const DigestLogin&) = delete;
  ~DigestLogin();

  /// The server speaks first. Gives the next token, or none once the server has proved itself too.
  [[nodiscard]] Result<std::optional<std::string>> answer(std::string_view challenge);

private:
  const security::Account* account_;
  sasl_conn* connection_ = nullptr;
};

} // namespace regent::store
