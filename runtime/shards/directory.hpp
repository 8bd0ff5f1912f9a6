// Where each shard's leader is, for every thread of one process. Looking it up takes no lock.
#pragma once

#include <regent/shards.hpp>

#include <array>
#include <atomic>
#include <bit>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace regent::shard {

/// A leader in this process, to which requests go without a detour.
struct Gate {
  BrokerId node = no_leader;
  caf::actor actor;
  std::shared_ptr<const detail::ShardKind> kind;
};

struct Slot {
  /// As the controller last said.
  std::atomic<BrokerId> leader{no_leader};
  /// Requests that the courier has yet to pass on. No later one may overtake them.
  std::atomic<std::int32_t> detours{0};
  std::mutex mutex;
  Gate gate;

  /// For the holder of the lock.
  [[nodiscard]] bool leads_here() const { return gate.actor && gate.node == leader; }
};

/// One topic's slots. They never move and never go, and each segment is twice the one before.
class Table {
public:
  /// Zero while the topic is not known.
  [[nodiscard]] std::int32_t shards() const { return shards_.load(std::memory_order_acquire); }
  /// Below any count that has been set, or after `reach`.
  [[nodiscard]] Slot& at(PartitionId shard) {
    const auto place = static_cast<std::uint32_t>(shard.value()) + 1;
    return segments_[std::bit_width(place) - 1][place - std::bit_floor(place)];
  }

  Slot& reach(PartitionId shard);
  void publish(const std::vector<BrokerId>& leaders);
  void open(PartitionId shard, Gate gate);
  /// Once it returns, nothing more is sent through that node's gate.
  void close(PartitionId shard, BrokerId node);

  /// As Slot::detours, for requests whose shard is not known yet.
  std::atomic<std::int32_t> unplaced{0};

private:
  std::atomic<std::int32_t> shards_{0};
  std::mutex growing_;
  std::array<std::vector<Slot>, 32> segments_;
};

class Directory {
public:
  /// It lasts while anyone holds it.
  [[nodiscard]] std::shared_ptr<Table> table(const std::string& topic);

private:
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<Table>> tables_;
  std::size_t sweep_at_ = 64;
};

/// Far above what a topic's znode can list. An outside tool may write any number.
[[nodiscard]] inline bool is_plausible(PartitionId shard) {
  return shard.value() >= 0 && shard.value() < (1 << 20);
}

/// Hands the request to the actor, or says why it cannot.
void deliver(caf::event_based_actor* self, const detail::ShardKind& kind, const caf::actor& actor,
             std::string_view type, std::string_view body, std::chrono::milliseconds timeout,
             const detail::Intake::OnAnswer& on_answer);

} // namespace regent::shard
