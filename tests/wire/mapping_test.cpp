#include "messages/wire/broker_config.hpp"
#include "messages/wire/codec.hpp"
#include "messages/wire/hosted_control.hpp"
#include "messages/wire/schemas/brokers.hpp"
#include "messages/wire/schemas/control.hpp"
#include "messages/wire/schemas/partitions.hpp"
#include "messages/wire/schemas/topics.hpp"
#include "tests/wire/samples.hpp"

#include <catch2/catch.hpp>

namespace regent::wire::test {
namespace {

template <class Request>
Request through_wire(const Request& request, ProtocolVersion protocol = newest_protocol) {
  const Bytes body = ControlEncoder().encode(request, {protocol, "I"})->joined();
  return std::get<Request>(
      *decode_control_request(api_of(request).key, version_of(request, protocol), body));
}

template <class Message, class Request>
Message reply_on_wire(const Request& request, Calls::Response response, Version version) {
  return *decode<Message>(*encode_reply({request}, {std::move(response)}, version), version);
}

TEST_CASE("control requests take the version of the cluster's protocol") {
  const auto versions = [](ProtocolVersion protocol) {
    return std::vector<int>{version_of(LeaderAndIsr{}, protocol),
                            version_of(UpdateMetadata{}, protocol),
                            version_of(StopReplica{}, protocol)};
  };
  CHECK(versions({2, 6}) == std::vector{4, 6, 3});
  CHECK(versions({2, 7}) == std::vector{4, 6, 3});
  CHECK(versions({2, 8}) == std::vector{5, 7, 3});
  CHECK(versions({3, 1}) == std::vector{5, 7, 3});
  CHECK(versions({3, 2}) == std::vector{6, 7, 3});
  CHECK(versions({3, 3}) == std::vector{6, 7, 3});
  CHECK(versions({3, 4}) == std::vector{7, 8, 4});
  CHECK(versions({3, 9}) == std::vector{7, 8, 4});
}

TEST_CASE("LeaderAndIsr tells what the protocol has") {
  const auto protocol = GENERATE(ProtocolVersion{2, 6}, ProtocolVersion{2, 8}, newest_protocol);
  const LeaderAndIsr sent = sample_leader_and_isr();
  const LeaderAndIsr got = through_wire(sent, protocol);

  PartitionState expected = *sent.partitions[0].partition;
  expected.offline_replicas.clear();
  if (!protocol.has_topic_ids()) {
    expected.topic_id = {};
  }
  if (!protocol.has_leader_recovery()) {
    expected.leadership.recovery = LeaderRecovery::Recovered;
  }
  CHECK(got.header == sent.header);
  CHECK(*got.partitions.at(0).partition == expected);
  CHECK(got.partitions.at(0).is_new);
  CHECK(got.members->brokers.at(0).endpoints == std::vector<Endpoint>{{"", "h", 9092}});
}

TEST_CASE("UpdateMetadata lists the controller and marks deletions") {
  const UpdateMetadata sent = sample_update_metadata();
  const UpdateMetadata got = through_wire(sent);
  CHECK(got.header == sent.header);
  CHECK(*got.members == *sent.members);
  REQUIRE(got.partitions->changed.size() == 1);
  CHECK(got.partitions->changed[0]->offline_replicas == brokers({3}));
  REQUIRE(got.partitions->deleted.size() == 1);
  CHECK(got.partitions->deleted[0]->id == partition("b", 6));
}

TEST_CASE("StopReplica keeps its modes") {
  const StopReplica sent = sample_stop_replica();
  const StopReplica got = through_wire(sent);
  REQUIRE(got.partitions.size() == 3);
  for (std::size_t index = 0; index < 3; ++index) {
    CHECK(got.partitions[index].mode == sent.partitions[index].mode);
    CHECK(got.partitions[index].partition->leadership.leader_epoch.value() ==
          (index == 2 ? -2 : 11));
  }
}

TEST_CASE("a large UpdateMetadata is encoded once for all brokers, each topic in one place") {
  auto partitions = std::make_shared<UpdateMetadata::Partitions>();
  for (int index = 0; index < 100'000; ++index) {
    partitions->changed.push_back(
        sample_partition(std::to_string(index % 2'000), index / 2'000, topic_id(1)));
  }
  UpdateMetadata request = sample_update_metadata();
  request.partitions = partitions;

  ControlEncoder encoder;
  const Payload first = *encoder.encode(request, {});
  request.header.broker_epoch = BrokerEpoch(23);
  const Payload second = *encoder.encode(request, {});
  CHECK(first.tail == second.tail);

  const auto message = decode<UpdateMetadataRequest>(second.joined(), 8);
  CHECK(message->addressing.broker_epoch == BrokerEpoch(23));
  REQUIRE(message->content.topics.size() == 2'000);
  CHECK(message->content.topics.back().partitions.size() == 50);
}

TEST_CASE("an encoded UpdateMetadata serves for no other") {
  ControlEncoder encoder;
  const UpdateMetadata request = sample_update_metadata();
  const Payload first = *encoder.encode(request, {});
  CHECK(encoder.encode(request, {.protocol = {2, 6}})->tail != first.tail);

  UpdateMetadata other = request;
  other.members = std::make_shared<const Membership>();
  CHECK(*encoder.encode(other, {})->tail != *first.tail);
  other = request;
  other.partitions = std::make_shared<const UpdateMetadata::Partitions>();
  CHECK(*encoder.encode(other, {})->tail != *first.tail);
}

TEST_CASE("a failure is put down to its own partition or to none") {
  const Version version = GENERATE(as<Version>{}, 4, 5, 7);
  LeaderAndIsr request = sample_leader_and_isr();
  request.partitions.push_back({sample_partition("b", 5, topic_id(2))});
  const ControlResponse sent{.failures = {{partition("b", 5), ErrorCode::KafkaStorageError}}};
  const auto failures = [&] {
    return decode_control_response(request, version,
                                   *encode_control_response(request, sent, version))
        ->failures;
  };
  REQUIRE(failures().size() == 1);
  CHECK(failures()[0].partition == partition("b", 5));
  CHECK(failures()[0].error == ErrorCode::KafkaStorageError);

  request.partitions = {{sample_partition("a", 5, {})}, {sample_partition("b", 5, {})}};
  CHECK(failures().size() == (version < 5 ? 1 : 0));
}

TEST_CASE("a deletion counts only if the broker confirms it") {
  const StopReplicaResponse partial{.partitions = {{"a", PartitionId(6)}}};
  const auto response = decode_control_response(sample_stop_replica(), 4, *encode(partial, 4));
  REQUIRE(response->failures.size() == 1);
  CHECK(response->failures[0].partition == partition("b", 7));
}

TEST_CASE("calls and replies come off the wire as they went on") {
  for (Version version = 0; version <= 7; ++version) {
    for (const auto& [call, reply] : sample_calls(version)) {
      const Api& api = *api_of(call);
      if (!api.versions.contains(version)) {
        continue;
      }
      INFO(api.name << " v" << version);
      const Bytes request = *encode_call(call, version);
      const Call received = *decode_call(api.key, version, request);
      CHECK(*encode_call(received, version) == request);

      const Bytes response = *encode_reply(received, reply, version);
      CHECK(*encode_reply(call, *decode_reply(call, version, response), version) == response);

      const Bytes refusal =
          *encode_reply(received, {Error{ErrorCode::NotController, "no"}}, version);
      CHECK(std::get<Error>(decode_reply(call, version, refusal)->response).code ==
            ErrorCode::NotController);
    }
  }
}

TEST_CASE("errors take the code that the version knows") {
  const Call call = sample_calls(0).front().call;
  const auto proposal = std::get<AlterPartition>(call.request);
  const AlterPartition::Response ineligible{{{.error = {ErrorCode::IneligibleReplica, ""}}}};
  const auto isr_error = [&](Version version) {
    return reply_on_wire<AlterPartitionResponse>(proposal, ineligible, version)
        .topics.at(0)
        .partitions.at(0)
        .error;
  };
  CHECK(isr_error(1) == ErrorCode::OperationNotAttempted);
  CHECK(isr_error(2) == ErrorCode::IneligibleReplica);

  const auto deletion_error = [](Version version) {
    const DeleteTopics request{{{.name = "a"}, {.name = "b"}}};
    return reply_on_wire<DeleteTopicsResponse>(request, Error{ErrorCode::TopicDeletionDisabled, ""},
                                               version)
        .topics.at(1)
        .error;
  };
  CHECK(deletion_error(2) == ErrorCode::InvalidRequest);
  CHECK(deletion_error(3) == ErrorCode::TopicDeletionDisabled);

  const Error inactive{ErrorCode::NotController, ""};
  CHECK(reply_on_wire<ControlledShutdownResponse>(ControlledShutdown{}, inactive, 3).error ==
        ErrorCode::StaleControllerEpoch);
  CHECK(reply_on_wire<ElectLeadersResponse>(ElectLeaders{}, inactive, 1).error == inactive.code);
  CHECK_FALSE(encode_reply({ElectLeaders{}}, {inactive}, 0));
}

TEST_CASE("outcomes follow their proposals when topics alternate") {
  const Version version = GENERATE(as<Version>{}, 0, 3);
  AlterPartition request;
  AlterPartition::Response response;
  for (int index = 0; index < 4; ++index) {
    const bool even = index % 2 == 0;
    request.proposals.push_back({partition(even ? "a" : "b", index / 2), topic_id(even ? 1 : 2)});
    response.partitions.push_back({.leadership = {.leader = BrokerId(index)}});
  }
  const Bytes body = *encode_reply({request}, {response}, version);
  const auto got = (*decode_reply({request}, version, body)).to<AlterPartition>();
  for (int index = 0; index < 4; ++index) {
    CHECK(got->partitions.at(index).leadership.leader == BrokerId(index));
  }
}

TEST_CASE("a call is refused rather than changed to fit a version") {
  CHECK_FALSE(encode_call({CreateTopics{.validate_only = true}}, 0));
  CHECK_FALSE(encode_call({CreateTopics{{{.name = "a", .replication_factor = 65'537}}}}, 7));
  CHECK_FALSE(encode_call({ElectLeaders{.kind = ElectLeaders::Kind::Unclean}}, 0));
  CHECK_FALSE(encode_call({DeleteTopics{{{.id = topic_id(1)}}}}, 5));
  CHECK_FALSE(encode_call({AlterPartition{.proposals = {{partition("a", 0)}}}}, 2));
  CHECK_FALSE(encode_call({DescribeCluster{}}, 1));
  CHECK_FALSE(decode_call(ApiKey::ElectLeaders, 2, *encode(ElectLeadersRequest{.kind = 2}, 2)));
}

TEST_CASE("a number that names no state or kind is refused in every message") {
  PartitionState state = *sample_partition("a", 5, topic_id(1));
  state.leadership.recovery = LeaderRecovery{2};
  const auto odd = std::make_shared<const PartitionState>(state);
  const auto complaint = [](const Call& call, const Reply& reply) {
    const Version version = api_of(call)->versions.max;
    return decode_reply(call, version, *encode_reply(call, reply, version)).error().message;
  };
  const std::string refusal = "2 is not a leader recovery state";
  CHECK(complaint({DescribeCluster{}},
                  {ClusterState{.members = sample_members(), .partitions = {odd}}}) == refusal);
  CHECK(complaint({FetchChanges{}}, {FetchChanges::Response{.changes = {PartitionChanged{odd}}}}) ==
        refusal);
  CHECK(complaint({ExplainTopic{}}, {Explanation{.waits = {{Explanation::Wait::Kind{4}}}}}) ==
        "4 is not a kind of wait");

  const Call proposal{AlterPartition{
      .proposals = {{.topic_id = topic_id(1), .recovery = state.leadership.recovery}}}};
  CHECK(decode_call(ApiKey::AlterPartition, 3, *encode_call(proposal, 3)).error().message ==
        refusal);
  CHECK(complaint(proposal, {AlterPartition::Response{{{.leadership = state.leadership}}}}) ==
        refusal);

  const LeaderAndIsr roles{.partitions = {{odd}}, .members = sample_members()};
  CHECK(from_hosted(to_hosted(ControlRequest(roles))).error().message == refusal);
  const Bytes body = ControlEncoder().encode(roles, {})->joined();
  CHECK(decode_control_request(ApiKey::LeaderAndIsr, 7, body).error().message == refusal);
}

TEST_CASE("brokers can be found in whatever order they were sent") {
  const LeaderAndIsr sent{.members = std::make_shared<const Membership>(
                              Membership{.brokers = {{.id = BrokerId(3)}, {.id = BrokerId(1)}}})};
  const Bytes body = *encode(to_hosted(ControlRequest(sent)), 0);
  const auto got = std::get<LeaderAndIsr>(*from_hosted(*decode<HostedControlRequest>(body, 0)));
  CHECK(got.members->find(BrokerId(1)) != nullptr);
  CHECK(got.members->find(BrokerId(3)) != nullptr);
}

TEST_CASE("a broker that is listed twice is refused") {
  UpdateMetadata update = sample_update_metadata();
  update.members = std::make_shared<const Membership>(
      Membership{.brokers = {{.id = BrokerId(3)}, {.id = BrokerId(1)}, {.id = BrokerId(3)}}});
  const std::string refusal = "a broker is listed twice";
  CHECK(from_hosted(to_hosted(ControlRequest(update))).error().message == refusal);
  const Bytes body = ControlEncoder().encode(update, {})->joined();
  CHECK(decode_control_request(ApiKey::UpdateMetadata, 8, body).error().message == refusal);
}

TEST_CASE("an error message too long for the wire is cut") {
  const Error wordy{ErrorCode::InvalidTopic, std::string(40'000, 'x')};
  const auto message = reply_on_wire<CreateTopicsResponse>(CreateTopics{{{.name = "a"}}}, wordy, 1);
  CHECK(message.topics.at(0).message == wordy.message.substr(0, max_string_bytes));
}

TEST_CASE("a broker's static config leaves out what was set dynamically") {
  using enum ConfigSource;
  const std::vector<DescribeConfigsResponse::Config> configs{
      {.key = "filed",
       .value = "3",
       .source = DynamicBroker,
       .synonyms = {{"filed", "3", DynamicBroker},
                    {"filed", "2", StaticBroker},
                    {"filed", "1", Default}}},
      {.key = "plain",
       .value = "3",
       .source = DynamicDefault,
       .synonyms = {{"plain", "3", DynamicDefault}, {"plain", "1", Default}}},
      {.key = "ms",
       .value = "3",
       .source = DynamicDefault,
       .synonyms = {{"ms", "3", DynamicDefault}, {"hours", "1", Default}}},
      {.key = "secret",
       .source = StaticBroker,
       .synonyms = {{"secret", std::nullopt, StaticBroker}}},
      {.key = "alone", .value = "4", .source = Default}};
  CHECK(*static_config({.resources = {{.configs = configs}}}) ==
        ConfigMap{{"filed", "2"}, {"plain", "1"}, {"alone", "4"}});
  CHECK_FALSE(static_config({.resources = {{.error = ErrorCode::ClusterAuthorizationFailed}}}));
  CHECK_FALSE(static_config({}));
}

} // namespace
} // namespace regent::wire::test
