// One example of each call and control request. No two fields of one hold the same number, so that
// a field in the place of another shows.
#pragma once

#include "messages/wire/calls.hpp"
#include "messages/wire/control.hpp"

#include <initializer_list>

namespace regent::wire::test {

[[nodiscard]] BrokerList brokers(std::initializer_list<int> ids);
[[nodiscard]] TopicId topic_id(std::uint8_t last_byte);
[[nodiscard]] TopicPartition partition(std::string topic, int number);
[[nodiscard]] PartitionPtr sample_partition(std::string topic, int number, TopicId id);
[[nodiscard]] MembershipPtr sample_members();

[[nodiscard]] LeaderAndIsr sample_leader_and_isr();
[[nodiscard]] UpdateMetadata sample_update_metadata();
[[nodiscard]] StopReplica sample_stop_replica();

struct Conversation {
  Call call;
  Reply reply;
};

/// Each as much as the version can say. Some are for calls that do not have the version.
[[nodiscard]] std::vector<Conversation> sample_calls(Version version);

/// The payloads of a sample, with their headers.
struct Transcript {
  std::string_view name;
  Version version = 0;
  Bytes request;
  Bytes response;
};

/// Of every call and control request, at every version.
[[nodiscard]] std::vector<Transcript> sample_transcripts();

} // namespace regent::wire::test
