// The shards that one node has heard of, and the generations of their topics.
//
// A topic's id tells it from another of its name, and not which is the later. Its znode does.
#pragma once

#include "runtime/shards/node.hpp"
#include "runtime/shards/shard.hpp"

#include <map>
#include <set>

namespace regent::shard {

class Register {
public:
  explicit Register(const NodeSetup& setup) : kinds_(setup.shards), directory_(setup.directory) {}
  Register(const Register&) = delete;
  Register& operator=(const Register&) = delete;
  /// Ends the actors, whoever else may hold their shards.
  ~Register();

  [[nodiscard]] ShardPtr find(const TopicPartition& id) const;
  [[nodiscard]] const ShardPtr& obtain(const TopicPartition& id);
  [[nodiscard]] std::vector<ShardPtr> all() const;
  void note_generation(const std::string& topic, std::int64_t generation);

  /// Absent unless the store has shown a topic with that id.
  [[nodiscard]] std::optional<Claim> claim_of(const PartitionState& state) const;
  /// Its znode has been read, and does not tell.
  [[nodiscard]] bool is_unreadable(const std::string& topic) const;

  /// The topic may have gone. The next look finds out.
  void doubt(const std::string& topic);
  void doubt_all();

  struct Look {
    store::ReadBatch batch;
    /// For each read: the topic, and the latest generation that had been heard of before it.
    std::vector<std::pair<std::string, std::int64_t>> asked;
  };
  /// The reads to be made before `request` is acted on. Mostly there are none.
  [[nodiscard]] Look look_for(const ControlRequest& request);
  /// Dismisses the shards whose topic has gone, and returns them.
  std::vector<ShardPtr> conclude(const Look& look, const std::vector<store::Node>& nodes);

private:
  struct Topic {
    std::shared_ptr<const Hosting> hosting;
    std::map<PartitionId, ShardPtr> shards;
    /// As last read.
    TopicId id;
    std::int64_t generation = 0;
    bool unreadable = false;
    std::int64_t latest = 0;
  };

  Topic& topic_named(const std::string& name);

  std::vector<Shards> kinds_;
  std::shared_ptr<Directory> directory_;
  std::map<std::string, Topic> topics_;
  std::set<std::string> doubted_;
  bool must_look_ = false;
};

} // namespace regent::shard
