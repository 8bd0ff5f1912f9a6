#include <regent/admin.hpp>

#include "messages/overloaded.hpp"
#include "messages/owned.hpp"
#include "runtime/embed/admin_actor.hpp"
#include "runtime/embed/blocking.hpp"

#include <algorithm>

namespace regent {
namespace {

template <class Partitions>
auto place_of(Partitions& partitions, const TopicPartition& id) {
  return std::ranges::lower_bound(partitions, id, {},
                                  [](const PartitionPtr& held) -> const auto& { return held->id; });
}

/// The error of a request about one item: the request's own, or else the item's.
template <class Response, class Rows>
Error only_error(const Result<Response>& response, Rows Response::* rows) {
  if (!response) {
    return response.error();
  }
  const Rows& items = (*response).*rows;
  if (items.size() != 1) {
    return failure(ErrorCode::UnknownServerError, "the controller gave {} answers about one item",
                   items.size());
  }
  return items.front().error;
}

} // namespace

PartitionPtr find_partition(const ClusterState& state, const TopicPartition& id) {
  const auto place = place_of(state.partitions, id);
  return place != state.partitions.end() && (*place)->id == id ? *place : nullptr;
}

void apply(const ClusterUpdate& update, ClusterState& state) {
  if (update.snapshot) {
    state = *update.snapshot;
  }
  auto& partitions = state.partitions;
  const Overloaded apply_one{
      [&](const PartitionChanged& change) {
        const auto place = place_of(partitions, change.partition->id);
        if (place != partitions.end() && (*place)->id == change.partition->id) {
          *place = change.partition;
        } else {
          partitions.insert(place, change.partition);
        }
      },
      [&](const PartitionRemoved& change) {
        if (find_partition(state, change.partition)) {
          partitions.erase(place_of(partitions, change.partition));
        }
      },
      [&](const MembershipChanged& change) { state.members = change.members; }};
  for (const Change& change : update.changes) {
    std::visit(apply_one, change);
  }
  state.cursor = update.next;
}

Subscription Admin::subscribe(Subscriber subscriber) const {
  struct Running {
    std::shared_ptr<void> cluster;
    Owned<caf::actor> feed;
  };
  return Subscription(std::make_shared<Running>(
      Running{cluster_, Owned(spawn_feed(actor_->home_system(), actor_, std::move(subscriber)))}));
}

template <class Request>
Result<typename Request::Response> Admin::call(Request request) const {
  if constexpr (std::same_as<Request, ModuleCall>) {
    return embed::ask_and_wait(module_caller_, std::move(request));
  } else {
    return embed::ask_and_wait(actor_, std::move(request));
  }
}

template Result<CreateTopics::Response> Admin::call(CreateTopics) const;
template Result<EnsureTopic::Response> Admin::call(EnsureTopic) const;
template Result<CreatePartitions::Response> Admin::call(CreatePartitions) const;
template Result<DeleteTopics::Response> Admin::call(DeleteTopics) const;
template Result<AlterPartitionReassignments::Response>
    Admin::call(AlterPartitionReassignments) const;
template Result<ListPartitionReassignments::Response> Admin::call(ListPartitionReassignments) const;
template Result<ElectLeaders::Response> Admin::call(ElectLeaders) const;
template Result<ControlledShutdown::Response> Admin::call(ControlledShutdown) const;
template Result<ClusterState> Admin::call(DescribeCluster) const;
template Result<Explanation> Admin::call(ExplainTopic) const;
template Result<ClusterUpdate> Admin::call(AwaitUpdate) const;
template Result<ModuleCall::Response> Admin::call(ModuleCall) const;

Error Admin::create_topic(NewTopic topic) const {
  return only_error(call(CreateTopics{{std::move(topic)}}), &CreateTopics::Response::topics);
}

Error Admin::ensure_topic(NewTopic topic, std::int32_t min_brokers) const {
  const auto response = call(EnsureTopic{std::move(topic), min_brokers});
  return response ? Error{} : response.error();
}

Error Admin::grow_topic(std::string topic, std::int32_t partitions) const {
  return only_error(call(CreatePartitions{{{std::move(topic), partitions}}}),
                    &CreatePartitions::Response::topics);
}

Error Admin::delete_topic(std::string topic) const {
  const DeleteTopics::Target target{std::move(topic)};
  return only_error(call(DeleteTopics{{target}}), &DeleteTopics::Response::topics);
}

Error Admin::reassign(TopicPartition partition, BrokerList target) const {
  return only_error(call(AlterPartitionReassignments{{{std::move(partition), std::move(target)}}}),
                    &AlterPartitionReassignments::Response::partitions);
}

Error Admin::elect(TopicPartition partition, ElectLeaders::Kind kind) const {
  const Error error = only_error(call(ElectLeaders{kind, std::vector{std::move(partition)}}),
                                 &ElectLeaders::Response::partitions);
  return error.code == ErrorCode::ElectionNotNeeded ? Error{} : error;
}

Result<std::vector<TopicPartition>> Admin::shut_down(BrokerId broker) const {
  // With the epoch, a request that is repeated after a failover cannot hit the broker's next life.
  const auto state = describe();
  if (!state) {
    return state.error();
  }
  const BrokerInfo* registration = state->members->find(broker);
  if (registration == nullptr) {
    return failure(ErrorCode::BrokerNotAvailable, "broker {} is not registered", broker);
  }
  auto response = call(ControlledShutdown{broker, registration->epoch});
  if (!response) {
    return response.error();
  }
  return std::move(response->remaining);
}

Result<std::vector<TopicPartition>> Admin::led_by(BrokerId broker) const {
  const auto state = describe();
  if (!state) {
    return state.error();
  }
  std::vector<TopicPartition> led;
  for (const PartitionPtr& partition : state->partitions) {
    if (partition->leadership.leader == broker) {
      led.push_back(partition->id);
    }
  }
  return led;
}

Error Admin::forget_broker(BrokerId broker) const {
  const auto response = call(ForgetBroker{broker});
  return response ? Error{} : response.error();
}

Result<ClusterState> Admin::describe() const {
  return call(DescribeCluster{});
}

Result<Explanation> Admin::why(std::string topic, std::optional<PartitionId> partition) const {
  return call(ExplainTopic{std::move(topic), partition});
}

Result<Metrics> Admin::metrics() const {
  return call(DescribeMetrics{});
}

Result<LossForecast> Admin::what_if(WhatIf loss) const {
  return call(std::move(loss));
}

} // namespace regent
