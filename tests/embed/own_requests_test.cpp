// Regent's own requests lose nothing on the wire.
#include "messages/wire/calls.hpp"
#include "messages/wire/codec.hpp"
#include "messages/wire/hosted_control.hpp"
#include "tests/embed/values.hpp"

#include <bit>
#include <numeric>

namespace regent::test {
namespace {

/// No two fields are alike, and none has its default.
PartitionPtr sample_partition(int number) {
  using testkit::ids;
  return std::make_shared<PartitionState>(
      PartitionState{testkit::partition("orders", number),
                     TopicId{{1, 2, 3}},
                     {ids({1, 2, 3}), ids({2}), ids({3})},
                     {BrokerId{1}, LeaderEpoch{7}, ids({1, 3}), LeaderRecovery::Recovering,
                      ControllerEpoch{8}, PartitionEpoch{9}},
                     ids({2, 3})});
}

MembershipPtr sample_members() {
  return std::make_shared<Membership>(Membership{
      {{BrokerId{1}, BrokerEpoch{11}, {{"A", "a", 65'000}, {"B", "b", 2, "SSL"}}, "rack", "app:1"},
       {BrokerId{2}, BrokerEpoch{12}}},
      BrokerInfo{BrokerId{100}, unknown_broker_epoch, {{"A", "c", 3}}}});
}

template <class Message>
Message over_the_wire(const Message& message) {
  return value_of(wire::decode<Message>(value_of(wire::encode(message, 0)), 0));
}

template <class Request>
Request to_a_host(const Request& request) {
  auto got =
      std::get<Request>(value_of(wire::from_hosted(over_the_wire(wire::to_hosted(request)))));
  CHECK(got.header == request.header);
  return got;
}

template <class Request>
Result<typename Request::Response> answered(const Request& request, const Reply& reply) {
  const auto body = value_of(wire::encode_reply({request}, reply, 0));
  return value_of(wire::decode_reply({request}, 0, body)).template to<Request>();
}

} // namespace

TEST_CASE("Control requests reach a host whole") {
  const ControlHeader header{BrokerId{100}, ControllerEpoch{4}, BrokerEpoch{11}};
  const PartitionPtr first = sample_partition(1);
  const PartitionPtr second = sample_partition(2);

  const auto roles = to_a_host(LeaderAndIsr{header, {{first, true}, {second}}, sample_members()});
  CHECK(*roles.members == *sample_members());
  CHECK(*roles.partitions.at(0).partition == *first);
  CHECK((roles.partitions.at(0).is_new && !roles.partitions.at(1).is_new));

  const auto metadata = to_a_host(UpdateMetadata{
      header,
      std::make_shared<UpdateMetadata::Partitions>(UpdateMetadata::Partitions{{first}, {second}}),
      sample_members()});
  CHECK(*metadata.members == *sample_members());
  CHECK(*metadata.partitions->changed.at(0) == *first);
  CHECK(*metadata.partitions->deleted.at(0) == *second);

  using Mode = StopReplica::Mode;
  for (const Mode mode : {Mode::Keep, Mode::DeleteReplica, Mode::DeleteTopic}) {
    const auto stop = to_a_host(StopReplica{header, {{first, mode}}});
    CHECK(*stop.partitions.at(0).partition == *first);
    CHECK(stop.partitions.at(0).mode == mode);
  }

  const ControlResponse refusal{ErrorCode::StaleBrokerEpoch,
                                {{first->id, ErrorCode::KafkaStorageError}}};
  const ControlResponse response = wire::from_hosted(over_the_wire(wire::to_hosted(refusal)));
  CHECK(response.error == refusal.error);
  CHECK(response.failures.at(0).partition == first->id);
  CHECK(response.failures.at(0).error == ErrorCode::KafkaStorageError);
}

TEST_CASE("A host refuses a request that it would have to guess at") {
  auto message = wire::to_hosted(StopReplica{{}, {{sample_partition(1)}}});
  message.entries.at(0).flag = 3;
  CHECK_THAT(wire::from_hosted(message).error().message, Catch::Contains("orders-1"));
  CHECK_FALSE(wire::from_hosted(wire::HostedControlRequest{.kind = wire::ApiKey::Produce}));
}

TEST_CASE("Descriptions and changes reach a reader whole") {
  // Built from its bytes, so that a counter which the wire leaves out is noticed.
  using Counters = std::array<std::int64_t, sizeof(Statistics) / sizeof(std::int64_t)>;
  Counters counters{};
  std::iota(counters.begin(), counters.end(), 1);
  const ClusterState state{BrokerId{100},         {ControllerEpoch{4}, 5},
                           sample_members(),      testkit::ids({2}),
                           {sample_partition(1)}, {"old"},
                           {{"/path", "cause"}},  std::bit_cast<Statistics>(counters)};

  const ClusterState got =
      GENERATE(true, false)
          ? value_of(answered(DescribeCluster{}, {state}))
          : *value_of(answered(FetchChanges{}, {FetchChanges::Response{state}})).snapshot;
  CHECK(got.controller_id == state.controller_id);
  CHECK(got.cursor == state.cursor);
  CHECK(*got.members == *state.members);
  CHECK(got.shutting_down == state.shutting_down);
  CHECK(*got.partitions.at(0) == *state.partitions[0]);
  CHECK(got.deleting == state.deleting);
  CHECK(got.set_aside.at(0).path + got.set_aside.at(0).cause == "/pathcause");
  CHECK(std::bit_cast<Counters>(got.statistics) == counters);

  const FetchChanges::Response news{.changes = {MembershipChanged{sample_members()},
                                                PartitionChanged{sample_partition(1)},
                                                PartitionRemoved{sample_partition(2)->id}},
                                    .next = state.cursor};
  const auto fetched = value_of(answered(FetchChanges{}, {news}));
  CHECK_FALSE(fetched.snapshot);
  CHECK(fetched.next == state.cursor);
  CHECK(*std::get<MembershipChanged>(fetched.changes.at(0)).members == *sample_members());
  CHECK(*std::get<PartitionChanged>(fetched.changes.at(1)).partition == *sample_partition(1));
  CHECK(std::get<PartitionRemoved>(fetched.changes.at(2)).partition == sample_partition(2)->id);

  const Error inactive{ErrorCode::NotController, "it stands by"};
  CHECK(answered(DescribeCluster{}, {inactive}).error() == inactive);
  CHECK(answered(FetchChanges{}, {inactive}).error() == inactive);
}

} // namespace regent::test
