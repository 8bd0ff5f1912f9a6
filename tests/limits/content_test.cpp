// The limits on one message and on one znode, at their edges and just past them.
#include "messages/limits.hpp"
#include "messages/wire/codec.hpp"
#include "messages/wire/schemas/partitions.hpp"
#include "messages/wire/schemas/topics.hpp"
#include "messages/znodes/codecs.hpp"

#include <catch2/catch.hpp>

namespace regent::test {
namespace {

template <class T>
std::string verdict_on(const Result<T>& result) {
  return result ? "accepted" : result.error().message;
}

template <class Message>
std::string verdict_on_wire(const Message& message, wire::Version version) {
  return verdict_on(wire::decode<Message>(*wire::encode(message, version), version));
}

BrokerList first_brokers(std::size_t count) {
  BrokerList list;
  while (list.size() < count) {
    list.emplace_back(static_cast<int>(list.size()));
  }
  return list;
}

TEST_CASE("an array has a limit") {
  const auto verdict = [](std::size_t count) {
    const wire::TopicPartitions topic{"t", std::vector<PartitionId>(count)};
    return verdict_on_wire(wire::ElectLeadersRequest{.topics = std::vector{topic}}, 2);
  };
  CHECK(verdict(wire::max_array_count) == "accepted");
  CHECK_THAT(verdict(wire::max_array_count + 1), Catch::Contains("over the limit of 2000000"));
}

TEST_CASE("the rows of all arrays together have a limit") {
  const auto verdict = [](std::size_t rows) {
    wire::CreatePartitionsRequest request;
    request.topics.emplace_back().placements.emplace(rows - 1);
    return verdict_on_wire(request, 2);
  };
  CHECK(verdict(wire::max_message_rows) == "accepted");
  CHECK_THAT(verdict(wire::max_message_rows + 1), Catch::Contains("limit of 2000000 rows"));
}

TEST_CASE("partitions with their names have a limit") {
  constexpr std::size_t each = 16'384;
  const auto verdict = [](std::size_t count) {
    const wire::TopicPartitions topic{std::string(each - wire::flattened_partition_bytes, 'n'),
                                      std::vector<PartitionId>(count)};
    return verdict_on_wire(wire::ElectLeadersRequest{.topics = std::vector{topic}}, 2);
  };
  CHECK(verdict(wire::max_flattened_bytes / each) == "accepted");
  CHECK_THAT(verdict((wire::max_flattened_bytes / each) + 1), Catch::Contains("with their names"));
}

TEST_CASE("the longest string is taken") {
  const wire::DeleteTopicsRequest request{.names = {std::string(wire::max_string_bytes, 'n')}};
  CHECK(verdict_on_wire(request, GENERATE(as<wire::Version>{}, 0, 4)) == "accepted");
}

TEST_CASE("JSON's nesting has a limit") {
  const auto verdict = [](std::size_t depth) {
    return verdict_on(znodes::decode_config(R"({"note":)" + std::string(depth - 1, '[') + "0" +
                                            std::string(depth - 1, ']') + "}"));
  };
  CHECK(verdict(31) == "accepted");
  CHECK_THAT(verdict(32), Catch::Contains("nested 32 or more levels deep"));
}

TEST_CASE("a znode's lists of brokers have a limit") {
  const auto topic = [](std::size_t count) {
    return verdict_on(znodes::decode_topic(
        znodes::encode_topic({.partitions = {{PartitionId(0), {first_brokers(count)}}}})));
  };
  CHECK(topic(max_listed_brokers) == "accepted");
  CHECK(topic(max_listed_brokers + 1) == "partitions.0 lists 4097 brokers, and the limit is 4096");

  const auto state = [](std::size_t count) {
    return verdict_on(znodes::decode_state(
        znodes::encode_state({BrokerId(0), LeaderEpoch(0), first_brokers(count)}), {}));
  };
  CHECK(state(max_listed_brokers) == "accepted");
  CHECK_THAT(state(max_listed_brokers + 1), Catch::Contains("the limit is 4096"));

  const auto plan = [](std::size_t count) {
    const TopicPartition id{"t", PartitionId(0)};
    return verdict_on(znodes::decode_plan(znodes::encode_plan({{id, first_brokers(count)}})));
  };
  CHECK(plan(max_replication_factor) == "accepted");
  CHECK_THAT(plan(max_replication_factor + 1), Catch::Contains("the limit is 1024"));
}

} // namespace
} // namespace regent::test
