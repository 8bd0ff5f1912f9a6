// The controllers and brokers that one EmbeddedCluster has started.
#pragma once

#include "messages/format.hpp"
#include "messages/protocols.hpp"

#include <map>
#include <memory>
#include <mutex>
#include <variant>
#include <vector>

namespace regent::embed {

/// Keeps their ids apart, and in memory stands in for the network. Any thread may use it.
class Roster : public std::enable_shared_from_this<Roster> {
public:
  /// A node is a broker, and has an actor that takes letters too.
  using Member = std::variant<BrokerLink, CallHandler, caf::actor>;
  /// The id is free again when the last copy goes.
  using Claim = std::shared_ptr<void>;

  [[nodiscard]] Result<Claim> claim(BrokerId id) {
    if (id.value() < 0) {
      return failure(ErrorCode::InvalidConfig, "id {} is negative; choose one of 0 or more", id);
    }
    const std::scoped_lock lock(mutex_);
    if (!members_.try_emplace(id).second) {
      return failure(ErrorCode::InvalidConfig,
                     "id {} is in use; each controller and each broker needs one of its own", id);
    }
    return Claim(this, [roster = shared_from_this(), id](void*) { roster->release(id); });
  }

  /// For the holder of a claim.
  void enter(BrokerId id, Member member) {
    const std::scoped_lock lock(mutex_);
    members_.at(id).push_back(std::move(member));
  }

  /// Null unless a member of that kind has the id.
  template <class Handle>
  [[nodiscard]] Handle find(BrokerId id) const {
    const std::scoped_lock lock(mutex_);
    const auto found = members_.find(id);
    for (const Member& member : found != members_.end() ? found->second : std::vector<Member>()) {
      if (const auto* handle = std::get_if<Handle>(&member)) {
        return *handle;
      }
    }
    return {};
  }

private:
  void release(BrokerId id) {
    // The handle goes after the lock, since an actor can end with its last handle.
    std::map<BrokerId, std::vector<Member>>::node_type released;
    const std::scoped_lock lock(mutex_);
    released = members_.extract(id);
  }

  mutable std::mutex mutex_;
  std::map<BrokerId, std::vector<Member>> members_;
};

} // namespace regent::embed
