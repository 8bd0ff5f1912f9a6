#include "tests/support/authority.hpp"

#include <fmt/format.h>

namespace regent::test {
namespace {

CommandLine request_with_new_key(const std::string& key, const std::string& subject) {
  return {"openssl", "req",   "-newkey",         "ec",      "-pkeyopt", "ec_paramgen_curve:P-256",
          "-nodes",  "-utf8", "-multivalue-rdn", "-keyout", key,        "-subj",
          subject};
}

} // namespace

Authority::Authority() {
  output_of(joined(request_with_new_key(folder_ / "authority.key", "/CN=Authority"),
                   {"-x509", "-days", "2", "-out", certificate()}));
}

IssuedKeys Authority::issue(const std::string& name, const CertificateOptions& options) const {
  const IssuedKeys keys{folder_ / (name + ".pem"), folder_ / (name + ".p12")};
  const std::string request = output_of(joined(
      request_with_new_key(keys.pem, options.subject.empty() ? "/CN=" + name : options.subject),
      {"-addext", "subjectAltName=" + options.hosts}));
  const std::string issued = output_of({"openssl", "x509", "-req", "-CA", certificate(), "-CAkey",
                                        folder_ / "authority.key", "-copy_extensions", "copy",
                                        "-days", std::to_string(options.days)},
                                       request);
  write_file(keys.pem, read_file(keys.pem) + issued);
  output_of({"openssl", "pkcs12", "-export", "-in", keys.pem, "-out", keys.pkcs12, "-passout",
             fmt::format("pass:{}", store_password)});
  return keys;
}

ConfigMap Authority::trusting() const {
  return {{"ssl.truststore.type", "PEM"}, {"ssl.truststore.location", certificate()}};
}

ConfigMap Authority::showing(const IssuedKeys& keys) const {
  return merged(trusting(), {{"ssl.keystore.location", keys.pkcs12},
                             {"ssl.keystore.password", store_password}});
}

ConfigMap merged(ConfigMap first, const ConfigMap& second) {
  first.insert(second.begin(), second.end());
  return first;
}

std::string properties_of(const ConfigMap& config) {
  std::string text;
  for (const auto& [key, value] : config) {
    text += fmt::format("{}={}\n", key, value);
  }
  return text;
}

} // namespace regent::test
