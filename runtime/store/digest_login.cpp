#include "runtime/store/digest_login.hpp"

#include "messages/format.hpp"

#include <sasl/sasl.h>

#include <array>

namespace regent::store {
namespace {

/// Cyrus has state of its own, and by default no locks.
std::mutex cyrus_mutex;

/// Cyrus asks for what it lacks, and goes on when it is called again.
void fill_in(sasl_interact_t* question, const security::Account& account) {
  for (; question->id != SASL_CB_LIST_END; ++question) {
    const bool is_name = question->id == SASL_CB_AUTHNAME || question->id == SASL_CB_USER;
    const std::string& text = is_name ? account.user : account.password;
    const bool is_known = is_name || question->id == SASL_CB_PASS;
    question->result = is_known ? text.c_str() : "";
    question->len = is_known ? static_cast<unsigned>(text.size()) : 0;
  }
}

int start_digest(sasl_conn_t*& connection, const security::Account& account) {
  // Without functions, these are asked as questions.
  static const std::array<sasl_callback_t, 4> callbacks{
      {{SASL_CB_USER}, {SASL_CB_AUTHNAME}, {SASL_CB_PASS}, {SASL_CB_LIST_END}}};
  static const int initialized = sasl_client_init(nullptr);
  int code = initialized != SASL_OK ? initialized
                                    : sasl_client_new("zookeeper", "zk-sasl-md5", nullptr, nullptr,
                                                      callbacks.data(), 0, &connection);
  if (code != SASL_OK) {
    return code;
  }
  const sasl_security_properties_t no_layer{};
  sasl_setprop(connection, SASL_SEC_PROPS, &no_layer);
  // What this would send resumes an earlier login, which Java's server cannot do.
  const char* unsent = nullptr;
  unsigned size = 0;
  sasl_interact_t* questions = nullptr;
  while ((code = sasl_client_start(connection, "DIGEST-MD5", &questions, &unsent, &size,
                                   nullptr)) == SASL_INTERACT) {
    fill_in(questions, account);
  }
  return code;
}

} // namespace

DigestLogin::~DigestLogin() {
  const std::scoped_lock lock(cyrus_mutex);
  sasl_dispose(&connection_);
}

Result<std::optional<std::string>> DigestLogin::answer(std::string_view challenge) {
  const std::scoped_lock lock(cyrus_mutex);
  int code = connection_ == nullptr ? start_digest(connection_, *account_) : SASL_CONTINUE;
  const char* token = nullptr;
  unsigned size = 0;
  sasl_interact_t* questions = nullptr;
  if (code == SASL_CONTINUE) {
    while ((code = sasl_client_step(connection_, challenge.data(),
                                    static_cast<unsigned>(challenge.size()), &questions, &token,
                                    &size)) == SASL_INTERACT) {
      fill_in(questions, *account_);
    }
  }
  if (code == SASL_OK || code == SASL_CONTINUE) {
    return code == SASL_OK ? std::nullopt : std::optional(std::string(token, size));
  }
  return failure(ErrorCode::SaslAuthenticationFailed, "{}",
                 code == SASL_NOMECH ? "Cyrus SASL has no DIGEST-MD5; install libsasl2-modules"
                                     : sasl_errstring(code, nullptr, nullptr));
}

} // namespace regent::store
