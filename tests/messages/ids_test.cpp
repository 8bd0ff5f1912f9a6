#include "messages/format.hpp"

#include <catch2/catch.hpp>

using namespace regent;

TEST_CASE("a topic id has Kafka's text form") {
  TopicId id;
  id.bytes.back() = 1;
  CHECK(to_string(id) == "AAAAAAAAAAAAAAAAAAAAAQ");
  CHECK(parse_topic_id("AAAAAAAAAAAAAAAAAAAAAQ") == id);
  CHECK_FALSE(parse_topic_id("AAAA"));
  CHECK_FALSE(parse_topic_id("AAAAAAAAAAAAAAAAAAAA+/"));
}

TEST_CASE("ids print as their numbers") {
  const BrokerList brokers{BrokerId{1}, BrokerId{2}};
  const TopicPartition partition{"orders", PartitionId{3}};
  CHECK(fmt::format("{} on {}", partition, brokers) == "orders-3 on [1, 2]");
}
