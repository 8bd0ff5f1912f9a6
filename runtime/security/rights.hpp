// What a node knows of the ACLs and the SCRAM credentials in ZooKeeper.
#pragma once

#include "messages/security/znodes.hpp"

#include <regent/cluster.hpp>

#include <mutex>
#include <set>

namespace regent::security {

/// For any thread. Until they are loaded, only super users may do anything.
class Rights {
public:
  struct Changes {
    std::map<AclPattern, AclEntries> acls;
    /// The config of each, by the name of the user's znode.
    std::map<std::string, ConfigMap> users;
  };

  explicit Rights(const ConfigMap& config);

  [[nodiscard]] bool has_authorizer() const { return has_authorizer_; }
  /// Whether a verdict on this caller can be given now.
  [[nodiscard]] bool can_judge(const Identity& who) const;
  /// Without an authorizer, anybody may do anything.
  [[nodiscard]] bool allows(const Identity& who, Operation operation, Resource resource) const;
  /// A bit for each operation on a topic or on the cluster, by its number.
  [[nodiscard]] std::int32_t allowed_operations(const Identity& who, Resource resource) const;
  [[nodiscard]] bool is_super_user(const std::string& principal) const;

  /// BrokerNotAvailable while they are not loaded.
  [[nodiscard]] Result<std::optional<ScramCredential>> credential(std::string_view user,
                                                                  std::string_view mechanism) const;

  void load(Changes all);
  void apply(Changes changes);
  void unload();

private:
  struct Known {
    AclTable acls;
    std::map<std::string, ConfigMap> users;

    void apply(Changes changes);
  };

  bool has_authorizer_;
  bool open_without_acls_;
  std::set<std::string> super_users_;

  mutable std::mutex mutex_;
  std::optional<Known> known_;
};

using RightsPtr = std::shared_ptr<Rights>;

} // namespace regent::security
