#include "tests/embed/recording_broker.hpp"

#include "messages/broker_list.hpp"

namespace regent::test {
namespace {

/// Proposes each live replica that the ISR of a partition it leads lacks.
void grow_isrs(BrokerActor::pointer self, const Record& record) {
  ProposeIsr request;
  for (const auto& [id, told] : record.replicas) {
    const auto known = record.metadata.find(id);
    const bool newer = known != record.metadata.end() &&
                       known->second.leadership.partition_epoch > told.leadership.partition_epoch;
    const Leadership& state = newer ? known->second.leadership : told.leadership;
    const BrokerList live = only(told.assignment.replicas, [&](BrokerId replica) {
      return record.members.find(replica) != nullptr;
    });
    if (state.leader == record.context.id && !is_subset(live, state.isr)) {
      request.proposals.push_back(
          {id, told.topic_id, state.leader_epoch, state.partition_epoch, live});
    }
  }
  if (!request.proposals.empty()) {
    compat::ask(
        self, record.context.host, std::move(request), [](const Result<ProposeIsr::Response>&) {},
        [](const caf::error&) {});
  }
}

void note(Record& record, const LeaderAndIsr& request) {
  for (const auto& entry : request.partitions) {
    record.replicas[entry.partition->id] = *entry.partition;
  }
}

void note(Record& record, const UpdateMetadata& request) {
  record.members = *request.members;
  for (const PartitionPtr& partition : request.partitions->changed) {
    record.metadata[partition->id] = *partition;
  }
  for (const PartitionPtr& partition : request.partitions->deleted) {
    record.metadata.erase(partition->id);
  }
}

void note(Record& record, const StopReplica& request) {
  for (const auto& entry : request.partitions) {
    record.replicas.erase(entry.partition->id);
  }
}

BrokerActor::behavior_type recording(BrokerActor::pointer self,
                                     const std::shared_ptr<Recorder::Shared>& shared) {
  const auto take = [self, shared](const auto& request) {
    const std::scoped_lock lock(shared->mutex);
    shared->record.requests.emplace_back(request);
    note(shared->record, request);
    grow_isrs(self, shared->record);
    return ControlResponse{};
  };
  return {[take](const LeaderAndIsr& request) { return take(request); },
          [take](const UpdateMetadata& request) { return take(request); },
          [take](const StopReplica& request) { return take(request); },
          [shared](const RegistrationChange& change) {
            const std::scoped_lock lock(shared->mutex);
            shared->record.registrations.push_back(change);
          }};
}

} // namespace

int Record::leaderships() const {
  return static_cast<int>(std::ranges::count_if(
      replicas, [&](const auto& entry) { return entry.second.leadership.leader == context.id; }));
}

BrokerFactory Recorder::factory() const {
  return [shared = shared_](caf::actor_system& system, const BrokerContext& context) {
    const BrokerActor actor = system.spawn(recording, shared);
    const std::scoped_lock lock(shared->mutex);
    shared->record = {context};
    shared->actor = actor.address();
    return actor;
  };
}

Record Recorder::record() const {
  const std::scoped_lock lock(shared_->mutex);
  return shared_->record;
}

void Recorder::end_actor() const {
  const std::scoped_lock lock(shared_->mutex);
  caf::anon_send_exit(shared_->actor, caf::exit_reason::user_shutdown);
}

} // namespace regent::test
