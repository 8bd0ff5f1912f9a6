// One node of a sharded, replicated key-value store. Regent says who leads each shard and who is in
// sync; the nodes do the rest among themselves.
#pragma once

#include <regent/broker.hpp>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

namespace kv {

/// A shard is a partition of this topic.
inline constexpr const char* topic = "kv";

using Table = std::map<std::string, std::string>;

/// Reads a key, after setting it if there is a value. Only the shard's leader serves it.
struct Access {
  regent::PartitionId shard;
  std::string key;
  std::optional<std::string> value{};
};

/// An Error means: find the leader and ask again. A write that failed may yet take effect.
using Value = regent::Result<std::optional<std::string>>;

/// A leader's whole shard, for a follower. A larger store would send a log instead.
struct Replicate {
  regent::PartitionId shard;
  regent::TopicId topic_id;
  regent::LeaderEpoch leader_epoch;
  /// Rises within a leader epoch.
  std::int64_t round = 0;
  Table table;
};

struct Replicated {
  bool accepted = false;
};

} // namespace kv

REGENT_MESSAGE(kv::Access)
REGENT_MESSAGE(kv::Value)
REGENT_MESSAGE(kv::Replicate)
REGENT_MESSAGE(kv::Replicated)

namespace kv {

using Node = regent::BrokerActorWith<Value(Access), Replicated(Replicate)>;

/// Stands for the machines that the nodes run on: a network on which an address leads to a node,
/// and for each node a disk that outlasts it. It must outlive the nodes.
class Site {
public:
  /// A regent::BrokerFactory.
  Node start_node(caf::actor_system& system, const regent::BrokerContext& context);

  /// Null if nothing has listened there.
  [[nodiscard]] Node connect(const std::string& address) const;

  /// Empties the shard if what the disk has of it is of an earlier topic of the same name.
  void open(regent::BrokerId node, regent::PartitionId shard, const regent::TopicId& topic_id);
  [[nodiscard]] Table load(regent::BrokerId node, regent::PartitionId shard) const;
  void save(regent::BrokerId node, regent::PartitionId shard, Table table);

private:
  mutable std::mutex mutex_;
  std::map<std::string, caf::actor_addr> nodes_;
  std::map<std::pair<regent::BrokerId, regent::PartitionId>, Table> disks_;
  std::map<std::pair<regent::BrokerId, regent::PartitionId>, regent::TopicId> topic_ids_;
};

} // namespace kv
