#include "messages/wire/frame.hpp"
#include "tests/wire/arbitrary.hpp"

#include <absl/strings/escaping.h>
#include <catch2/catch.hpp>

namespace regent::wire::test {
namespace {

using Catch::Contains;

/// Decodes a body and encodes it again.
using Recode = std::function<Result<Bytes>(std::string_view)>;

template <class Message>
void visit_versions(const std::function<void(const Bytes&, const Recode&)>& check, int seeds) {
  const Api& api = Message::api;
  for (Version version = api.versions.min; version <= api.versions.max; ++version) {
    for (int seed = 0; seed < seeds; ++seed) {
      INFO(api.name << " v" << version << ", seed " << seed);
      check(*encode(arbitrary<Message>(seed, version), version), [version](std::string_view body) {
        const auto message = decode<Message>(body, version);
        return message ? encode(*message, version) : message.error();
      });
    }
  }
}

void for_each_body(int seeds, const std::function<void(const Bytes&, const Recode&)>& check) {
  std::apply(
      [&]<class... Messages>(const Messages&...) { (visit_versions<Messages>(check, seeds), ...); },
      AllMessages{});
}

template <class Message>
std::string complaint(const Bytes& body, Version version) {
  const auto message = decode<Message>(body, version);
  return message ? "none" : message.error().message;
}

Bytes unhex(const std::string& hex) {
  return absl::HexStringToBytes(hex);
}

TEST_CASE("every message survives a round trip at every version") {
  for_each_body(20,
                [](const Bytes& body, const Recode& recode) { REQUIRE(*recode(body) == body); });
}

TEST_CASE("a message that is cut short anywhere is refused") {
  for_each_body(2, [](const Bytes& body, const Recode& recode) {
    std::size_t accepted = 0;
    for (std::size_t size = 0; size < body.size(); ++size) {
      accepted += recode(body.substr(0, size)) ? 1 : 0;
    }
    REQUIRE(accepted == 0);
  });
}

TEST_CASE("a damaged message is refused, or read as one that is no longer") {
  std::mt19937 random(1);
  for_each_body(10, [&](Bytes body, const Recode& recode) {
    for (int damage = 0; damage < 3 && !body.empty(); ++damage) {
      body[random() % body.size()] = static_cast<char>(random());
      const auto recoded = recode(body);
      REQUIRE((recoded ? recoded->size() <= body.size()
                       : recoded.error().code == ErrorCode::InvalidRequest));
    }
  });
}

TEST_CASE("a length is not believed") {
  CHECK_THAT(complaint<DeleteTopicsRequest>(unhex("7fffffff0000"), 0),
             Contains("a length is 2147483647, with 2 bytes left"));
  CHECK_THAT(complaint<DeleteTopicsRequest>(unhex("fffffffe"), 0), Contains("a length is -2"));
  CHECK_THAT(complaint<DeleteTopicsRequest>(unhex("ffffffff"), 0), Contains("null"));
  CHECK_THAT(complaint<DeleteTopicsRequest>(unhex("000000017fff61"), 0), Contains("is 32767"));
  CHECK_THAT(complaint<DeleteTopicsRequest>(unhex("ffffffff0f"), 4), Contains("is 4294967294"));
  CHECK_THAT(complaint<DeleteTopicsRequest>(unhex("ffffffff1f"), 4), Contains("varint"));
  CHECK_THAT(complaint<DeleteTopicsRequest>(unhex("808080808000"), 4), Contains("varint"));
  CHECK_THAT(complaint<UpdateMetadataResponse>(unhex("0000ffffffff0f"), 8), Contains("it ends"));
  CHECK_THAT(complaint<UpdateMetadataResponse>(unhex("00000100ffff03"), 8), Contains("it ends"));
}

TEST_CASE("the limits hold even where the bytes are there") {
  const auto count = [](std::size_t number) { return encode_size_prefix(number); };
  const Bytes plenty(2 * (max_array_count + 1), '\0');
  CHECK_THAT(complaint<DeleteTopicsRequest>(count(max_array_count + 1) + plenty, 0),
             Contains("an array of 2000001 is over the limit"));
  // One topic with no name and a count of each kind, and then the array of its placements.
  CHECK_THAT(complaint<CreateTopicsRequest>(
                 count(1) + Bytes(8, '\0') + count(max_message_rows) + plenty, 0),
             Contains("limit of 2000000 rows"));
  CHECK_THAT(complaint<ApiVersionsRequest>(unhex("818002") + plenty, 3),
             Contains("a string of 32768 bytes"));

  const TopicPartitions swollen{Bytes(max_string_bytes, 'n'), std::vector<PartitionId>(10'000)};
  CHECK_THAT(complaint<ElectLeadersRequest>(
                 *encode(ElectLeadersRequest{.topics = std::vector{swollen}}, 2), 2),
             Contains("partitions with their names"));
}

TEST_CASE("tagged fields are skipped at every level") {
  const auto message = decode<ControlledShutdownResponse>(unhex("0000"
                                                                "02"
                                                                "0261"
                                                                "00000005"
                                                                "010902aaaa"
                                                                "020000"
                                                                "8101"
                                                                "01bb"),
                                                          3);
  REQUIRE(message);
  REQUIRE(message->remaining.size() == 1);
  CHECK(message->remaining[0].topic == "a");
  CHECK(message->remaining[0].partition == PartitionId(5));
}

TEST_CASE("what a version cannot hold is not encoded") {
  CHECK(encode(DeleteTopicsRequest{}, 7).error().code == ErrorCode::UnsupportedVersion);
  CHECK(decode<DeleteTopicsRequest>("", -1).error().code == ErrorCode::UnsupportedVersion);
  CHECK_FALSE(encode(DeleteTopicsRequest{.names = {Bytes(max_string_bytes + 1, 'n')}}, 0));
  const DeleteTopicsResponse nameless{.topics = {{.id = {}}}};
  CHECK_FALSE(encode(nameless, 5));
  CHECK(encode(nameless, 6));
}

TEST_CASE("a frame's size is checked") {
  CHECK(*decode_size_prefix(encode_size_prefix(max_frame_bytes)) == max_frame_bytes);
  CHECK_FALSE(decode_size_prefix(encode_size_prefix(max_frame_bytes + 1)));
  CHECK_FALSE(decode_size_prefix(unhex("ffffffff")));
  CHECK_THAT(decode_size_prefix(unhex("16030100")).error().message, Contains("TLS"));
}

TEST_CASE("headers have Kafka's exceptions") {
  const RequestHeader shutdown{ApiKey::ControlledShutdown, 0, CorrelationId(1), "c"};
  const Bytes payload = request_payload(controlled_shutdown_api, shutdown, {.head = "x"}).joined();
  CHECK(payload == unhex("0007000000000001") + "x");
  CHECK(*request_body(controlled_shutdown_api, payload) == "x");

  const RequestHeader versions{ApiKey::ApiVersions, 3, CorrelationId(1), std::nullopt};
  CHECK(request_payload(api_versions_api, versions, {}).joined() ==
        unhex("0012000300000001ffff00"));
  CHECK(response_payload(api_versions_api, versions, "").joined() == unhex("00000001"));
}

} // namespace
} // namespace regent::wire::test
