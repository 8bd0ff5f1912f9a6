#include "tests/support/secured_zookeeper.hpp"

#include <fmt/format.h>

namespace regent::test {
namespace {

std::string digest_entry(const std::string& name, const std::string& options) {
  return fmt::format(
      "{} {{\n  org.apache.zookeeper.server.auth.DigestLoginModule required\n  {};\n}};\n", name,
      options);
}

} // namespace

SecuredZooKeeper::SecuredZooKeeper(const Authority& authority, ZooKeeperOptions options)
    : TempDir("secured-zookeeper"), server_(secured(authority, std::move(options))) {}

ZooKeeperOptions SecuredZooKeeper::secured(const Authority& authority,
                                           ZooKeeperOptions options) const {
  write_file(path() / "server.jaas",
             digest_entry("Server", fmt::format(R"(user_kafka="{0}" user_stranger="{0}")",
                                                zookeeper_password)));
  options.jvm.push_back("-Djava.security.auth.login.config=" + (path() / "server.jaas").native());
  options.config = properties_of(
      {{"authProvider.1", "org.apache.zookeeper.server.auth.SASLAuthenticationProvider"},
       {"serverCnxnFactory", "org.apache.zookeeper.server.NettyServerCnxnFactory"},
       {"secureClientPortAddress", loopback},
       {"secureClientPort", std::to_string(tls_port_)},
       {"ssl.keyStore.location", authority.issue("zookeeper").pkcs12},
       {"ssl.keyStore.password", store_password},
       {"ssl.trustStore.location", authority.certificate()}});
  return options;
}

std::string SecuredZooKeeper::jaas_file(const std::string& user, const std::string& password,
                                        const std::string& more) {
  const auto file = path() / fmt::format("client-{}.jaas", ++files_);
  write_file(file,
             digest_entry("Client", fmt::format(R"(username="{}" password="{}")", user, password)) +
                 more);
  return file;
}

ConfigMap SecuredZooKeeper::over_tls(const Authority& authority, const IssuedKeys& keys) {
  ConfigMap settings{{"zookeeper.ssl.client.enable", "true"}};
  for (const auto& [key, value] : authority.showing(keys)) {
    settings.emplace("zookeeper." + key, value);
  }
  return settings;
}

} // namespace regent::test
