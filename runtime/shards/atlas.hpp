// A subscriber's knowledge of every shard's leader, copied into the tables that routers read.
#pragma once

#include "runtime/shards/directory.hpp"

#include <regent/admin.hpp>

#include <set>

namespace regent::shard {

class Atlas {
public:
  void watch(const std::string& topic, const std::shared_ptr<Table>& table);
  /// Returns the members, if it names them.
  MembershipPtr apply(const ClusterUpdate& update);
  /// More of the same change is to be fetched. A topic's size is not published meanwhile: with too
  /// few shards its keys would go astray.
  [[nodiscard]] bool is_partial() const { return partial_; }

private:
  void note(const PartitionState& state);
  [[nodiscard]] std::shared_ptr<Table> table_of(const std::string& topic);
  void publish(const std::string& topic);

  std::map<std::string, std::vector<BrokerId>> leaders_;
  std::map<std::string, std::weak_ptr<Table>> tables_;
  std::set<std::string> resized_;
  bool partial_ = false;
};

} // namespace regent::shard
