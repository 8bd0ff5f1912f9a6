#include "tests/wire/samples.hpp"

#include "messages/wire/rows.hpp"

#include <set>

namespace regent::wire::test {
namespace {

constexpr ControlHeader sample_header{BrokerId(900), ControllerEpoch(21), BrokerEpoch(22)};
constexpr std::chrono::milliseconds sample_timeout{1500};

Transcript transcript_of(const Api& api, Version version, Payload request, Bytes response) {
  const RequestHeader header{api.key, version, CorrelationId(77), "c"};
  return {api.name, version, request_payload(api, header, std::move(request)).joined(),
          response_payload(api, header, std::move(response)).joined()};
}

Conversation sample_alter_partition(Version version) {
  const auto recovery = version >= 1 ? LeaderRecovery::Recovering : LeaderRecovery::Recovered;
  const AlterPartition::Proposal proposal{partition("a", 5),  topic_id(1),     LeaderEpoch(11),
                                          PartitionEpoch(12), brokers({2, 3}), recovery};
  const Leadership stored{BrokerId(2), LeaderEpoch(11),     brokers({2, 3}),
                          recovery,    ControllerEpoch(10), PartitionEpoch(13)};
  return {{AlterPartition{BrokerId(2), BrokerEpoch(22), {proposal}}},
          {AlterPartition::Response{{{.leadership = stored}}}}};
}

Conversation sample_create_topics(Version version) {
  const NewTopic counted{
      .name = "a", .partitions = 8, .replication_factor = 3, .configs = {{"k", "v"}}};
  const NewTopic placed{.name = "b", .placements = {{PartitionId(0), brokers({1, 2})}}};
  const CreateTopics::Outcome made{"a", topic_id(1), {},
                                   8,   3,           {{"k", "v", EffectiveConfig::Source::Topic}}};
  const CreateTopics::Outcome refused{.name = "b", .error = {ErrorCode::TopicAlreadyExists, "why"}};
  return {{CreateTopics{{counted, placed}, sample_timeout, version >= 1}},
          {CreateTopics::Response{{made, refused}}}};
}

Conversation sample_delete_topics(Version version) {
  DeleteTopics request{{{.name = "a"}}, sample_timeout};
  DeleteTopics::Response response{{{"a", topic_id(1), {}}}};
  if (version >= 6) {
    request.topics.push_back({.id = topic_id(2)});
    response.topics.push_back({"", topic_id(2), {ErrorCode::UnknownTopicId, "why"}});
  }
  return {{request}, {response}};
}

} // namespace

BrokerList brokers(std::initializer_list<int> ids) {
  return convert_all(std::vector(ids), [](int id) { return BrokerId(id); });
}

TopicId topic_id(std::uint8_t last_byte) {
  TopicId id;
  id.bytes.back() = last_byte;
  return id;
}

TopicPartition partition(std::string topic, int number) {
  return {std::move(topic), PartitionId(number)};
}

PartitionPtr sample_partition(std::string topic, int number, TopicId id) {
  return std::make_shared<const PartitionState>(PartitionState{
      partition(std::move(topic), number),
      id,
      {.replicas = brokers({1, 2, 3}), .adding = brokers({1}), .removing = brokers({3})},
      {BrokerId(2), LeaderEpoch(11), brokers({2}), LeaderRecovery::Recovering, ControllerEpoch(10),
       PartitionEpoch(12)},
      brokers({3})});
}

MembershipPtr sample_members() {
  return std::make_shared<const Membership>(
      Membership{.brokers = {{.id = BrokerId(2),
                              .endpoints = {{"E", "x", 9093, "SSL"}, {"I", "h", 9092}},
                              .rack = "r"}},
                 .controller = BrokerInfo{.id = sample_header.controller_id,
                                          .endpoints = {{"I", "g", 9099}}}});
}

LeaderAndIsr sample_leader_and_isr() {
  return {sample_header, {{sample_partition("a", 5, topic_id(1)), true}}, sample_members()};
}

UpdateMetadata sample_update_metadata() {
  return {sample_header,
          std::make_shared<const UpdateMetadata::Partitions>(
              UpdateMetadata::Partitions{.changed = {sample_partition("a", 5, topic_id(1))},
                                         .deleted = {sample_partition("b", 6, topic_id(2))}}),
          sample_members()};
}

StopReplica sample_stop_replica() {
  using enum StopReplica::Mode;
  return {sample_header,
          {{sample_partition("a", 5, topic_id(1)), Keep},
           {sample_partition("a", 6, topic_id(1)), DeleteReplica},
           {sample_partition("b", 7, topic_id(2)), DeleteTopic}}};
}

std::vector<Conversation> sample_calls(Version version) {
  const TopicPartition first = partition("a", 5);
  const TopicPartition second = partition("a", 6);
  const auto kind = version >= 1 ? ElectLeaders::Kind::Unclean : ElectLeaders::Kind::Preferred;
  return {
      sample_alter_partition(version),
      {{AllocateProducerIds{BrokerId(2), BrokerEpoch(22)}},
       {AllocateProducerIds::Response{7000, 1000}}},
      {{ControlledShutdown{BrokerId(2), BrokerEpoch(22)}}, {ControlledShutdown::Response{{first}}}},
      sample_create_topics(version),
      {{CreatePartitions{
           {{"a", 9, std::vector<BrokerList>{brokers({1, 2})}}, {"b", 4, std::nullopt}},
           sample_timeout,
           true}},
       {CreatePartitions::Response{
           {{.name = "a"}, {.name = "b", .error = {ErrorCode::InvalidPartitions, "why"}}}}}},
      sample_delete_topics(version),
      {{ElectLeaders{kind, std::vector{first, second}, sample_timeout}},
       {ElectLeaders::Response{{{first, {}}, {second, {ErrorCode::ElectionNotNeeded, "why"}}}}}},
      {{AlterPartitionReassignments{{{first, brokers({1, 2})}, {second, std::nullopt}}}},
       {AlterPartitionReassignments::Response{
           {{first, {}}, {second, {ErrorCode::NoReassignmentInProgress, "why"}}}}}},
      {{ListPartitionReassignments{std::vector{first}}},
       {ListPartitionReassignments::Response{{sample_partition("a", 5, topic_id(1))}}}}};
}

std::vector<Transcript> sample_transcripts() {
  std::vector<Transcript> transcripts;
  const ControlResponse failed{.failures = {{partition("a", 5), ErrorCode::KafkaStorageError}}};
  for (const ControlRequest& request : std::vector<ControlRequest>{
           sample_leader_and_isr(), sample_update_metadata(), sample_stop_replica()}) {
    std::set<Version> done;
    for (const ProtocolVersion protocol :
         std::vector<ProtocolVersion>{{2, 6}, {2, 8}, {3, 2}, {3, 4}}) {
      if (const Version version = version_of(request, protocol); done.insert(version).second) {
        transcripts.push_back(transcript_of(api_of(request), version,
                                            *ControlEncoder().encode(request, {protocol, "I"}),
                                            *encode_control_response(request, failed, version)));
      }
    }
  }
  for (std::size_t index = 0; index < sample_calls(0).size(); ++index) {
    const Api& api = *api_of(sample_calls(0)[index].call);
    for (Version version = api.versions.min; version <= api.versions.max; ++version) {
      const auto [call, reply] = sample_calls(version)[index];
      transcripts.push_back(transcript_of(api, version, {.head = *encode_call(call, version)},
                                          *encode_reply(call, reply, version)));
    }
  }
  return transcripts;
}

} // namespace regent::wire::test
