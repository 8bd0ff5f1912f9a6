// A node's shard actors: spawns them, and brings each to its duty, one notice at a time.
#pragma once

#include "runtime/shards/node.hpp"
#include "runtime/shards/shard.hpp"

#include <absl/container/flat_hash_map.h>

#include <deque>

namespace regent::shard {

/// From the actor that has waited for the answer to a notice.
struct NoticeEnded {
  ShardPtr shard;
  caf::actor_id actor = 0;
  bool answered = false;
};

class Crew {
public:
  /// `on_change` hears when an actor has answered a notice, or has ended: then with null if the
  /// shard had let go of it.
  Crew(caf::event_based_actor* self, BrokerId node, const NodeSetup& setup,
       std::function<void(const ShardPtr&)> on_change)
      : self_(self), node_(node), log_(setup.log), patience_(setup.handover_timeout),
        on_change_(std::move(on_change)) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  /// Call it after any change to the shard. Requests stop at once; notices wait for `work`.
  void review(const ShardPtr& shard);
  void work();

  void on_ended(const NoticeEnded& notice);
  /// Kills the actors that have not stopped leading in time, and takes note of others that hang.
  void check_overdue();

  [[nodiscard]] bool awaits_answers() const { return !told_.empty(); }
  [[nodiscard]] bool has_overdue() const { return overdue_ > 0; }
  [[nodiscard]] bool is_empty() const { return living_.empty(); }

  /// The registration may have ended, so that shards without data may be given to others.
  bool in_doubt = false;

private:
  [[nodiscard]] std::optional<Duty> next_duty(const Shard& shard) const;
  void tell(const ShardPtr& shard, Duty duty);
  [[nodiscard]] bool spawn(const ShardPtr& shard);
  template <class Notice>
  void notify(const ShardPtr& shard, Notice notice);
  void end_notice(Shard& shard);
  void on_down(const caf::down_msg& down);
  void close_gate(Shard& shard) const;

  caf::event_based_actor* self_;
  BrokerId node_;
  std::shared_ptr<spdlog::logger> log_;
  std::chrono::milliseconds patience_;
  std::function<void(const ShardPtr&)> on_change_;

  absl::flat_hash_map<caf::actor_id, ShardPtr> living_;
  std::deque<ShardPtr> due_;
  /// Leaders that are to stop, and so wait for nothing.
  std::vector<ShardPtr> deposed_;
  /// Those that have been sent a notice, the earliest first.
  std::deque<std::pair<ShardPtr, caf::actor_clock::time_point>> told_;
  std::size_t telling_ = 0;
  std::size_t overdue_ = 0;
  std::int64_t leads_ = 0;
};

} // namespace regent::shard

REGENT_MESSAGE(regent::shard::NoticeEnded)
