// Between Regent's values and its own requests.
#include "messages/format.hpp"
#include "messages/overloaded.hpp"
#include "messages/wire/call_mappings.hpp"
#include "messages/wire/hosted_control.hpp"
#include "messages/wire/limits.hpp"
#include "messages/wire/rows.hpp"
#include "messages/wire/vetting.hpp"

#include <algorithm>

namespace regent::wire {
namespace {

WholePartition pack_partition(const PartitionPtr& partition) {
  return {*partition};
}

PartitionPtr unpack_partition(const PartitionState& row) {
  return std::make_shared<const PartitionState>(row);
}

WholeMembership::Broker pack_broker(const BrokerInfo& broker) {
  const auto pack = [](const Endpoint& endpoint) { return WholeMembership::Listener{endpoint}; };
  return {broker.id, broker.epoch, convert_all(broker.endpoints, pack), broker.rack,
          broker.address};
}

BrokerInfo unpack_broker(const WholeMembership::Broker& row) {
  return {row.id, row.epoch, {row.endpoints.begin(), row.endpoints.end()}, row.rack, row.address};
}

WholeMembership pack_members(const MembershipPtr& members) {
  WholeMembership row{convert_all(members->brokers, pack_broker)};
  if (members->controller) {
    row.controller.push_back(pack_broker(*members->controller));
  }
  return row;
}

MembershipPtr unpack_members(const WholeMembership& row) {
  Membership members{convert_all(row.brokers, unpack_broker)};
  std::ranges::sort(members.brokers, {}, &BrokerInfo::id);
  if (!row.controller.empty()) {
    members.controller = unpack_broker(row.controller.front());
  }
  return std::make_shared<const Membership>(std::move(members));
}

WholeCluster pack_cluster(const ClusterState& state) {
  const auto pack_aside = [](const SetAside& aside) {
    return WholeCluster::Aside{
        {aside.path.substr(0, max_string_bytes), aside.cause.substr(0, max_string_bytes)}};
  };
  return {.controller_id = state.controller_id,
          .cursor = state.cursor,
          .members = pack_members(state.members),
          .shutting_down = state.shutting_down,
          .partitions = convert_all(state.partitions, pack_partition),
          .deleting = state.deleting,
          .set_aside = convert_all(state.set_aside, pack_aside),
          .statistics = state.statistics};
}

ClusterState unpack_cluster(const WholeCluster& row) {
  return {.controller_id = row.controller_id,
          .cursor = row.cursor,
          .members = unpack_members(row.members),
          .shutting_down = row.shutting_down,
          .partitions = convert_all(row.partitions, unpack_partition),
          .deleting = row.deleting,
          .set_aside = {row.set_aside.begin(), row.set_aside.end()},
          .statistics = row.statistics};
}

ChangesResponse::Row pack_change(const Change& change) {
  using Row = ChangesResponse::Row;
  return std::visit(
      Overloaded{[](const PartitionChanged& each) { return Row{{pack_partition(each.partition)}}; },
                 [](const PartitionRemoved& each) {
                   return Row{{WholePartition{{.id = each.partition}}}, true};
                 },
                 [](const MembershipChanged& each) {
                   return Row{.members = {pack_members(each.members)}};
                 }},
      change);
}

Result<Change> unpack_change(const ChangesResponse::Row& row) {
  if (row.partition.size() + row.members.size() != 1) {
    return Error{ErrorCode::InvalidRequest, "a change must be of one partition or one membership"};
  }
  if (!row.members.empty()) {
    return Change{MembershipChanged{unpack_members(row.members.front())}};
  }
  return row.removed ? Change{PartitionRemoved{row.partition.front().id}}
                     : Change{PartitionChanged{unpack_partition(row.partition.front())}};
}

AtMostOne<PartitionId> pack_number(std::optional<PartitionId> number) {
  return number ? AtMostOne<PartitionId>{*number} : AtMostOne<PartitionId>();
}

std::optional<PartitionId> unpack_number(const AtMostOne<PartitionId>& row) {
  return row.empty() ? std::nullopt : std::optional(row.front());
}

Explanation::Time unpack_time(std::int64_t milliseconds) {
  return Explanation::Time(std::chrono::milliseconds(milliseconds));
}

HostedControlRequest pack_request(const LeaderAndIsr& request) {
  const auto pack = [](const LeaderAndIsr::Entry& entry) {
    return HostedControlRequest::Entry{pack_partition(entry.partition),
                                       static_cast<std::uint8_t>(entry.is_new)};
  };
  return {ApiKey::LeaderAndIsr, request.header, convert_all(request.partitions, pack),
          pack_members(request.members)};
}

HostedControlRequest pack_request(const UpdateMetadata& request) {
  HostedControlRequest message{
      ApiKey::UpdateMetadata, request.header, {}, pack_members(request.members)};
  for (const PartitionPtr& partition : request.partitions->changed) {
    message.entries.push_back({pack_partition(partition), 0});
  }
  for (const PartitionPtr& partition : request.partitions->deleted) {
    message.entries.push_back({pack_partition(partition), 1});
  }
  return message;
}

HostedControlRequest pack_request(const StopReplica& request) {
  const auto pack = [](const StopReplica::Entry& entry) {
    return HostedControlRequest::Entry{pack_partition(entry.partition),
                                       static_cast<std::uint8_t>(entry.mode)};
  };
  return {ApiKey::StopReplica, request.header, convert_all(request.partitions, pack)};
}

UpdateMetadata unpack_metadata(const HostedControlRequest& message) {
  auto partitions = std::make_shared<UpdateMetadata::Partitions>();
  for (const auto& entry : message.entries) {
    (entry.flag != 0 ? partitions->deleted : partitions->changed)
        .push_back(unpack_partition(entry.partition));
  }
  return {message.header, std::move(partitions), unpack_members(message.members)};
}

} // namespace

HostedControlRequest to_hosted(const ControlRequest& request) {
  return std::visit([](const auto& each) { return pack_request(each); }, request);
}

Result<ControlRequest> from_hosted(const HostedControlRequest& message) {
  using Entry = HostedControlRequest::Entry;
  if (Error error = vet(message)) {
    return error;
  }
  const int highest_flag =
      message.kind == ApiKey::StopReplica ? static_cast<int>(StopReplica::Mode::DeleteTopic) : 1;
  for (const Entry& entry : message.entries) {
    if (entry.flag > highest_flag) {
      return failure(ErrorCode::InvalidRequest, "{} has the unknown flag {}", entry.partition.id,
                     entry.flag);
    }
  }
  const auto to_role = [](const Entry& entry) {
    return LeaderAndIsr::Entry{unpack_partition(entry.partition), entry.flag != 0};
  };
  const auto to_stop = [](const Entry& entry) {
    return StopReplica::Entry{unpack_partition(entry.partition),
                              static_cast<StopReplica::Mode>(entry.flag)};
  };
  switch (message.kind) {
  case ApiKey::LeaderAndIsr:
    return ControlRequest{LeaderAndIsr{message.header, convert_all(message.entries, to_role),
                                       unpack_members(message.members)}};
  case ApiKey::UpdateMetadata: return ControlRequest{unpack_metadata(message)};
  case ApiKey::StopReplica:
    return ControlRequest{StopReplica{message.header, convert_all(message.entries, to_stop)}};
  default:
    return failure(ErrorCode::InvalidRequest, "key {} is not that of a control request",
                   static_cast<int>(message.kind));
  }
}

HostedControlResponse to_hosted(const ControlResponse& response) {
  return {response.error, convert_all(response.failures, [](const ControlResponse::Failure& row) {
            return HostedControlResponse::Failure{row};
          })};
}

ControlResponse from_hosted(const HostedControlResponse& message) {
  return {message.error, {message.failures.begin(), message.failures.end()}};
}

auto DescribeClusterMapping::to_request(const Asked& /*asked*/, Version /*version*/)
    -> Result<Request> {
  return Request{};
}

auto DescribeClusterMapping::from_request(const Request& /*message*/, Version /*version*/)
    -> Result<Asked> {
  return Asked{};
}

auto DescribeClusterMapping::to_response(const Asked& /*asked*/, const Answer& answer,
                                         Version /*version*/) -> Result<Response> {
  if (!answer) {
    return Response{answer.error().code, message_of(answer.error())};
  }
  return Response{.state = pack_cluster(*answer)};
}

auto DescribeClusterMapping::from_response(const Asked& /*asked*/, const Response& message,
                                           Version /*version*/) -> Answer {
  if (message.error != ErrorCode::None) {
    return error_of(message.error, message.message);
  }
  return unpack_cluster(message.state);
}

auto FetchChangesMapping::to_request(const Asked& asked, Version /*version*/) -> Result<Request> {
  return Request{asked.after, timeout_of(asked.max_wait)};
}

auto FetchChangesMapping::from_request(const Request& message, Version /*version*/)
    -> Result<Asked> {
  return Asked{message.after, std::chrono::milliseconds{message.max_wait_ms}};
}

auto FetchChangesMapping::to_response(const Asked& /*asked*/, const Answer& answer,
                                      Version /*version*/) -> Result<Response> {
  if (!answer) {
    return Response{answer.error().code, message_of(answer.error())};
  }
  Response message{.changes = convert_all(answer->changes, pack_change), .next = answer->next};
  if (answer->snapshot) {
    message.snapshot.push_back(pack_cluster(*answer->snapshot));
  }
  return message;
}

auto FetchChangesMapping::from_response(const Asked& /*asked*/, const Response& message,
                                        Version /*version*/) -> Answer {
  if (message.error != ErrorCode::None) {
    return error_of(message.error, message.message);
  }
  Asked::Response answer{.next = message.next};
  if (!message.snapshot.empty()) {
    answer.snapshot = unpack_cluster(message.snapshot.front());
  }
  for (const auto& row : message.changes) {
    auto change = unpack_change(row);
    if (!change) {
      return change.error();
    }
    answer.changes.push_back(*std::move(change));
  }
  return answer;
}

auto ExplainTopicMapping::to_request(const Asked& asked, Version /*version*/) -> Result<Request> {
  return Request{asked.topic, pack_number(asked.partition)};
}

auto ExplainTopicMapping::from_request(const Request& message, Version /*version*/)
    -> Result<Asked> {
  return Asked{message.topic, unpack_number(message.partition)};
}

auto ExplainTopicMapping::to_response(const Asked& /*asked*/, const Answer& answer,
                                      Version /*version*/) -> Result<Response> {
  if (!answer) {
    return Response{answer.error().code, message_of(answer.error())};
  }
  const auto pack_past = [](const Explanation::PastChange& change) {
    return Response::PastChange{change.at.time_since_epoch().count(),
                                pack_partition(change.partition), change.leader_before,
                                change.isr_before, change.cause.substr(0, max_string_bytes)};
  };
  const auto pack_wait = [](const Explanation::Wait& wait) {
    return Response::Wait{wait.kind, pack_number(wait.partition),
                          wait.waits_for.substr(0, max_string_bytes),
                          wait.remedy.substr(0, max_string_bytes)};
  };
  return Response{.epoch = answer->epoch,
                  .history_begins_ms = answer->history_begins.time_since_epoch().count(),
                  .history_has_dropped = answer->history_has_dropped,
                  .partitions = convert_all(answer->partitions, pack_partition),
                  .changes = convert_all(answer->changes, pack_past),
                  .waits = convert_all(answer->waits, pack_wait)};
}

auto ExplainTopicMapping::from_response(const Asked& /*asked*/, const Response& message,
                                        Version /*version*/) -> Answer {
  if (message.error != ErrorCode::None) {
    return error_of(message.error, message.message);
  }
  const auto unpack_past = [](const Response::PastChange& row) {
    return Explanation::PastChange{unpack_time(row.at_ms), unpack_partition(row.partition),
                                   row.leader_before, row.isr_before, row.cause};
  };
  const auto unpack_wait = [](const Response::Wait& row) {
    return Explanation::Wait{row.kind, unpack_number(row.partition), row.waits_for, row.remedy};
  };
  return Explanation{.epoch = message.epoch,
                     .history_begins = unpack_time(message.history_begins_ms),
                     .history_has_dropped = message.history_has_dropped,
                     .partitions = convert_all(message.partitions, unpack_partition),
                     .changes = convert_all(message.changes, unpack_past),
                     .waits = convert_all(message.waits, unpack_wait)};
}

auto ModuleCallMapping::to_request(const Asked& asked, Version /*version*/) -> Result<Request> {
  return Request{asked.module, asked.request, {asked.body}};
}

auto ModuleCallMapping::from_request(const Request& message, Version /*version*/) -> Result<Asked> {
  return Asked{message.module, message.request, message.body.bytes};
}

auto ModuleCallMapping::to_response(const Asked& /*asked*/, const Answer& answer,
                                    Version /*version*/) -> Result<Response> {
  return answer ? Response{.body = {answer->body}}
                : Response{answer.error().code, message_of(answer.error())};
}

auto ModuleCallMapping::from_response(const Asked& /*asked*/, const Response& message,
                                      Version /*version*/) -> Answer {
  if (message.error != ErrorCode::None) {
    return error_of(message.error, message.message);
  }
  return Asked::Response{message.body.bytes};
}

} // namespace regent::wire
