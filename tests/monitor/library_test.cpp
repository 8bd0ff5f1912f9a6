// Explanations reach those who embed Regent, in this process and over the wire.
#include "messages/wire/calls.hpp"
#include "tests/monitor/watched_cluster.hpp"
#include "tests/support/eventually.hpp"

#include <regent/regent.hpp>

namespace regent::test {
namespace {

Result<Explanation> over_the_wire(const Reply& reply) {
  const Call call{ExplainTopic{"t"}};
  return (*wire::decode_reply(call, 0, *wire::encode_reply(call, reply, 0))).to<ExplainTopic>();
}

} // namespace

TEST_CASE("Admin::why explains a topic") {
  caf::actor_system_config config;
  caf::actor_system system(config);
  const EmbeddedCluster cluster(system);
  const auto controller = cluster.start_controller({.id = BrokerId(100)});
  const Admin admin = cluster.admin();
  CHECK(admin.why("t").error().code == ErrorCode::UnknownTopicOrPartition);

  // No broker ever comes, so the call only starts the creation.
  const NewTopic topic{.name = "t",
                       .placements = {{PartitionId(0), ids({1})}, {PartitionId(1), ids({2})}}};
  REQUIRE(admin.call(CreateTopics{{topic}, 0ms}));
  REQUIRE(eventually([&] { return static_cast<bool>(admin.why("t")); }));
  CHECK(admin.why("t")->waits.size() == 2);
  const auto second = admin.why("t", PartitionId(1));
  REQUIRE(second->waits.size() == 1);
  CHECK(second->waits[0].remedy == "start broker 2");
}

TEST_CASE("a question crosses the wire whole") {
  const auto number = GENERATE(std::optional<PartitionId>(), std::optional(PartitionId(0)),
                               std::optional(PartitionId(7)));
  const Call call{ExplainTopic{"orders", number}};
  const auto got = std::get<ExplainTopic>(
      wire::decode_call(wire::api_of(call)->key, 0, *wire::encode_call(call, 0))->request);
  CHECK(got.topic == "orders");
  CHECK(got.partition == number);
}

TEST_CASE("an explanation crosses the wire whole") {
  WatchedCluster cluster;
  cluster.create_topic("t", {{1, 2}, {1}});
  cluster.move(ids({2, 3}));
  cluster.advance(1s);
  cluster.crash(1);
  cluster.mark_for_deletion();
  Explanation sent = cluster.why();
  sent.history_has_dropped = true;
  REQUIRE(sent.changes.size() == 4);
  REQUIRE(sent.waits.size() == 3);

  const Explanation got = *over_the_wire({sent});
  CHECK(got.epoch == sent.epoch);
  CHECK(got.history_begins == sent.history_begins);
  CHECK(got.history_has_dropped);
  CHECK(std::ranges::equal(got.partitions, sent.partitions,
                           [](const auto& a, const auto& b) { return *a == *b; }));
  CHECK(std::ranges::equal(got.changes, sent.changes, [](const auto& a, const auto& b) {
    return a.at == b.at && *a.partition == *b.partition && a.leader_before == b.leader_before &&
           a.isr_before == b.isr_before && a.cause == b.cause;
  }));
  CHECK(std::ranges::equal(got.waits, sent.waits, [](const auto& a, const auto& b) {
    return a.kind == b.kind && a.partition == b.partition && a.waits_for == b.waits_for &&
           a.remedy == b.remedy;
  }));

  const Error unknown{ErrorCode::UnknownTopicOrPartition, "there is no topic t"};
  CHECK(over_the_wire({unknown}).error() == unknown);
}

} // namespace regent::test
