// A sharded, replicated key-value store. Regent says who leads each shard; its actors copy the
// data.
#pragma once

#include <regent/shards.hpp>

#include <map>
#include <mutex>
#include <string>

namespace kv {

using Table = std::map<std::string, std::string>;

/// Answers with the key's value, after setting it unless `value` is empty.
struct Access {
  using Response = std::string;
  static constexpr bool repeatable = true;

  std::string key;
  std::string value{};
  friend auto inspect(auto& f, Access& x) { return regent::compat::fields(f, x.key, x.value); }
};

/// A leader's whole shard, for a follower. A larger store would send a log instead.
struct Copy {
  using Response = bool;

  Table table;
  friend auto inspect(auto& f, Copy& x) { return regent::compat::fields(f, x.table); }
};

/// Stands for the nodes' disks, which outlast actors and restarts.
class Disks {
public:
  virtual ~Disks() = default;
  [[nodiscard]] virtual Table load(const regent::ShardContext& place);
  virtual void save(const regent::ShardContext& place, const Table& table);

private:
  std::mutex mutex_;
  std::map<std::pair<regent::BrokerId, regent::TopicPartition>, Table> tables_;
};

/// For the topic "kv". The disks must outlive the nodes.
[[nodiscard]] regent::Shards store(Disks& disks);

} // namespace kv

REGENT_ROUTED_MESSAGE(kv::Access)
REGENT_ROUTED_MESSAGE(kv::Copy)
