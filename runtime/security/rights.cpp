#include "runtime/security/rights.hpp"

#include "messages/config_values.hpp"
#include "messages/security/keys.hpp"

#include <absl/strings/str_split.h>

namespace regent::security {

Rights::Rights(const ConfigMap& config)
    : has_authorizer_(security::has_authorizer(config)),
      open_without_acls_(is_on(config, "allow.everyone.if.no.acl.found")) {
  const std::vector<std::string> listed =
      absl::StrSplit(std::string(config::value_of(config, "super.users")), ';');
  for (const std::string& principal : listed) {
    super_users_.emplace(config::trim(principal));
  }
}

bool Rights::is_super_user(const std::string& principal) const {
  return !has_authorizer_ || super_users_.contains(principal);
}

bool Rights::can_judge(const Identity& who) const {
  const std::scoped_lock lock(mutex_);
  return known_ || is_super_user(who.principal);
}

bool Rights::allows(const Identity& who, Operation operation, Resource resource) const {
  if (is_super_user(who.principal)) {
    return true;
  }
  const std::scoped_lock lock(mutex_);
  return known_ && known_->acls.verdict(who, operation, resource).value_or(open_without_acls_);
}

std::int32_t Rights::allowed_operations(const Identity& who, Resource resource) const {
  using enum Operation;
  std::vector operations{Create, Alter, Describe, DescribeConfigs, AlterConfigs};
  if (resource.kind == ResourceKind::Topic) {
    operations.insert(operations.end(), {Read, Write, Delete});
  } else {
    operations.insert(operations.end(), {ClusterAction, IdempotentWrite});
  }
  std::int32_t bits = 0;
  for (const Operation operation : operations) {
    bits |= allows(who, operation, resource) ? 1 << static_cast<int>(operation) : 0;
  }
  return bits;
}

Result<std::optional<ScramCredential>> Rights::credential(std::string_view user,
                                                          std::string_view mechanism) const {
  const std::scoped_lock lock(mutex_);
  if (!known_) {
    return Error{ErrorCode::BrokerNotAvailable, "the credentials have yet to be read"};
  }
  const auto found = known_->users.find(user_node(user));
  return found == known_->users.end()
             ? std::nullopt
             : decode_credential(config::value_of(found->second, mechanism));
}

void Rights::Known::apply(Changes changes) {
  for (auto& [pattern, entries] : changes.acls) {
    acls.set(pattern, std::move(entries));
  }
  for (auto& [node, config] : changes.users) {
    users.erase(node);
    if (!config.empty()) {
      users.emplace(node, std::move(config));
    }
  }
}

void Rights::load(Changes all) {
  std::optional<Known> fresh(Known{});
  fresh->apply(std::move(all));
  const std::scoped_lock lock(mutex_);
  known_.swap(fresh);
}

void Rights::apply(Changes changes) {
  const std::scoped_lock lock(mutex_);
  if (known_) {
    known_->apply(std::move(changes));
  }
}

void Rights::unload() {
  const std::scoped_lock lock(mutex_);
  known_.reset();
}

} // namespace regent::security
