#include "runtime/security/stores.hpp"

#include "messages/format.hpp"
#include "messages/security/znodes.hpp"

#include <openssl/err.h>
#include <openssl/pkcs12.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <system_error>

namespace regent::security {
namespace {

/// All the public authorities together take a twentieth of this.
constexpr std::size_t max_store_bytes = std::size_t{4} << 20U;
constexpr std::string_view pem_begin = "-----BEGIN ";

Error bad_store(std::string cause) {
  ERR_clear_error();
  return {ErrorCode::InvalidConfig, std::move(cause)};
}

EVP_PKEY* decrypt_key(const std::string& der, const std::string& password) {
  const unsigned char* from = bytes_at(der);
  const Held<X509_SIG, X509_SIG_free> sealed(d2i_X509_SIG(nullptr, &from, std::ssize(der)));
  const Held<PKCS8_PRIV_KEY_INFO, PKCS8_PRIV_KEY_INFO_free> opened(
      sealed ? PKCS8_decrypt(sealed.get(), password.c_str(), -1) : nullptr);
  return opened ? EVP_PKCS82PKEY(opened.get()) : nullptr;
}

Error take_pem_block(Store& store, std::string_view label, std::string body,
                     const std::string& password) {
  const bool is_key = label.ends_with("PRIVATE KEY");
  if (!label.ends_with("CERTIFICATE") && (!is_key || store.key)) {
    return {};
  }
  if (body.find("Proc-Type") != std::string::npos) {
    return bad_store("has a key that is encrypted in OpenSSL's old way; convert it with: openssl "
                     "pkcs8 -topk8 -in OLD -out NEW");
  }
  std::erase_if(body, [](char c) { return static_cast<unsigned char>(c) <= ' '; });
  const std::string der = from_base64(body).value_or("");
  const unsigned char* from = bytes_at(der);
  if (!is_key) {
    return store.certificates.emplace_back(d2i_X509_AUX(nullptr, &from, std::ssize(der)))
               ? Error{}
               : bad_store("has a damaged certificate");
  }
  if (label.starts_with("ENCRYPTED")) {
    store.key.reset(decrypt_key(der, password));
    return store.key ? Error{} : bad_store("has a key that its password does not open");
  }
  store.key.reset(d2i_AutoPrivateKey(nullptr, &from, std::ssize(der)));
  return store.key ? Error{} : bad_store("has a damaged key");
}

/// OpenSSL's own reader needs line breaks, which a value in a properties file has lost.
Result<Store> parse_pem(std::string_view text, const std::string& password) {
  Store store;
  for (auto at = text.find(pem_begin); at != std::string_view::npos; at = text.find(pem_begin)) {
    text.remove_prefix(at + pem_begin.size());
    const auto label_end = text.find("-----");
    const auto end = text.find("-----END ", label_end + 5);
    if (label_end == std::string_view::npos || end == std::string_view::npos) {
      return bad_store("is cut short: a BEGIN line has no END");
    }
    if (Error error =
            take_pem_block(store, text.substr(0, label_end),
                           std::string(text.substr(0, end).substr(label_end + 5)), password)) {
      return error;
    }
    text.remove_prefix(end);
  }
  return store;
}

Result<Store> parse_pkcs12(std::string_view content, const std::string& password) {
  const unsigned char* from = bytes_at(content);
  const Held<PKCS12, PKCS12_free> bundle(d2i_PKCS12(nullptr, &from, std::ssize(content)));
  if (!bundle) {
    return bad_store("is neither PEM nor PKCS#12");
  }
  EVP_PKEY* key = nullptr;
  X509* own = nullptr;
  STACK_OF(X509)* others = nullptr;
  if (PKCS12_parse(bundle.get(), password.c_str(), &key, &own, &others) != 1) {
    return bad_store(ERR_GET_REASON(ERR_peek_last_error()) == PKCS12_R_MAC_VERIFY_FAILURE
                         ? "does not open with the password given"
                         : "has a cipher that OpenSSL no longer reads, or a key with a password of "
                           "its own; convert it with: openssl pkcs12 -legacy -in OLD -out NEW.pem");
  }
  Store store;
  store.key.reset(key);
  if (own != nullptr) {
    store.certificates.emplace_back(own);
  }
  while (sk_X509_num(others) > 0) {
    store.certificates.emplace_back(sk_X509_shift(others));
  }
  sk_X509_free(others);
  return store;
}

} // namespace

Result<Store> parse_store(std::string_view content, const std::string& password) {
  if (content.starts_with("\xFE\xED\xFE\xED") || content.starts_with("\xCE\xCE\xCE\xCE")) {
    return bad_store("is in Java's own format, JKS; convert it with: keytool -importkeystore "
                     "-srckeystore OLD.jks -destkeystore NEW.p12 -deststoretype PKCS12");
  }
  // Without its zeros, PEM that was saved as UTF-16 is PEM again.
  std::string text(content);
  std::erase(text, '\0');
  auto store = text.find(pem_begin) != std::string::npos ? parse_pem(text, password)
                                                         : parse_pkcs12(content, password);
  if (store && store->certificates.empty()) {
    return bad_store("holds no certificate");
  }
  return store;
}

Result<std::string> read_small_file(const std::string& path) {
  std::ifstream stream(path, std::ios::binary);
  std::string content;
  for (std::array<char, 4096> piece{}; stream;) {
    stream.read(piece.data(), piece.size());
    content.append(piece.data(), static_cast<std::size_t>(stream.gcount()));
    if (content.size() > max_store_bytes) {
      return failure(ErrorCode::InvalidConfig, "it is larger than {} MiB", max_store_bytes >> 20U);
    }
  }
  if (!stream.eof()) {
    return Error{ErrorCode::InvalidConfig, std::generic_category().message(errno)};
  }
  return content;
}

std::string take_openssl_error() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "OpenSSL gives no reason";
}

} // namespace regent::security
