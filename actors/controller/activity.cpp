#include "actors/controller/activity.hpp"

#include <type_traits>

namespace regent {

namespace {

template <class T, class... Others>
constexpr bool is_any_of = (std::is_same_v<T, Others> || ...);

template <class T>
constexpr Activity activity_of_kind() {
  using namespace event;
  if (is_any_of<T, Startup, ControllerChange, Reelect, Expire, ActorFailed>) {
    return Activity::ControllerChange;
  }
  if (is_any_of<T, BrokerChange, BrokerModifications>) {
    return Activity::BrokerChange;
  }
  if (is_any_of<T, TopicChange, PartitionModifications, CreateTopics, CreatePartitions>) {
    return Activity::TopicChange;
  }
  if (is_any_of<T, TopicDeletion, StopReplicaResponseReceived, DeletionAnnounced, DeleteTopics>) {
    return Activity::TopicDeletion;
  }
  if (is_any_of<T, PartitionReassignment, AlterPartitionReassignments>) {
    return Activity::PartitionReassignment;
  }
  if (is_any_of<T, PreferredReplicaElection, ElectLeaders>) {
    return Activity::ManualLeaderBalance;
  }
  if (is_any_of<T, IsrChangeNotification, AlterPartition>) {
    return Activity::IsrChange;
  }
  if (is_any_of<T, AutoLeaderBalance>) {
    return Activity::AutoLeaderBalance;
  }
  if (is_any_of<T, ControlledShutdown>) {
    return Activity::ControlledShutdown;
  }
  if (is_any_of<T, LeaderAndIsrResponseReceived>) {
    return Activity::LeaderAndIsrResponseReceived;
  }
  if (is_any_of<T, LogDirEventNotification>) {
    return Activity::LogDirChange;
  }
  if (is_any_of<T, ConfigChange>) {
    return Activity::TopicUncleanLeaderElectionEnable;
  }
  if (is_any_of<T, ListPartitionReassignments>) {
    return Activity::ListPartitionReassignment;
  }
  return is_any_of<T, Shutdown> ? Activity::ControllerShutdown : Activity::Idle;
}

} // namespace

Activity activity_of(const Event& event, const Term* term) {
  constexpr auto by_kind = []<class T>(const T&) { return activity_of_kind<T>(); };
  if (const auto* request = std::get_if<event::Request>(&event.body)) {
    return std::visit(by_kind, request->request);
  }
  if (term != nullptr && std::holds_alternative<event::Step>(event.body)) {
    return term->context.backlog.empty() ? Activity::TopicDeletion : Activity::TopicChange;
  }
  return std::visit(by_kind, event.body);
}

} // namespace regent
