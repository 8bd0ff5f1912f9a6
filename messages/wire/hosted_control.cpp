#include "messages/wire/hosted_control.hpp"

#include "messages/wire/vetting.hpp"

namespace regent::wire {
namespace {

HostedControlRequest pack_request(const LeaderAndIsr& request) {
  const auto pack = [](const LeaderAndIsr::Entry& entry) {
    return HostedControlRequest::Entry{entry.partition, static_cast<std::uint8_t>(entry.is_new)};
  };
  return {ApiKey::LeaderAndIsr, request.header, convert_all(request.partitions, pack),
          request.members};
}

HostedControlRequest pack_request(const UpdateMetadata& request) {
  HostedControlRequest message{ApiKey::UpdateMetadata, request.header, {}, request.members};
  for (const PartitionPtr& partition : request.partitions->changed) {
    message.entries.push_back({partition, 0});
  }
  for (const PartitionPtr& partition : request.partitions->deleted) {
    message.entries.push_back({partition, 1});
  }
  return message;
}

HostedControlRequest pack_request(const StopReplica& request) {
  const auto pack = [](const StopReplica::Entry& entry) {
    return HostedControlRequest::Entry{entry.partition, static_cast<std::uint8_t>(entry.mode)};
  };
  return {ApiKey::StopReplica, request.header, convert_all(request.partitions, pack)};
}

UpdateMetadata unpack_metadata(const HostedControlRequest& message) {
  auto partitions = std::make_shared<UpdateMetadata::Partitions>();
  for (const auto& entry : message.entries) {
    (entry.flag != 0 ? partitions->deleted : partitions->changed).push_back(entry.partition);
  }
  return {message.header, std::move(partitions), message.members};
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
      return failure(ErrorCode::InvalidRequest, "{} has the unknown flag {}", entry.partition->id,
                     entry.flag);
    }
  }
  const auto to_role = [](const Entry& entry) {
    return LeaderAndIsr::Entry{entry.partition, entry.flag != 0};
  };
  const auto to_stop = [](const Entry& entry) {
    return StopReplica::Entry{entry.partition, static_cast<StopReplica::Mode>(entry.flag)};
  };
  switch (message.kind) {
  case ApiKey::LeaderAndIsr:
    return ControlRequest{
        LeaderAndIsr{message.header, convert_all(message.entries, to_role), message.members}};
  case ApiKey::UpdateMetadata: return ControlRequest{unpack_metadata(message)};
  case ApiKey::StopReplica:
    return ControlRequest{StopReplica{message.header, convert_all(message.entries, to_stop)}};
  default:
    return failure(ErrorCode::InvalidRequest, "key {} is not that of a control request",
                   static_cast<int>(message.kind));
  }
}

HostedControlResponse to_hosted(const ControlResponse& response) {
  return {response};
}

ControlResponse from_hosted(const HostedControlResponse& message) {
  return message.value;
}

} // namespace regent::wire
