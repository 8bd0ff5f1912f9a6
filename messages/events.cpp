#include <regent/events.hpp>

#include "messages/format.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace regent {

namespace {

std::string names_of(const std::vector<PartitionPtr>& partitions) {
  std::string names;
  for (const PartitionPtr& partition : partitions) {
    names += (names.empty() ? "" : ", ") + to_string(partition->id);
  }
  return "[" + names + "]";
}

} // namespace

std::string unqualified_name(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  const std::string name = demangled ? demangled.get() : type.name();
  const std::size_t scope = name.rfind("::", name.ends_with('>') ? name.find('<') : name.size());
  return scope == std::string::npos ? name : name.substr(scope + 2);
}

std::string ControllerEvent::text() const {
  return kind_->details == nullptr ? kind_->name : kind_->name + " " + kind_->details(value_);
}

std::string event::PartitionModifications::details() const {
  return fmt::format("[{}]", fmt::join(paths, ", "));
}

std::string event::LeaderAndIsrResponseReceived::details() const {
  return fmt::format("from {} on a failed disk {}", broker, names_of(on_failed_disk));
}

std::string event::StopReplicaResponseReceived::details() const {
  return fmt::format("from {} deleted {} failed {}", broker, names_of(deleted), names_of(failed));
}

std::string event::BrokersFailed::details() const {
  return fmt::format("{}", brokers);
}

std::string event::BrokersStarted::details() const {
  return fmt::format("{}", brokers);
}

std::string event::PartitionsChanged::details() const {
  return names_of(partitions);
}

std::string_view to_string(PartitionStatus status) {
  switch (status) {
  case PartitionStatus::NonExistentPartition: return "NonExistentPartition";
  case PartitionStatus::NewPartition: return "NewPartition";
  case PartitionStatus::OnlinePartition: return "OnlinePartition";
  case PartitionStatus::OfflinePartition: return "OfflinePartition";
  }
  return "?";
}

std::string_view to_string(ReplicaStatus status) {
  switch (status) {
  case ReplicaStatus::NonExistentReplica: return "NonExistentReplica";
  case ReplicaStatus::NewReplica: return "NewReplica";
  case ReplicaStatus::OnlineReplica: return "OnlineReplica";
  case ReplicaStatus::OfflineReplica: return "OfflineReplica";
  case ReplicaStatus::ReplicaDeletionStarted: return "ReplicaDeletionStarted";
  case ReplicaStatus::ReplicaDeletionSuccessful: return "ReplicaDeletionSuccessful";
  case ReplicaStatus::ReplicaDeletionIneligible: return "ReplicaDeletionIneligible";
  }
  return "?";
}

} // namespace regent
