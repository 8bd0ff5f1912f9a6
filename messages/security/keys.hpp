// The settings of TLS, SASL, the authorizer and ZooKeeper's security, under Kafka's key names.
#pragma once

#include <regent/cluster.hpp>
#include <regent/error.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace regent::security {

inline constexpr const char* protocol_map_key = "listener.security.protocol.map";
inline constexpr const char* authorizer_key = "authorizer.class.name";
/// Java's own name for the path of the JAAS file.
inline constexpr const char* jaas_file_key = "java.security.auth.login.config";
/// Stands for a value that a broker has, and will not tell.
inline constexpr const char* hidden_value = "[hidden]";

/// Without a listener's prefix.
[[nodiscard]] std::vector<std::string_view> keys();
/// With such a prefix too.
[[nodiscard]] bool is_key(std::string_view key);
/// Of one for which is_key holds. The error quotes no secret.
[[nodiscard]] Error check_setting(std::string_view key, std::string_view value);
/// Whether it matters that a broker sets this key, even if it hides the value.
[[nodiscard]] bool matters_when_hidden(std::string_view key);

/// As one listener has them: listener.name.NAME.KEY comes before KEY.
class ListenerSettings {
public:
  ListenerSettings(const ConfigMap& config, std::string_view listener);

  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const;
  /// Only with the prefix.
  [[nodiscard]] std::optional<std::string_view> own(std::string_view key) const;
  /// Only as listener.name.NAME.MECHANISM.KEY.
  [[nodiscard]] std::optional<std::string_view> own(std::string_view mechanism,
                                                    std::string_view key) const;

private:
  const ConfigMap* config_;
  std::string prefix_;
};

[[nodiscard]] bool uses_tls(const Endpoint& endpoint);
[[nodiscard]] bool uses_sasl(const Endpoint& endpoint);
[[nodiscard]] bool has_authorizer(const ConfigMap& config);
[[nodiscard]] bool is_on(const ConfigMap& config, std::string_view key);
/// Whether a node with these settings and listeners tells one caller from another.
[[nodiscard]] bool is_guarded(const ConfigMap& config, const std::vector<Endpoint>& listeners);

/// Whether it does that, or secures its way to ZooKeeper. If not, the other settings are idle.
[[nodiscard]] bool is_secured(const ConfigMap& config, const std::vector<Endpoint>& listeners);

/// By the map, else by the name if that is a secure protocol's.
[[nodiscard]] std::optional<std::string> protocol_of(const ConfigMap& config,
                                                     std::string_view listener);
/// Empty where no setting names it.
[[nodiscard]] std::string inter_broker_listener(const ConfigMap& config);

enum class ClientAuth : std::uint8_t { None, Requested, Required };

[[nodiscard]] ClientAuth client_auth(const ConfigMap& config, const Endpoint& listener);
/// Those that are enabled on it.
[[nodiscard]] std::vector<std::string> mechanisms(const ConfigMap& config,
                                                  const Endpoint& listener);
[[nodiscard]] bool is_served_mechanism(std::string_view name);

} // namespace regent::security
