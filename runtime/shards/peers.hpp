// A node's dealings with the others: handovers, and the requests that come for its shards.
//
// A new leader asks every node, not only the last leader, which may itself have been waiting for an
// earlier one. No controller takes part, so a handover outlasts a controller's failover.
#pragma once

#include "runtime/shards/lines.hpp"
#include "runtime/shards/register.hpp"

#include <set>

namespace regent::shard {

class Peers {
public:
  /// `on_change` must lead to `attend`.
  Peers(caf::event_based_actor* self, BrokerId node, const NodeSetup& setup, Register& shards,
        std::function<void(const ShardPtr&)> on_change)
      : self_(self), node_(node), handover_timeout_(setup.handover_timeout), log_(setup.log),
        lines_(self, setup.dial), shards_(shards), on_change_(std::move(on_change)) {}

  /// False if nothing has changed.
  bool follow(const MembershipPtr& members, const std::vector<ShardPtr>& unsettled);
  void begin_handover(Shard& shard);
  void on_mail(Mail& mail);
  void on_news(const LineNews& news);

  /// Answers what waits on the shard and now can be, and ends a handover that need not go on.
  void attend(Shard& shard);
  /// Asks again those whose connection broke.
  void ask_again(const std::vector<ShardPtr>& shards);
  void flush();

private:
  void ask_to_yield(const Shard& shard, BrokerId peer);
  void take(Letter& letter, const Line& reply, Letters& answers);
  [[nodiscard]] bool settle(Shard& shard, const Waiting& waiting);
  void hand_on(const Shard& shard, const Letter& letter, const Line& reply);

  caf::event_based_actor* self_;
  BrokerId node_;
  std::chrono::milliseconds handover_timeout_;
  std::shared_ptr<spdlog::logger> log_;
  Lines lines_;
  Register& shards_;
  std::function<void(const ShardPtr&)> on_change_;

  std::map<BrokerId, Letters> to_send_;
  std::set<BrokerId> out_of_reach_;
  /// With the shards' actors.
  std::size_t requests_in_hand_ = 0;
  std::size_t overdue_ = 0;
};

} // namespace regent::shard
