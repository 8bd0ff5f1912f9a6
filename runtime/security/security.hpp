// A process's security settings, made ready for its listeners, its links and ZooKeeper.
#pragma once

#include "messages/security/jaas.hpp"
#include "runtime/security/login.hpp"
#include "runtime/security/principals.hpp"
#include "runtime/security/tls.hpp"

namespace regent::security {

/// What a listener asks of those who connect.
struct Door {
  /// Each is absent where the listener's protocol lacks it.
  TlsPtr tls;
  std::optional<LoginPolicy> login;
  MappingRules rules;
  /// Never null.
  RightsPtr rights;

  /// Of one who has shown a certificate with that subject, or none, and does not log in.
  [[nodiscard]] Result<std::string> principal_of(const std::optional<std::string>& subject) const;
};

using DoorPtr = std::shared_ptr<const Door>;

/// What a caller shows at such a door.
struct Passport {
  TlsPtr tls;
  std::shared_ptr<const Account> account;
};

struct ZooKeeperAccess {
  Passport passport;
  bool sets_acls = false;
};

/// For any thread. What reads files says what is wrong with them, by the name of the setting.
class Security {
public:
  /// `config` has passed check_setting, and may hold any other keys. With a `fallback`, no listener
  /// is dialled by another protocol unless the settings name it.
  [[nodiscard]] static Result<std::shared_ptr<Security>>
  load(ConfigMap config, std::shared_ptr<spdlog::logger> log, std::string fallback = {});
  Security(ConfigMap config, std::shared_ptr<spdlog::logger> log, std::string fallback);

  [[nodiscard]] const ConfigMap& config() const { return config_; }
  [[nodiscard]] const RightsPtr& rights() const { return rights_; }
  [[nodiscard]] const ZooKeeperAccess& zookeeper() const { return zookeeper_; }

  [[nodiscard]] std::vector<Endpoint> with_protocols(std::vector<Endpoint> listeners) const;
  /// Whether these listeners need the ACLs or the credentials in ZooKeeper.
  [[nodiscard]] bool needs_rights(const std::vector<Endpoint>& listeners) const;

  /// For a listener as it is advertised.
  [[nodiscard]] Result<DoorPtr> door(const Endpoint& own) const;
  /// For the shards' port beside it, which knows its callers by their certificates alone.
  [[nodiscard]] Result<DoorPtr> door_for_shards(const Endpoint& own) const;
  [[nodiscard]] Result<Passport> passport(const Endpoint& peer) const;
  [[nodiscard]] Result<TlsPtr> passport_for_shards(const Endpoint& peer) const;

  /// Whether the peers of this listener, as it is advertised, would take this node for one of them.
  [[nodiscard]] Error check_membership(const Endpoint& own) const;

  /// Warns of a failure to get in somewhere, unless it has lately done so in the same words.
  void complain(const std::string& line) const;

private:
  [[nodiscard]] Error read_jaas_file();
  [[nodiscard]] Error prepare_zookeeper();
  [[nodiscard]] Error check_protocol(const Endpoint& peer) const;
  [[nodiscard]] Result<TlsPtr> tls_of(const Endpoint& endpoint, ClientAuth client_auth) const;
  [[nodiscard]] Result<DoorPtr> make_door(const Endpoint& own, ClientAuth client_auth) const;
  /// The options of the mechanism's login module. None if there is no such module.
  [[nodiscard]] ConfigMap jaas_options(const Endpoint& endpoint, std::string_view mechanism,
                                       bool for_dialling) const;

  const ConfigMap config_;
  const std::shared_ptr<spdlog::logger> log_;
  const std::string fallback_;
  const RightsPtr rights_;
  JaasFile jaas_;
  ZooKeeperAccess zookeeper_;

  mutable std::mutex mutex_;
  mutable std::map<std::pair<std::string, ClientAuth>, TlsPtr> tls_;
  mutable std::map<std::string, std::shared_ptr<const Account>> accounts_;
  mutable std::set<std::string> complaints_;
  mutable std::chrono::steady_clock::time_point complaints_expire_;
};

/// Null stands for no security at all.
using SecurityPtr = std::shared_ptr<const Security>;

} // namespace regent::security
