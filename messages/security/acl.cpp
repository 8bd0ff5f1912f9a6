#include "messages/security/acl.hpp"

#include <algorithm>
#include <array>

namespace regent::security {
namespace {

bool implies(Operation allowed, Operation asked) {
  using enum Operation;
  if (asked == Describe) {
    return allowed == Read || allowed == Write || allowed == Delete || allowed == Alter;
  }
  return asked == DescribeConfigs && allowed == AlterConfigs;
}

bool applies(const AclEntry& entry, const Identity& who, Operation asked) {
  return (entry.principal == who.principal || entry.principal == "User:*") &&
         (entry.host == who.host || entry.host == "*") &&
         (entry.operation == asked || entry.operation == Operation::All ||
          (entry.allows && implies(entry.operation, asked)));
}

/// Goes from one key that may be a prefix to the next, so a long name costs no more look-ups than
/// there are keys that begin as it does.
void each_prefix(const auto& by_name, std::string_view name, const auto& visit) {
  for (auto after = by_name.upper_bound(name); after != by_name.begin();
       after = by_name.upper_bound(name)) {
    const auto& [key, entries] = *std::prev(after);
    const auto shared =
        static_cast<std::size_t>(std::ranges::mismatch(name, key).in1 - name.begin());
    if (shared == key.size()) {
      visit(entries);
    }
    if (shared == 0) {
      return;
    }
    name = name.substr(0, shared == key.size() ? shared - 1 : shared);
  }
}

} // namespace

std::string_view name_of(ResourceKind kind) {
  constexpr std::array names{"Topic", "Group", "Cluster", "TransactionalId"};
  return names.at(static_cast<std::size_t>(kind) - 2);
}

std::string_view name_of(Operation operation) {
  constexpr std::array names{"All",
                             "Read",
                             "Write",
                             "Create",
                             "Delete",
                             "Alter",
                             "Describe",
                             "ClusterAction",
                             "DescribeConfigs",
                             "AlterConfigs",
                             "IdempotentWrite",
                             "CreateTokens",
                             "DescribeTokens"};
  return names.at(static_cast<std::size_t>(operation) - 2);
}

void AclTable::set(const AclPattern& pattern, AclEntries entries) {
  ByName& by_name = (pattern.is_prefix ? prefixed_ : literal_)[pattern.kind];
  if (entries.empty()) {
    by_name.erase(pattern.name);
  } else {
    by_name[pattern.name] = std::move(entries);
  }
}

std::optional<bool> AclTable::verdict(const Identity& who, Operation operation,
                                      Resource resource) const {
  bool has_entries = false;
  bool allowed = false;
  bool denied = false;
  const auto weigh = [&](const AclEntries& entries) {
    has_entries = true;
    for (const AclEntry& entry : entries) {
      if (applies(entry, who, operation)) {
        (entry.allows ? allowed : denied) = true;
      }
    }
  };
  if (const auto named = literal_.find(resource.kind); named != literal_.end()) {
    for (const std::string_view name : {resource.name, std::string_view("*")}) {
      if (const auto found = named->second.find(name); found != named->second.end()) {
        weigh(found->second);
      }
    }
  }
  if (const auto named = prefixed_.find(resource.kind); named != prefixed_.end()) {
    each_prefix(named->second, resource.name, weigh);
  }
  return has_entries ? std::optional(allowed && !denied) : std::nullopt;
}

} // namespace regent::security
