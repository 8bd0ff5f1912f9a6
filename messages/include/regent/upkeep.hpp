// Balancing, draining, and changing a replication factor: making a plan of moves, and having the
// controller run it. Admin has a function for each step; actors send the requests here.
#pragma once

#include <regent/error.hpp>
#include <regent/observe.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace regent {

struct PlanGoal {
  /// Even out replicas and preferred leaders, and keep racks apart. Without this, only the
  /// replicas move that the rest of the goal calls for.
  bool balance = false;
  /// To be emptied. They may be down.
  BrokerList drain{};
  /// By topic.
  std::map<std::string, std::int32_t> replication_factors{};
  /// Without this, a plan is refused if more of a partition's replicas would have to share a rack.
  bool share_racks = false;
};

struct PlannedMove {
  TopicPartition partition;
  /// The replicas on which the plan rests. Where a partition is moving, its target.
  BrokerList from;
  BrokerList to;

  /// The brokers that must copy the partition. None if it only gets another preferred leader.
  [[nodiscard]] BrokerList copies() const;

  static auto fields(auto& self) { return std::tie(self.partition, self.from, self.to); }
  friend bool operator==(const PlannedMove&, const PlannedMove&) = default;
};

/// Stored by number.
enum class PlanPurpose : std::uint8_t { Custom, Balance, Drain, ReplicationFactor, Rebuild };

struct MovePlan {
  std::vector<PlannedMove> moves;
  PlanPurpose purpose = PlanPurpose::Custom;
  /// Those that it empties. From its start they are draining, unless it is a rebuild.
  BrokerList brokers{};
  /// Also for what is put on them later.
  bool share_racks = false;
};

/// Changes nothing, and needs no controller. `closed` brokers get no replica. The error names why
/// the goal cannot be met.
[[nodiscard]] Result<MovePlan> make_plan(const ClusterState& cluster, const PlanGoal& goal,
                                         const BrokerList& closed = {});

/// What is absent is as the controller's settings have it.
struct MoveLimits {
  /// How many partitions a broker copies, or is copied from, at a time.
  std::optional<std::int32_t> per_broker{};
  /// Kafka's replication throttle, in bytes a second for each broker. Zero is none.
  std::optional<std::int64_t> throttle{};

  static auto fields(auto& self) { return std::tie(self.per_broker, self.throttle); }
};

using PlanId = Strong<struct PlanIdTag, std::uint64_t>;

struct PlanProgress {
  /// Stored by number.
  enum class Phase : std::uint8_t {
    Running,
    Paused,
    Cancelling,
    Finished,
    Cancelled,
  };

  PlanId id;
  PlanPurpose purpose = PlanPurpose::Custom;
  BrokerList brokers{};
  /// The controller has made it by itself.
  bool automatic = false;
  MoveLimits limits{};
  Phase phase = Phase::Running;
  std::int64_t moves = 0;
  std::int64_t done = 0;
  std::int64_t under_way = 0;
  /// Cancelled, refused, or overtaken by a deletion or by someone else's move.
  std::int64_t skipped = 0;
  /// In words, if more than time is needed.
  std::string waits_for{};

  [[nodiscard]] bool ended() const { return phase >= Phase::Finished; }

  static auto fields(auto& self) {
    return std::tie(self.id, self.purpose, self.brokers, self.automatic, self.limits, self.phase,
                    self.moves, self.done, self.under_way, self.skipped, self.waits_for);
  }
};

struct UpkeepState {
  struct Draining {
    BrokerId broker;
    std::int64_t replicas = 0;
    /// It has none, and no topic is hidden from the controller.
    bool can_go = false;

    static auto fields(auto& self) { return std::tie(self.broker, self.replicas, self.can_go); }
  };

  /// The one that runs, or else the last.
  std::optional<PlanProgress> plan;
  std::vector<Draining> draining;
  /// Those, and any that another module has closed.
  BrokerList closed;
  /// Why the controller cannot go on with a drain, a rebuild or a balance. Empty if it can.
  std::string obstacle;

  static auto fields(auto& self) {
    return std::tie(self.plan, self.draining, self.closed, self.obstacle);
  }
};

/// Each of the requests below is answered with how things then stand.
struct UpkeepRequest {
  static constexpr auto module = "regent.upkeep";
  static constexpr bool repeatable = true;
  using Response = UpkeepState;
};

struct DescribeUpkeep : UpkeepRequest {};

/// One page of a plan, from submissions(). Nothing moves before the last has been taken. One plan
/// runs at a time: meanwhile another gets ReassignmentInProgress.
struct SubmitPlan : UpkeepRequest {
  PlanId id;
  std::int32_t page = 0;
  std::int32_t pages = 1;
  MovePlan part;
  MoveLimits limits;

  static auto fields(auto& self) {
    return std::tie(self.id, self.page, self.pages, self.part.moves, self.part.purpose,
                    self.part.brokers, self.part.share_racks, self.limits);
  }
};

/// Send each when the one before has been answered. `id` must differ from that of earlier plans.
[[nodiscard]] std::vector<SubmitPlan> submissions(const MovePlan& plan, MoveLimits limits,
                                                  PlanId id);

/// A pause lets the moves under way end. Cancelling takes them back, and undoes the plan's drain.
struct SteerPlan : UpkeepRequest {
  enum class Order : std::uint8_t { Pause, Resume, Cancel };

  PlanId id;
  Order order = Order::Pause;

  static auto fields(auto& self) { return std::tie(self.id, self.order); }
};

/// The broker gets replicas again, and a plan that empties it is cancelled. What has left it stays
/// away until the next balance.
struct UndoDrain : UpkeepRequest {
  BrokerId broker;

  static auto fields(auto& self) { return std::tie(self.broker); }
};

} // namespace regent
