#include "testkit/model_broker.hpp"

#include <catch2/catch.hpp>
#include <regent/testkit/catch2.hpp>

namespace regent::testkit {
namespace {

using ReplicaRole = ModelReplica::Role;
using Mode = StopReplica::Mode;

const TopicPartition orders = partition("orders", 0);
constexpr ControlHeader first_term{BrokerId(100), ControllerEpoch(1), BrokerEpoch(10)};

PartitionPtr led_by(int leader, int epoch, BrokerList isr = ids({1, 2}), std::uint8_t topic = 1) {
  return std::make_shared<const PartitionState>(
      PartitionState{orders,
                     TopicId{{topic}},
                     {ids({1, 2, 3})},
                     {.leader = BrokerId(leader),
                      .leader_epoch = LeaderEpoch(epoch),
                      .isr = std::move(isr),
                      .partition_epoch = PartitionEpoch(epoch)}});
}

UpdateMetadata live(const BrokerList& brokers, UpdateMetadata::Partitions partitions = {}) {
  Membership members;
  for (const BrokerId id : brokers) {
    members.brokers.push_back({id});
  }
  return {first_term, std::make_shared<const UpdateMetadata::Partitions>(std::move(partitions)),
          std::make_shared<const Membership>(members)};
}

ModelBroker started(int id, ProtocolVersion protocol = newest_protocol) {
  ModelBroker broker(BrokerId(id), protocol);
  broker.registered(first_term.broker_epoch);
  broker.handle(live(ids({1, 2, 3})));
  return broker;
}

ErrorCode only_error(const ControlResponse& response) {
  return response.failures.empty() ? response.error : response.failures.front().error;
}

ErrorCode tell(ModelBroker& broker, PartitionPtr state, bool is_new = false) {
  return only_error(broker.handle(LeaderAndIsr{first_term, {{std::move(state), is_new}}}, {}));
}

ErrorCode halt(ModelBroker& broker, PartitionPtr state, Mode mode) {
  return only_error(broker.handle(StopReplica{first_term, {{std::move(state), mode}}}));
}

ModelReplica replica_of(int id, const PartitionPtr& state) {
  ModelReplica replica;
  if (state->leadership.leader == BrokerId(id)) {
    replica.lead(*state, {});
  } else {
    replica.follow(*state);
  }
  return replica;
}

void catch_up(ModelReplica& follower, int id, ModelReplica& leader) {
  while (follower.fetch_from(leader, BrokerId(id), {})) {
  }
}

TEST_CASE("a model broker refuses an older controller, and a request for an earlier life") {
  ModelBroker broker = started(1);
  UpdateMetadata request = live(ids({1}));
  request.header.controller_epoch = ControllerEpoch(0);
  CHECK(broker.handle(request).error == ErrorCode::StaleControllerEpoch);
  request.header = {BrokerId(100), ControllerEpoch(1), BrokerEpoch(9)};
  CHECK(broker.handle(request).error == ErrorCode::StaleBrokerEpoch);
  CHECK(broker.members()->brokers.size() == 3);
  request.header.broker_epoch = unknown_broker_epoch;
  CHECK(broker.handle(request).error == ErrorCode::None);
}

TEST_CASE("LeaderAndIsr applies only with a higher leader epoch, to the same topic") {
  ModelBroker broker = started(1);
  CHECK(tell(broker, led_by(1, 5)) == ErrorCode::None);
  CHECK(tell(broker, led_by(2, 5)) == ErrorCode::StaleControllerEpoch);
  CHECK(tell(broker, led_by(2, 6, ids({2}), 7)) == ErrorCode::InconsistentTopicId);
  CHECK(broker.find(orders)->role() == ReplicaRole::Leader);
  CHECK(tell(broker, led_by(2, 6)) == ErrorCode::None);
  CHECK(broker.find(orders)->role() == ReplicaRole::Follower);

  ModelBroker outsider = started(4);
  CHECK(tell(outsider, led_by(1, 5)) == ErrorCode::UnknownTopicOrPartition);
}

TEST_CASE("a follower silently skips a leader that is not in its live list") {
  ModelBroker broker = started(2);
  broker.handle(live(ids({2, 3})));
  CHECK(tell(broker, led_by(1, 0)) == ErrorCode::None);
  CHECK(broker.find(orders)->role() == ReplicaRole::Idle);
}

TEST_CASE("UpdateMetadata merges partitions and removes deleted ones") {
  ModelBroker broker = started(1);
  broker.handle(live(ids({1}), {.changed = {led_by(1, 0)}}));
  broker.handle(live(ids({1, 2})));
  CHECK(broker.metadata().contains(orders));
  broker.handle(live(ids({1, 2}), {.deleted = {led_by(1, 0)}}));
  CHECK(broker.metadata().empty());
}

TEST_CASE("StopReplica is fenced by the leader epoch, except to delete a topic") {
  ModelBroker broker = started(2);
  tell(broker, led_by(1, 5));
  CHECK(halt(broker, led_by(1, 4), Mode::DeleteReplica) == ErrorCode::FencedLeaderEpoch);
  CHECK(halt(broker, led_by(1, 5), Mode::Keep) == ErrorCode::None);
  CHECK(broker.find(orders)->role() == ReplicaRole::Idle);
  CHECK(halt(broker, led_by(1, 0), Mode::DeleteTopic) == ErrorCode::None);
  CHECK(broker.replicas().empty());

  ModelBroker old = started(2, {3, 0});
  tell(old, led_by(1, 5));
  CHECK(halt(old, led_by(1, 5), Mode::Keep) == ErrorCode::FencedLeaderEpoch);
}

TEST_CASE("a failed disk answers KafkaStorageError until a restart, and takes only new logs") {
  ModelBroker broker = started(1);
  tell(broker, led_by(1, 0));
  broker.fail_disk({});
  CHECK(tell(broker, led_by(1, 1)) == ErrorCode::KafkaStorageError);
  CHECK(halt(broker, led_by(1, 1), Mode::DeleteTopic) == ErrorCode::KafkaStorageError);
  broker.restart();
  CHECK(tell(broker, led_by(1, 0)) == ErrorCode::None);

  ModelBroker empty = started(1);
  empty.fail_disk({});
  CHECK(tell(empty, led_by(1, 0)) == ErrorCode::KafkaStorageError);
  CHECK(tell(empty, led_by(1, 0), true) == ErrorCode::None);
}

TEST_CASE("a record is acknowledged once the whole ISR has it") {
  ModelReplica leader = replica_of(1, led_by(1, 0));
  ModelReplica follower = replica_of(2, led_by(1, 0));
  leader.append(7);
  CHECK(leader.take_acknowledged().empty());
  catch_up(follower, 2, leader);
  CHECK(leader.take_acknowledged().size() == 1);
  CHECK(follower.log().records == leader.log().records);
}

TEST_CASE("a former leader drops what its successor does not have") {
  ModelReplica first = replica_of(1, led_by(1, 0));
  ModelReplica second = replica_of(2, led_by(1, 0));
  first.append(1);
  catch_up(second, 2, first);
  first.append(2);
  second.lead(*led_by(2, 1), {});
  second.append(3);
  CHECK_FALSE(first.fetch_from(second, BrokerId(1), {}));
  first.follow(*led_by(2, 1));
  catch_up(first, 1, second);
  CHECK(first.log().records == std::vector<Record>{{LeaderEpoch(0), 1}, {LeaderEpoch(1), 3}});
}

TEST_CASE("a leader counts a proposed member until the proposal is refused") {
  ModelReplica leader = replica_of(1, led_by(1, 0, ids({1})));
  ModelReplica follower = replica_of(2, led_by(1, 0, ids({1})));
  catch_up(follower, 2, leader);
  const auto proposal = leader.take_proposal().value();
  CHECK(proposal.isr == ids({1, 2}));
  leader.append(1);
  leader.conclude(proposal, {{ErrorCode::NetworkException}});
  CHECK(leader.take_acknowledged().empty());
  CHECK(leader.take_proposal().has_value());
  leader.conclude(proposal, {{ErrorCode::IneligibleReplica}});
  CHECK(leader.take_acknowledged().size() == 1);
}

TEST_CASE("a leader counts a laggard until its removal is stored") {
  ModelReplica leader = replica_of(1, led_by(1, 0));
  leader.append(1);
  leader.drop_laggards(max_replica_lag);
  CHECK_FALSE(leader.take_proposal().has_value());
  leader.drop_laggards(max_replica_lag + Duration(1));
  const auto proposal = leader.take_proposal().value();
  CHECK(leader.take_acknowledged().empty());
  leader.conclude(proposal, {{}, led_by(1, 0, ids({1}))->leadership});
  CHECK(leader.take_acknowledged().size() == 1);
}

} // namespace
} // namespace regent::testkit
