// A leader's side of the ISR: what its actor wants, what is stored, and what may be.
#pragma once

#include "runtime/shards/courier.hpp"

#include <regent/broker.hpp>

#include <mutex>

namespace regent::shard {

/// What all the leaders of one node use.
struct LeaderServices {
  caf::actor courier;
  /// Sends their proposals, and CatchUp to those whose followers lag. It takes NewMembers.
  caf::actor keeper;
  std::shared_ptr<Sender> sender;
};

[[nodiscard]] caf::actor spawn_isr_keeper(caf::actor_system& system, BrokerHost host);

/// Lasts one leader epoch. Any thread may use it.
///
/// Whoever may be in the stored ISR counts as in sync: a proposal can land without its answer.
class Isr : public std::enable_shared_from_this<Isr> {
public:
  Isr(PartitionPtr state, Claim claim, std::shared_ptr<const LeaderServices> services);

  // For the node.

  [[nodiscard]] Followers followers();
  /// The actor that leads, or null. No CatchUp is sent to the last one after this.
  void attach(caf::actor leader);
  /// Takes a state of this epoch, if it is a later one.
  void learn(const Leadership& stored);

  // For the leader.

  [[nodiscard]] BrokerList all() const;
  [[nodiscard]] BrokerList in_sync() const;
  void want(BrokerId follower, bool in_sync);
  [[nodiscard]] detail::Parcel address(BrokerId follower, detail::Packed request,
                                       std::chrono::milliseconds timeout) const;

  // For the keeper.

  /// The same one each time, until its outcome is known.
  [[nodiscard]] std::optional<AlterPartition::Proposal> proposal();
  /// False if the outcome is still open.
  bool conclude(const AlterPartition::Outcome& outcome);
  /// Sends CatchUp for each live replica that lags. False if there is nothing more to attend to.
  bool nudge(const Membership& members);

private:
  [[nodiscard]] bool counts(BrokerId replica) const;
  void adopt(const Leadership& stored);
  void call_keeper();

  const PartitionPtr state_;
  const Claim claim_;
  const std::shared_ptr<const LeaderServices> services_;

  mutable std::mutex mutex_;
  caf::actor leader_;
  Leadership stored_;
  BrokerList wanted_;
  std::optional<BrokerList> proposed_;
};

} // namespace regent::shard
