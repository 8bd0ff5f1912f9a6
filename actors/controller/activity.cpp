#include "actors/controller/activity.hpp"

#include <type_traits>

namespace regent {

namespace {

template <class T, class... Others>
constexpr bool is_any_of = (std::is_same_v<T, Others> || ...);

template <class T>
constexpr ControllerState activity_of_kind() {
  using namespace event;
  if (is_any_of<T, Startup, ControllerChange, Reelect, Expire, ActorFailed>) {
    return ControllerState::ControllerChange;
  }
  if (is_any_of<T, BrokerChange, BrokerModifications>) {
    return ControllerState::BrokerChange;
  }
  if (is_any_of<T, TopicChange, PartitionModifications, CreateTopics, CreatePartitions>) {
    return ControllerState::TopicChange;
  }
  if (is_any_of<T, TopicDeletion, StopReplicaResponseReceived, DeletionAnnounced, DeleteTopics>) {
    return ControllerState::TopicDeletion;
  }
  if (is_any_of<T, PartitionReassignment, AlterPartitionReassignments>) {
    return ControllerState::PartitionReassignment;
  }
  if (is_any_of<T, PreferredReplicaElection, ElectLeaders>) {
    return ControllerState::ManualLeaderBalance;
  }
  if (is_any_of<T, IsrChangeNotification, AlterPartition>) {
    return ControllerState::IsrChange;
  }
  if (is_any_of<T, AutoLeaderBalance>) {
    return ControllerState::AutoLeaderBalance;
  }
  if (is_any_of<T, ControlledShutdown>) {
    return ControllerState::ControlledShutdown;
  }
  if (is_any_of<T, LeaderAndIsrResponseReceived>) {
    return ControllerState::LeaderAndIsrResponseReceived;
  }
  if (is_any_of<T, LogDirEventNotification>) {
    return ControllerState::LogDirChange;
  }
  if (is_any_of<T, ConfigChange>) {
    return ControllerState::TopicUncleanLeaderElectionEnable;
  }
  if (is_any_of<T, ListPartitionReassignments>) {
    return ControllerState::ListPartitionReassignment;
  }
  return is_any_of<T, Shutdown> ? ControllerState::ControllerShutdown : ControllerState::Idle;
}

} // namespace

ControllerState activity_of(const Event& event, const Term* term) {
  constexpr auto by_kind = []<class T>(const T&) { return activity_of_kind<T>(); };
  if (const auto* request = std::get_if<event::Request>(&event.body)) {
    return std::visit(by_kind, request->request);
  }
  if (term != nullptr && std::holds_alternative<event::Step>(event.body)) {
    return term->context.backlog.empty() ? ControllerState::TopicDeletion
                                         : ControllerState::TopicChange;
  }
  return std::visit(by_kind, event.body);
}

} // namespace regent
