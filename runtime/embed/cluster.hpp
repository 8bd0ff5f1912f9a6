// What an EmbeddedCluster's controllers, brokers and admin share.
#pragma once

#include "messages/owned.hpp"
#include "runtime/embed/admin_actor.hpp"
#include "runtime/embed/controller_client.hpp"
#include "runtime/embed/roster.hpp"
#include "runtime/listeners.hpp"
#include "runtime/network/reactor.hpp"
#include "runtime/shards/directory.hpp"
#include "runtime/shards/letter.hpp"
#include "runtime/store/memory_ensemble.hpp"
#include "runtime/store/rights_follower.hpp"

#include <regent/regent.hpp>

namespace regent {

struct EmbeddedCluster::Impl {
  Impl(caf::actor_system& actors, ClusterOptions given);
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl();

  [[nodiscard]] bool in_memory() const { return options.zookeeper.empty(); }
  /// A new client of the cluster's store.
  [[nodiscard]] StoreActor spawn_store() const;
  [[nodiscard]] ControllerDialer dialer() const;
  [[nodiscard]] shard::Dialer shard_dialer() const;
  /// Each with the protocol that the security settings give it.
  [[nodiscard]] Result<Listeners> listeners_of(const ListenOptions& listen) const;
  /// For a broker's listeners. Does nothing unless they need the ACLs or the credentials.
  void follow_rights(const std::vector<Endpoint>& listeners);

  caf::actor_system* system;
  /// Its log is never null.
  ClusterOptions options;
  /// What is wrong with the options.
  Error fault;
  std::shared_ptr<embed::Roster> roster = std::make_shared<embed::Roster>();
  /// There is one or the other.
  MemoryEnsemblePtr ensemble;
  std::shared_ptr<network::Reactor> reactor;
  /// Null in memory, and where there is a fault.
  security::SecurityPtr security;
  std::once_flag rights_followed;
  std::unique_ptr<store::RightsFollower> rights;

  /// It has a session of its own, so it is spawned only when asked for.
  std::once_flag admin_spawned;
  Owned<WholeAdmin> admin;
  std::once_flag courier_spawned;
  Owned<caf::actor> courier;
  std::shared_ptr<shard::Directory> directory = std::make_shared<shard::Directory>();
};

namespace embed {
/// How long a stop waits for actors. It runs out only if one of them, or ZooKeeper, is stuck.
inline constexpr std::chrono::seconds stop_limit{10};
} // namespace embed

} // namespace regent
