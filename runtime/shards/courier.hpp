// The actor that takes requests to other nodes, holds them through a failover, and answers each.
#pragma once

#include "runtime/shards/directory.hpp"
#include "runtime/shards/letter.hpp"

#include <regent/admin.hpp>

namespace regent::shard {

/// What the copies of one Router share, or all the leaders of one node.
struct Sender {
  /// `cluster` is kept for as long as the router.
  [[nodiscard]] static Router router(const caf::actor& courier, Directory& directory,
                                     std::string topic, RouterOptions options,
                                     std::shared_ptr<void> cluster);

  RouterOptions options;
  /// A router's.
  std::string topic;
  std::shared_ptr<Table> table;
  /// What the courier has in hand. Only it looks at these.
  std::size_t requests = 0;
  std::size_t bytes = 0;
};

/// A count that is one higher for as long as this lives.
struct Lower {
  void operator()(std::atomic<std::int32_t>* count) const { --*count; }
};
using Detour = std::unique_ptr<std::atomic<std::int32_t>, Lower>;

[[nodiscard]] inline Detour raise(std::atomic<std::int32_t>& count) {
  ++count;
  return Detour(&count);
}

struct Order {
  std::shared_ptr<Sender> sender;
  Letter letter;
  /// Of a Replicate.
  BrokerId follower = no_leader;
  /// Why it cannot be sent at all.
  Error fault;
  bool repeatable = false;
  /// Until the shard is known.
  std::optional<ShardKey> key;
  Detour detour;

  [[nodiscard]] static detail::Parcel of(std::shared_ptr<Sender> sender, Letter letter,
                                         detail::Packed request);
};

/// Has the courier keep this table up to date.
struct Watch {
  std::string topic;
  std::shared_ptr<Table> table;
};

/// With `admin` it follows the cluster, and serves routers. Without, it is sent NewMembers.
[[nodiscard]] caf::actor spawn_courier(caf::actor_system& system, Dialer dial, AdminActor admin);

} // namespace regent::shard

REGENT_MESSAGE(regent::shard::Watch)
