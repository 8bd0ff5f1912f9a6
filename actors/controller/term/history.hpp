#pragma once

#include "messages/decision.hpp"

#include <regent/explain.hpp>
#include <regent/observe.hpp>

#include <absl/container/inlined_vector.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace regent {

/// What set some changes off, as in "broker 3 left". They share one copy.
struct Cause {
  Explanation::Time at;
  std::string text;
  /// The module whose policy was choosing leaders, if any.
  std::string policy;
  /// A module has given the text.
  bool proposed = false;
};
using CausePtr = std::shared_ptr<const Cause>;

/// How a partition came by a leader or an ISR. It is put into words only if someone asks.
struct Provenance {
  PartitionKey key;
  /// Null for a change to neither.
  CausePtr cause;
  BrokerId leader_before = no_leader;
  absl::InlinedVector<BrokerId, 4> isr_before;
  /// OfflineOrUnclean only if it was unclean.
  Election election = Election::None;
  bool ended_move = false;
  bool chosen_by_policy = false;
  /// Of the move that it ends, if a module began that in this term.
  CausePtr move_cause;

  [[nodiscard]] static Provenance of(PartitionKey key, const Leadership& before,
                                     const Leadership& after, const CausePtr& cause);
};

/// The latest changes of a term, numbered from zero.
class History {
public:
  static constexpr std::size_t capacity = 65'536;

  explicit History(Explanation::Time term_began) : begins_(term_began) {}

  void record(Change change, Provenance provenance = {});

  /// A move has begun for `cause`, or has ended if that is null. Gives the cause of the one before.
  CausePtr note_move(PartitionKey key, const CausePtr& cause);

  /// The position of the next change.
  [[nodiscard]] std::int64_t end() const { return end_; }
  [[nodiscard]] bool reaches(std::int64_t position) const {
    return position >= end_ - std::ssize(entries_) && position <= end_;
  }
  /// At most `limit` changes from a position that the history reaches.
  [[nodiscard]] std::vector<Change> since(std::int64_t position, std::int64_t limit) const;

  [[nodiscard]] Explanation::Time begins() const { return begins_; }
  [[nodiscard]] bool has_dropped() const { return has_dropped_; }
  /// The latest changes of leader or ISR of a topic, or of one of its partitions.
  [[nodiscard]] std::vector<Explanation::PastChange>
  recall(TopicKey topic, std::optional<PartitionId> partition, std::size_t limit = capacity) const;

private:
  struct Entry {
    Change change;
    Provenance provenance;
  };

  std::deque<Entry> entries_;
  std::map<PartitionKey, CausePtr> move_causes_;
  std::int64_t end_ = 0;
  Explanation::Time begins_;
  bool has_dropped_ = false;
};

} // namespace regent
