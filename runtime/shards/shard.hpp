// What one node knows of one shard, and so what the shard's actor should be doing.
#pragma once

#include "messages/owned.hpp"
#include "runtime/shards/isr.hpp"

#include <optional>

namespace regent::shard {

/// How one topic is run on this node.
struct Hosting {
  /// Null if the node has no factory for it.
  std::shared_ptr<const detail::ShardKind> kind;
  std::shared_ptr<Table> table;
};

/// This node's leadership in one epoch.
struct Tenure {
  std::shared_ptr<Isr> isr;
  /// The nodes that have yet to say that they do not lead.
  BrokerList awaited;
  caf::actor_clock::time_point deadline;
};

/// What an actor is, or is to be, told.
struct Duty {
  enum class Kind : std::uint8_t { None, Lead, Follow, Drop };

  Kind kind = Kind::None;
  Claim claim;

  friend bool operator==(const Duty&, const Duty&) = default;
};

/// A letter that cannot be answered yet.
struct Waiting {
  Letter letter;
  Line reply;
  caf::actor_clock::time_point until;
};

struct Shard {
  TopicPartition id;
  std::shared_ptr<const Hosting> hosting;

  /// The latest that anyone has told of, and its leader. No earlier one is ever acted on again.
  Claim claim;
  BrokerId leader = no_leader;
  /// That of the controller's latest order, which a peer's news may have overtaken.
  Claim ordered;
  /// The controller has given this registration a role.
  bool hosted = false;
  bool has_data = true;
  /// The generation of the data that an actor may have stored, or zero.
  std::int64_t stored = 0;
  bool to_drop = false;
  /// Only while this node is the leader of `claim`.
  std::unique_ptr<Tenure> tenure;

  Owned<caf::actor> actor;
  Duty told;
  /// From a Lead until another notice has been answered.
  bool may_lead = false;
  bool gate_is_open = false;
  /// When the notice that it has yet to answer is overdue.
  std::optional<caf::actor_clock::time_point> telling;
  bool overdue = false;
  bool queued = false;
  /// Its actor has died, and the next waits for the tick.
  bool resting = false;
  bool listed = false;

  std::vector<Waiting> waiting;
  /// Of the leader's last letter. One that was left in a broken connection may come after it.
  std::pair<Claim, std::uint64_t> replicated;

  void end_tenure() {
    if (tenure) {
      tenure->isr->attach({});
      tenure.reset();
    }
  }

  /// Takes note of a later leadership, or does nothing.
  void hear_of(Claim later, BrokerId its_leader) {
    if (later > claim) {
      hosted = hosted && later.generation == claim.generation;
      claim = later;
      leader = its_leader;
      end_tenure();
    }
  }

  void dismiss() {
    hosted = false;
    end_tenure();
  }

  /// Absent during a handover, in which the actor stays as it is.
  [[nodiscard]] std::optional<Duty> duty(bool in_doubt) const {
    if (to_drop) {
      return Duty{Duty::Kind::Drop};
    }
    if (!hosted || (!has_data && (in_doubt || !tenure))) {
      return Duty();
    }
    if (tenure && !tenure->awaited.empty()) {
      return std::nullopt;
    }
    return Duty{tenure ? Duty::Kind::Lead : Duty::Kind::Follow, claim};
  }

  [[nodiscard]] bool is_idle() const { return !hosted && !actor && !to_drop && waiting.empty(); }
};

using ShardPtr = std::shared_ptr<Shard>;

} // namespace regent::shard
