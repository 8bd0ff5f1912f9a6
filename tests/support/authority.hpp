// Keys and certificates for one test, made by the openssl program.
#pragma once

#include "tests/support/process.hpp"

#include <regent/cluster.hpp>

namespace regent::test {

inline constexpr const char* store_password = "hush-store";

struct IssuedKeys {
  /// Each holds the key and its certificate. Only the second has a password.
  std::filesystem::path pem;
  std::filesystem::path pkcs12;
};

struct CertificateOptions {
  /// As openssl takes it. The default is /CN=NAME.
  std::string subject;
  std::string hosts = "IP:127.0.0.1";
  /// With less than none, it has expired.
  int days = 2;
};

class Authority {
public:
  Authority();

  [[nodiscard]] std::filesystem::path certificate() const { return folder_ / "authority.pem"; }
  [[nodiscard]] IssuedKeys issue(const std::string& name,
                                 const CertificateOptions& options = {}) const;

  /// Kafka's settings with which to trust this authority, and to show those keys.
  [[nodiscard]] ConfigMap trusting() const;
  [[nodiscard]] ConfigMap showing(const IssuedKeys& keys) const;

private:
  TempDir folder_{"authority"};
};

/// Those of `first` win.
[[nodiscard]] ConfigMap merged(ConfigMap first, const ConfigMap& second);
/// As the lines of a properties file.
[[nodiscard]] std::string properties_of(const ConfigMap& config);

} // namespace regent::test
