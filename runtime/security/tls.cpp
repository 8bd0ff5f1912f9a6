#include "runtime/security/tls.hpp"

#include "messages/config_values.hpp"
#include "messages/format.hpp"
#include "messages/printable.hpp"
#include "runtime/security/principals.hpp"
#include "runtime/security/stores.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>

namespace regent::security {
namespace {

constexpr std::chrono::seconds renewal_interval{1};
constexpr long max_chain_bytes = 65'536;

Error fault_in(const StoreSource& source, std::string_view fault) {
  return failure(ErrorCode::InvalidConfig, "{}{}{} {}", source.key, source.path.empty() ? "" : "=",
                 printable(source.path), fault);
}

Result<std::string> content_of(const StoreSource& source) {
  auto content = source.path.empty() ? Result(source.text) : read_small_file(source.path);
  return content ? content : fault_in(source, "cannot be read: " + content.error().message);
}

Error use_keys(SSL_CTX* context, const StoreSource& source, const std::string& content) {
  const auto store = parse_store(content, source.password);
  if (!store || !store->key) {
    return fault_in(source, store ? "holds no private key" : store.error().message);
  }
  bool fits = SSL_CTX_use_cert_and_key(context, store->certificates.front().get(), store->key.get(),
                                       nullptr, 1) == 1;
  for (std::size_t index = 1; fits && index < store->certificates.size(); ++index) {
    fits = SSL_CTX_add1_chain_cert(context, store->certificates[index].get()) == 1;
  }
  return fits ? Error{} : fault_in(source, "cannot be used: " + take_openssl_error());
}

Error use_trust(SSL_CTX* context, const StoreSource& source, const std::string& content) {
  if (!source.is_given()) {
    SSL_CTX_set_default_verify_paths(context);
    return {};
  }
  const auto store = parse_store(content, source.password);
  if (!store) {
    return fault_in(source, store.error().message);
  }
  for (const Certificate& certificate : store->certificates) {
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context), certificate.get());
  }
  // Java trusts each certificate of the store, whether or not it is a root.
  X509_STORE_set_flags(SSL_CTX_get_cert_store(context), X509_V_FLAG_PARTIAL_CHAIN);
  return {};
}

Error limit_protocols(SSL_CTX* context, const TlsSettings& settings) {
  const auto is_enabled = [names = config::parse_list(settings.protocols)](std::string_view name) {
    return names.empty() || std::ranges::count(names, name) > 0;
  };
  std::vector<std::string> older;
  std::vector<std::string> newer;
  for (const std::string_view listed : config::parse_list(settings.ciphers)) {
    if (const std::string name = OPENSSL_cipher_name(std::string(listed).c_str());
        name != "(NONE)") {
      (name.starts_with("TLS_") ? newer : older).push_back(name);
    }
  }
  const auto joined = [](const auto& names) { return fmt::format("{}", fmt::join(names, ":")); };
  const bool has_older =
      is_enabled("TLSv1.2") &&
      (settings.ciphers.empty() ||
       (!older.empty() && SSL_CTX_set_cipher_list(context, joined(older).c_str()) == 1));
  const bool has_newer =
      is_enabled("TLSv1.3") &&
      (settings.ciphers.empty() ||
       (!newer.empty() && SSL_CTX_set_ciphersuites(context, joined(newer).c_str()) == 1));
  if (!has_older && !has_newer) {
    return failure(
        ErrorCode::InvalidConfig,
        "ssl.enabled.protocols [{}] and ssl.cipher.suites [{}] leave neither TLSv1.2 nor "
        "TLSv1.3 with a cipher that OpenSSL has",
        settings.protocols, settings.ciphers);
  }
  SSL_CTX_set_min_proto_version(context, has_older ? TLS1_2_VERSION : TLS1_3_VERSION);
  SSL_CTX_set_max_proto_version(context, has_newer ? TLS1_3_VERSION : TLS1_2_VERSION);
  return {};
}

void expect_host(SSL* connection, const std::string& host, bool is_checked) {
  const Held<ASN1_OCTET_STRING, ASN1_OCTET_STRING_free> address(a2i_IPADDRESS(host.c_str()));
  if (!address) {
    SSL_set_tlsext_host_name(connection, host.c_str()); // NOLINT(*-cstyle-cast): OpenSSL's macro.
  }
  // A name that cannot be set matches no certificate.
  if (is_checked && SSL_set1_host(connection, host.c_str()) != 1) {
    SSL_set1_host(connection, "invalid");
  }
}

} // namespace

Result<TlsPtr> Tls::load(TlsSettings settings, std::shared_ptr<spdlog::logger> log) {
  auto tls = std::make_shared<Tls>(std::move(settings), std::move(log));
  if (Error error = tls->read_stores()) {
    return error;
  }
  return tls;
}

Error Tls::read_stores() {
  next_look_ = std::chrono::steady_clock::now() + renewal_interval;
  const auto keys = content_of(settings_.keys);
  const auto trust = content_of(settings_.trust);
  if (!keys || !trust) {
    return keys ? trust.error() : keys.error();
  }
  if (std::exchange(contents_, {*keys, *trust}) == std::pair(*keys, *trust) && context_) {
    return {};
  }
  const std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  // Each connection shows its certificate anew, and only once.
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context.get(), 0);
  SSL_CTX_set_max_cert_list(context.get(), max_chain_bytes);
  Error error = limit_protocols(context.get(), settings_);
  if (!error && settings_.keys.is_given()) {
    error = use_keys(context.get(), settings_.keys, *keys);
  }
  error = error ? error : use_trust(context.get(), settings_.trust, *trust);
  if (!error && std::exchange(context_, context)) {
    log_->info("Took up the renewed TLS stores of {}", settings_.keys.key);
  }
  return error;
}

SSL* Tls::open(const std::string& host) {
  const std::scoped_lock lock(mutex_);
  if (std::chrono::steady_clock::now() >= next_look_) {
    if (const Error fault = read_stores(); fault != std::exchange(last_fault_, fault) && fault) {
      log_->warn("{}. The certificates that were read before stay in use", fault.message);
    }
  }
  SSL* connection = SSL_new(context_.get());
  if (connection == nullptr) {
    return nullptr;
  }
  if (!host.empty()) {
    expect_host(connection, host, settings_.checks_host);
    SSL_set_verify(connection, SSL_VERIFY_PEER, nullptr);
  } else if (settings_.client_auth == ClientAuth::Required) {
    SSL_set_verify(connection, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  } else if (settings_.client_auth == ClientAuth::Requested) {
    SSL_set_verify(connection, SSL_VERIFY_PEER, nullptr);
  }
  return connection;
}

Error Tls::check_own_certificate(const std::string& host) {
  const std::scoped_lock lock(mutex_);
  X509* own = SSL_CTX_get0_certificate(context_.get());
  if (own == nullptr) {
    return {};
  }
  if (X509_cmp_current_time(X509_get0_notAfter(own)) < 0) {
    return fault_in(settings_.keys, "has a certificate that has expired");
  }
  if (settings_.checks_host && X509_check_ip_asc(own, host.c_str(), 0) != 1 &&
      X509_check_host(own, host.c_str(), host.size(), 0, nullptr) != 1) {
    return fault_in(settings_.keys,
                    fmt::format("has a certificate that is not for {}, which is advertised; give "
                                "this node a key store of its own",
                                host));
  }
  return {};
}

std::string Tls::own_subject() {
  const std::scoped_lock lock(mutex_);
  const X509* own = SSL_CTX_get0_certificate(context_.get());
  return own == nullptr ? "" : subject_of(*own);
}

std::optional<std::string> peer_subject(const SSL* connection) {
  const X509* shown = SSL_get0_peer_certificate(connection);
  return shown == nullptr ? std::nullopt : std::optional(subject_of(*shown));
}

std::string certificate_fault(const SSL* connection) {
  const long verdict = SSL_get_verify_result(connection);
  return verdict == X509_V_OK ? "" : X509_verify_cert_error_string(verdict);
}

} // namespace regent::security
