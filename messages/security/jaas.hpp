// Java's login configuration, as a file and as the value of sasl.jaas.config. No error quotes the
// text, which holds passwords.
#pragma once

#include <regent/cluster.hpp>
#include <regent/error.hpp>

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace regent::security {

struct LoginModule {
  /// The name of a Java class.
  std::string name;
  ConfigMap options;

  friend bool operator==(const LoginModule&, const LoginModule&) = default;
};

using LoginModules = std::vector<LoginModule>;
/// By the entries' names, such as KafkaServer.
using JaasFile = std::map<std::string, LoginModules, std::less<>>;

/// An error's message begins "line N: ".
[[nodiscard]] Result<JaasFile> parse_jaas_file(std::string_view text);
[[nodiscard]] Result<LoginModules> parse_login_modules(std::string_view text);

} // namespace regent::security
