// One replica on a model broker: its log, and what a leader or a follower does with it.
#pragma once

#include "testkit/model_log.hpp"

#include <regent/requests.hpp>
#include <regent/testkit/broker_view.hpp>

#include <map>
#include <optional>

namespace regent::testkit {

/// Kafka's replica.lag.time.max.ms.
inline constexpr Duration max_replica_lag{30'000};

class ModelReplica {
public:
  using Role = BrokerView::Replica::Role;

  /// A record that its producer has been told is safe.
  struct Acknowledged {
    std::size_t offset = 0;
    Record record;
  };

  [[nodiscard]] Role role() const { return role_; }
  [[nodiscard]] const Leadership& leadership() const { return leadership_; }
  [[nodiscard]] const ModelLog& log() const { return log_; }

  void set_topic_id(const TopicId& id) { log_.topic_id = id; }
  void lead(const PartitionState& state, Duration now);
  void follow(const PartitionState& state);
  /// Neither leads nor follows, but remembers the leader epoch.
  void stop();
  void fail();
  /// Forgets all but the log.
  void restart();

  /// On a leader.
  void append(std::int64_t value);
  /// One fetch by `self`. False if nothing came of it, as when the two differ on the leader epoch.
  bool fetch_from(ModelReplica& leader, BrokerId self, Duration now);
  /// Those that the high watermark has passed since the last call.
  [[nodiscard]] std::vector<Acknowledged> take_acknowledged();

  /// On a leader: proposes to drop the followers that have not caught up for too long.
  void drop_laggards(Duration now);
  /// The proposal that waits to be sent, without its partition.
  [[nodiscard]] std::optional<AlterPartition::Proposal> take_proposal();
  /// The outcome of `proposal`. After an error that settles nothing it waits to be sent again.
  void conclude(const AlterPartition::Proposal& proposal, const AlterPartition::Outcome& outcome);

private:
  struct Progress {
    std::size_t end = 0;
    Duration caught_up{0};
  };
  struct Change {
    BrokerList isr;
    bool sent = false;
  };

  void become(Role role);
  bool note_fetch(BrokerId follower, std::size_t offset, Duration now);
  void raise_high_watermark();

  ModelLog log_;
  Role role_ = Role::Idle;
  Leadership leadership_;

  // A leader's.
  std::map<BrokerId, Progress> followers_;
  std::size_t epoch_start_ = 0;
  /// The first offset whose producer still waits.
  std::size_t unacknowledged_ = 0;
  std::optional<Change> change_;
};

} // namespace regent::testkit
