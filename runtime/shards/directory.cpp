#include "runtime/shards/directory.hpp"

#include "messages/format.hpp"
#include "messages/thrown_by.hpp"

#include <algorithm>

namespace regent::shard {

Slot& Table::reach(PartitionId shard) {
  const std::scoped_lock lock(growing_);
  for (std::size_t index = 0; (1 << index) <= shard.value() + 1; ++index) {
    if (segments_.at(index).empty()) {
      segments_.at(index) = std::vector<Slot>(std::size_t{1} << index);
    }
  }
  return at(shard);
}

void Table::publish(const std::vector<BrokerId>& leaders) {
  const auto count = static_cast<std::int32_t>(leaders.size());
  reach(PartitionId(std::max(count - 1, 0)));
  for (PartitionId shard; const BrokerId leader : leaders) {
    at(std::exchange(shard, shard.next())).leader = leader;
  }
  shards_.store(count, std::memory_order_release);
}

void Table::open(PartitionId shard, Gate gate) {
  Slot& slot = reach(shard);
  const std::scoped_lock lock(slot.mutex);
  std::swap(slot.gate, gate);
}

void Table::close(PartitionId shard, BrokerId node) {
  Slot& slot = reach(shard);
  // It goes after the lock, since an actor can end with its last handle.
  Gate closed;
  const std::scoped_lock lock(slot.mutex);
  if (slot.gate.node == node) {
    std::swap(slot.gate, closed);
  }
}

std::shared_ptr<Table> Directory::table(const std::string& topic) {
  const std::scoped_lock lock(mutex_);
  if (tables_.size() >= sweep_at_) {
    std::erase_if(tables_, [](const auto& entry) { return entry.second.expired(); });
    sweep_at_ = std::max(sweep_at_, 2 * tables_.size());
  }
  std::shared_ptr<Table> table = tables_[topic].lock();
  if (!table) {
    tables_[topic] = table = std::make_shared<Table>();
  }
  return table;
}

void deliver(caf::event_based_actor* self, const detail::ShardKind& kind, const caf::actor& actor,
             std::string_view type, std::string_view body, std::chrono::milliseconds timeout,
             const detail::Intake::OnAnswer& on_answer) {
  const auto intake =
      std::ranges::find_if(kind.intakes, [type](const auto& one) { return *one.type == type; });
  if (intake == kind.intakes.end()) {
    on_answer(failure(ErrorCode::UnsupportedVersion, "the shards of {} take no request {}",
                      kind.topics, printable(type)));
  } else if (const auto thrown =
                 thrown_by([&] { intake->deliver(self, actor, body, timeout, on_answer); })) {
    on_answer(failure(ErrorCode::InvalidRequest, "reading a {} threw: {}", type, *thrown));
  }
}

} // namespace regent::shard
