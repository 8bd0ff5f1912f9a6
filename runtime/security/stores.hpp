// Key stores and trust stores, in PEM or PKCS#12. Their kind is told from their content, as Java
// opens PKCS#12 under the type JKS too.
#pragma once

#include <regent/error.hpp>

#include <openssl/evp.h>
#include <openssl/x509.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace regent::security {

template <auto Free>
struct Freer {
  void operator()(auto* object) const { Free(object); }
};

/// Owns an object of a C library's.
template <class T, auto Free>
using Held = std::unique_ptr<T, Freer<Free>>;

using Certificate = Held<X509, X509_free>;

struct Store {
  /// Null in a trust store.
  Held<EVP_PKEY, EVP_PKEY_free> key;
  /// The key's own is the first.
  std::vector<Certificate> certificates;
};

/// The error goes on from the store's name, as in "holds no certificate".
[[nodiscard]] Result<Store> parse_store(std::string_view content, const std::string& password);

/// For stores, JAAS files and properties. A pipe serves too. The error is the cause alone.
[[nodiscard]] Result<std::string> read_small_file(const std::string& path);

/// OpenSSL's reason for its latest failure on this thread.
[[nodiscard]] std::string take_openssl_error();

[[nodiscard]] inline const unsigned char* bytes_at(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

} // namespace regent::security
