// What a Kafka broker in ZooKeeper mode does with the three control requests, quirks included.
#pragma once

#include "messages/settings.hpp"
#include "testkit/model_replica.hpp"

#include <regent/control.hpp>

#include <map>
#include <vector>

namespace regent::testkit {

class ModelBroker {
public:
  ModelBroker(BrokerId id, ProtocolVersion protocol) : id_(id), protocol_(protocol) {}

  [[nodiscard]] BrokerId id() const { return id_; }
  [[nodiscard]] ProtocolVersion protocol() const { return protocol_; }
  [[nodiscard]] BrokerEpoch epoch() const { return epoch_; }
  [[nodiscard]] ControllerEpoch controller_epoch() const { return controller_epoch_; }
  [[nodiscard]] bool has_failed_disk() const { return has_failed_disk_; }
  /// Null before the first UpdateMetadata.
  [[nodiscard]] const MembershipPtr& members() const { return members_; }
  [[nodiscard]] const std::map<TopicPartition, PartitionPtr>& metadata() const { return metadata_; }
  [[nodiscard]] const std::map<TopicPartition, ModelReplica>& replicas() const { return replicas_; }
  [[nodiscard]] std::map<TopicPartition, ModelReplica>& replicas() { return replicas_; }
  /// Null if it has no such log.
  [[nodiscard]] ModelReplica* find(const TopicPartition& id);

  void registered(BrokerEpoch epoch) { epoch_ = epoch; }
  /// Forgets all but its logs. A failed disk is back, with its data.
  void restart();
  /// Takes these replicas offline, or all of them.
  void fail_disk(const std::vector<TopicPartition>& partitions);

  ControlResponse handle(const LeaderAndIsr& request, Duration now);
  ControlResponse handle(const UpdateMetadata& request);
  ControlResponse handle(const StopReplica& request);

private:
  [[nodiscard]] ErrorCode admit(const ControlHeader& header);
  [[nodiscard]] ErrorCode apply(const LeaderAndIsr::Entry& entry, Duration now);
  [[nodiscard]] ErrorCode apply(const StopReplica::Entry& entry);

  BrokerId id_;
  ProtocolVersion protocol_;
  BrokerEpoch epoch_ = unknown_broker_epoch;
  ControllerEpoch controller_epoch_;
  MembershipPtr members_;
  std::map<TopicPartition, PartitionPtr> metadata_;
  std::map<TopicPartition, ModelReplica> replicas_;
  bool has_failed_disk_ = false;
};

} // namespace regent::testkit
