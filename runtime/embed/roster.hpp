// The controllers and brokers that one EmbeddedCluster has started.
#pragma once

#include "messages/format.hpp"
#include "messages/protocols.hpp"

#include <map>
#include <memory>
#include <mutex>
#include <variant>

namespace regent::embed {

/// Keeps their ids apart, and in memory stands in for the network. Any thread may use it.
class Roster : public std::enable_shared_from_this<Roster> {
public:
  using Member = std::variant<std::monostate, BrokerLink, CallHandler>;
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
    members_.at(id) = std::move(member);
  }

  /// Null unless a member of that kind has the id.
  template <class Handle>
  [[nodiscard]] Handle find(BrokerId id) const {
    const std::scoped_lock lock(mutex_);
    const auto found = members_.find(id);
    const Handle* handle = found != members_.end() ? std::get_if<Handle>(&found->second) : nullptr;
    return handle != nullptr ? *handle : Handle{};
  }

private:
  void release(BrokerId id) {
    // The handle goes after the lock, since an actor can end with its last handle.
    std::map<BrokerId, Member>::node_type released;
    const std::scoped_lock lock(mutex_);
    released = members_.extract(id);
  }

  mutable std::mutex mutex_;
  std::map<BrokerId, Member> members_;
};

} // namespace regent::embed
