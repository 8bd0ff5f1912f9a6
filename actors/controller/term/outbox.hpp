#pragma once

#include "actors/controller/context.hpp"
#include "messages/dispatch.hpp"

#include <deque>
#include <set>
#include <vector>

namespace regent {

/// Gathers what one event has committed, so that each broker hears of it in one wave, and of each
/// partition once.
class Outbox {
public:
  /// `changed` says that all brokers are to hear of the state, beside those with orders.
  void note(PartitionKey key, Orders orders, bool changed);
  void note_deleted(PartitionPtr partition);
  /// The broker is to delete a replica of a topic that has gone.
  void note_orphan(BrokerId broker, const TopicPartition& partition);
  /// `addresses` says that a leader may be somewhere that its followers do not know yet.
  void note_members(bool addresses);
  /// The broker is to get all the metadata, ahead of anything else.
  void introduce(BrokerId broker);

  /// Empties the outbox into requests, with the states that the context has now.
  [[nodiscard]] Dispatch flush(const ControllerContext& context);

private:
  struct Note {
    PartitionKey key;
    Orders orders;
    bool changed = false;
  };

  void merge_notes();

  /// It shrinks as the requests grow.
  std::deque<Note> notes_;
  std::vector<PartitionPtr> deleted_;
  std::vector<std::pair<BrokerId, PartitionPtr>> orphans_;
  std::set<BrokerId> newcomers_;
  bool members_changed_ = false;
  bool addresses_changed_ = false;
};

} // namespace regent
