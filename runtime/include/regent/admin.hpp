// Managing and watching a cluster through whichever controller is active.
#pragma once

#include <regent/broker.hpp>
#include <regent/caf_compat.hpp>
#include <regent/explain.hpp>
#include <regent/insight.hpp>
#include <regent/module_request.hpp>
#include <regent/observe.hpp>
#include <regent/requests.hpp>
#include <regent/upkeep.hpp>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace regent {

/// Creates a topic if it is absent, once enough brokers are live. Every node of an application can
/// ask for the same at its start. A topic of that name is left as it is, whatever its shape.
struct EnsureTopic {
  struct Response {
    /// False if it was there, or if a failover hid whose request made it.
    bool created = false;
  };

  NewTopic topic;
  /// Replicas are spread over the brokers that are live, so wait for all that you expect. It waits
  /// for as many as the topic's replication factor in any case.
  std::int32_t min_brokers = 1;
  std::chrono::milliseconds timeout = default_request_timeout;
};

/// What has happened since the update before.
struct ClusterUpdate {
  /// Replaces all that was known. It comes first, from each new controller, and to a reader that
  /// has fallen behind the controller's history.
  std::optional<ClusterState> snapshot;
  /// In the order in which they were stored. Empty beside a snapshot.
  std::vector<Change> changes;
  /// Where to go on from.
  Cursor next;
  /// Set, with no news, when a subscription has lost the controller. The next update ends that.
  Error outage;
};

/// Brings the partitions, members and cursor of `state` up to date. The rest stays as the last
/// snapshot had it.
void apply(const ClusterUpdate& update, ClusterState& state);

/// The partition, or null.
[[nodiscard]] PartitionPtr find_partition(const ClusterState& state, const TopicPartition& id);

/// One step of a subscription, for a reader that would rather pull. It is answered as soon as there
/// is news, and else with an empty update after `max_wait`.
struct AwaitUpdate {
  using Response = ClusterUpdate;

  /// The last update's `next`. The default asks for a snapshot.
  Cursor after;
  std::chrono::milliseconds max_wait{5'000};
};

} // namespace regent

#define REGENT_ADMIN_REQUEST(Request)                                                              \
  REGENT_MESSAGE(regent::Request)                                                                  \
  REGENT_MESSAGE(regent::Result<regent::Request::Response>)

REGENT_ADMIN_REQUEST(CreateTopics)
REGENT_ADMIN_REQUEST(EnsureTopic)
REGENT_ADMIN_REQUEST(CreatePartitions)
REGENT_ADMIN_REQUEST(DeleteTopics)
REGENT_ADMIN_REQUEST(AlterPartitionReassignments)
REGENT_ADMIN_REQUEST(ListPartitionReassignments)
REGENT_ADMIN_REQUEST(ElectLeaders)
REGENT_ADMIN_REQUEST(DescribeCluster)
REGENT_ADMIN_REQUEST(ExplainTopic)
REGENT_ADMIN_REQUEST(AwaitUpdate)
REGENT_ADMIN_REQUEST(ModuleCall)
// Its answer is that of PrepareShutdown.
REGENT_MESSAGE(regent::ControlledShutdown)
REGENT_MESSAGE(regent::ClusterUpdate)

#undef REGENT_ADMIN_REQUEST

namespace regent {

template <class... Requests>
using ActorAnswering = compat::Actor<Result<typename Requests::Response>(Requests)...>;

/// The admin interface for actors. It waits for a controller and follows a failover. It always
/// answers: with RequestTimedOut if no controller does in time.
///
/// CreateTopics, CreatePartitions, DeleteTopics and the cancelling of a move are never sent twice.
/// If the controller is lost while it has one of them, the answer is NetworkException: describe the
/// cluster to learn whether it took effect.
///
/// Requests that are under way together may take effect in any order. Where one must follow
/// another, wait for the first one's answer.
using AdminActor =
    ActorAnswering<CreateTopics, EnsureTopic, CreatePartitions, DeleteTopics,
                   AlterPartitionReassignments, ListPartitionReassignments, ElectLeaders,
                   ControlledShutdown, DescribeCluster, ExplainTopic, AwaitUpdate>;

/// The same for modules' requests: send it ModuleCall::of(request).
using ModuleCaller = ActorAnswering<ModuleCall>;

/// An actor that is told of changes, with your own signatures added. It gets the next update when
/// it has handled the last, so a slow one holds up nobody and has at most one in its mailbox.
template <class... Signatures>
using SubscriberWith = compat::Actor<void(ClusterUpdate), Signatures...>;

using Subscriber = SubscriberWith<>;

/// Updates go on until this object goes, or the subscriber exits.
class Subscription {
public:
  Subscription() = default;

private:
  friend class Admin;
  explicit Subscription(std::shared_ptr<void> feed) : feed_(std::move(feed)) {}

  std::shared_ptr<void> feed_;
};

/// The admin interface for plain threads, from EmbeddedCluster::admin(). Any thread may use it. All
/// but actor() and subscribe() block, and are not for use inside an event-based actor.
class Admin {
public:
  /// It ends with the last handle to its EmbeddedCluster, this one included.
  [[nodiscard]] const AdminActor& actor() const { return actor_; }

  [[nodiscard]] const ModuleCaller& module_caller() const { return module_caller_; }

  /// Sends a snapshot, and then each change.
  [[nodiscard]] Subscription subscribe(Subscriber subscriber) const;

  /// Any request that AdminActor takes. The response has a row for each item, with its own error.
  template <class Request>
  [[nodiscard]] Result<typename Request::Response> call(Request request) const;

  /// A request of a module's. A controller that lacks the module answers UnsupportedVersion.
  template <ModuleRequest Request>
  [[nodiscard]] Result<typename Request::Response> call(Request request) const {
    const Request asked = std::move(request);
    const auto answer = call(ModuleCall::of(asked));
    return answer ? answer->template to<Request>() : answer.error();
  }

  // One item at a time, with the default timeout. An Error that converts to false is success.

  [[nodiscard]] Error create_topic(NewTopic topic) const;
  /// See EnsureTopic.
  [[nodiscard]] Error ensure_topic(NewTopic topic, std::int32_t min_brokers = 1) const;
  /// To `partitions` in all.
  [[nodiscard]] Error grow_topic(std::string topic, std::int32_t partitions) const;
  [[nodiscard]] Error delete_topic(std::string topic) const;
  /// Begins a move. It ends when the leader has had every target added to the ISR.
  [[nodiscard]] Error reassign(TopicPartition partition, BrokerList target) const;
  /// Succeeds too where the partition already has the leader that it would get.
  [[nodiscard]] Error elect(TopicPartition partition,
                            ElectLeaders::Kind kind = ElectLeaders::Kind::Preferred) const;
  /// Moves leadership off a broker, which can then be stopped. Gives the replicated partitions that
  /// it still leads for want of another in-sync replica.
  [[nodiscard]] Result<std::vector<TopicPartition>> shut_down(BrokerId broker) const;
  /// After a shutdown has been prepared, these are all that go offline when the broker stops: also
  /// the partitions that have no other replica.
  [[nodiscard]] Result<std::vector<TopicPartition>> led_by(BrokerId broker) const;
  /// See ForgetBroker.
  [[nodiscard]] Error forget_broker(BrokerId broker) const;
  [[nodiscard]] Result<ClusterState> describe() const;
  /// The recent changes of leader and ISR with their causes, and what is being waited for.
  [[nodiscard]] Result<Explanation> why(std::string topic,
                                        std::optional<PartitionId> partition = {}) const;
  /// The active controller's.
  [[nodiscard]] Result<Metrics> metrics() const;
  [[nodiscard]] Result<LossForecast> what_if(WhatIf loss) const;

  // Plans of moves: see <regent/upkeep.hpp>.

  /// Made on this thread. It changes nothing.
  [[nodiscard]] Result<MovePlan> plan(const PlanGoal& goal) const;
  /// Returns once the plan is stored. From then on any controller goes on with it.
  [[nodiscard]] Result<PlanId> execute(const MovePlan& plan, MoveLimits limits = {}) const;
  /// Both of the above, for the two usual goals.
  [[nodiscard]] Result<PlanId> balance(MoveLimits limits = {}) const;
  [[nodiscard]] Result<PlanId> drain(BrokerId broker, MoveLimits limits = {}) const;
  [[nodiscard]] Error undo_drain(BrokerId broker) const;
  [[nodiscard]] Error pause(PlanId plan) const;
  [[nodiscard]] Error resume(PlanId plan) const;
  [[nodiscard]] Error cancel(PlanId plan) const;
  [[nodiscard]] Result<UpkeepState> upkeep() const;
  /// Until the plan has ended, in whatever way. On RequestTimedOut it goes on.
  [[nodiscard]] Error await_plan(PlanId plan, std::chrono::milliseconds timeout) const;
  /// Until a draining broker has no replica, and so can go.
  [[nodiscard]] Error await_drained(BrokerId broker, std::chrono::milliseconds timeout) const;

private:
  friend class EmbeddedCluster;
  Admin(AdminActor actor, ModuleCaller module_caller, std::shared_ptr<void> cluster)
      : actor_(std::move(actor)), module_caller_(std::move(module_caller)),
        cluster_(std::move(cluster)) {}

  AdminActor actor_;
  ModuleCaller module_caller_;
  std::shared_ptr<void> cluster_;
};

} // namespace regent
