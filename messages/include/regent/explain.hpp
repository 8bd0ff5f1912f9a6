// Asking the controller why a topic is as it is, and what it is waiting for.
#pragma once

#include <regent/cluster.hpp>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace regent {

/// The texts are for people. Their wording may change from one release to the next.
struct Explanation {
  using Time = std::chrono::sys_time<std::chrono::milliseconds>;

  /// One change of a partition's leader or ISR.
  struct PastChange {
    Time at;
    /// As the change left it.
    PartitionPtr partition;
    /// `no_leader` and an empty ISR where this controller knew no earlier state.
    BrokerId leader_before = no_leader;
    BrokerList isr_before;
    /// As in "broker 3 left; 1 was the first live member of the ISR".
    std::string cause;
  };

  /// Something that cannot go on for now.
  struct Wait {
    enum class Kind : std::uint8_t { Offline, Moving, Deleting, SetAside };

    Kind kind = Kind::Offline;
    /// Absent where it is the whole topic.
    std::optional<PartitionId> partition;
    std::string waits_for;
    /// What would free it.
    std::string remedy;
  };

  /// A partition that has a leader, and fewer replicas in sync than it should.
  struct Shortfall {
    PartitionId partition;
    std::string waits_for;
    std::string remedy;
  };

  /// Of the controller that answered. It knows only the changes of its own term.
  ControllerEpoch epoch;
  /// The start of that term, or the time of the last change that the history has had to drop.
  Time history_begins;
  bool history_has_dropped = false;

  std::vector<PartitionPtr> partitions;
  /// Oldest first.
  std::vector<PastChange> changes;
  std::vector<Wait> waits;

  /// Those of `partitions` that are under-replicated. They are served, so `waits` lacks them.
  [[nodiscard]] std::vector<Shortfall> under_replicated() const;
};

struct ExplainTopic {
  using Response = Explanation;

  std::string topic;
  /// Absent means all.
  std::optional<PartitionId> partition;
};

} // namespace regent
