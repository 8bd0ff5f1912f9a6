// The replies are spelt out byte by byte from Kafka's schemas, so as to share nothing with
// Regent's.
#include "messages/wire/addresses.hpp"

#include <catch2/catch.hpp>

namespace regent::test {
namespace {

using namespace std::string_literals;

std::string readdressed(wire::ApiKey key, wire::Version version, const std::string& body) {
  const Membership members{
      .brokers = {{.id = BrokerId(1), .endpoints = {{"IN", "i", 1}, {"OUT", "out", 2}}}},
      .controller = BrokerInfo{.id = BrokerId(9), .endpoints = {{"OUT", "reg", 3}}}};
  const auto payload = wire::readdress({key, version}, "corr" + body, members, "OUT");
  return payload ? payload->substr(4) : payload.error().message;
}

TEST_CASE("a reply gets the addresses of the client's listener, and keeps all else") {
  using enum wire::ApiKey;
  const std::string zero = "\0\0\0\0"s;
  const auto number = [](char value) { return "\0\0\0"s + value; };
  const auto old_node = [&](char id, const std::string& host, char port) {
    return number(id) + '\0' + static_cast<char>(host.size()) + host + number(port);
  };
  const auto node = [&](char id, const std::string& host, char port) {
    return number(id) + static_cast<char>(host.size() + 1) + host + number(port);
  };

  // Node 5 is unknown.
  CHECK(readdressed(Metadata, 0,
                    number(3) + old_node(1, "i", 1) + old_node(5, "i", 1) + old_node(9, "i", 1) +
                        "rest") ==
        number(2) + old_node(1, "out", 2) + old_node(9, "reg", 3) + "rest");
  const auto metadata = [&](const std::string& row) {
    return '\0' + number(7) + '\2' + row + "\2r\0rest"s;
  };
  CHECK(readdressed(Metadata, 12, metadata(node(1, "i", 1))) == metadata(node(1, "out", 2)));

  const auto cluster = [&](const std::string& row) {
    return '\0' + zero + "\0\0\0\1\2c"s + number(9) + '\2' + row + "\0\0rest"s;
  };
  CHECK(readdressed(DescribeCluster, 1, cluster(node(1, "i", 1))) == cluster(node(1, "out", 2)));

  CHECK(readdressed(FindCoordinator, 0, "\0\0"s + old_node(1, "i", 1)) ==
        "\0\0"s + old_node(1, "out", 2));
  CHECK(readdressed(FindCoordinator, 2, zero + "\0\0\xff\xff"s + old_node(1, "i", 1)) ==
        zero + "\0\0\xff\xff"s + old_node(1, "out", 2));
  const auto coordinators = [&](const std::string& row, char error) {
    return '\0' + zero + "\2\2g" + row + '\0' + error + "\0\0\0"s;
  };
  CHECK(readdressed(FindCoordinator, 4, coordinators(node(1, "i", 1), 0)) ==
        coordinators(node(1, "out", 2), 0));
  CHECK(readdressed(FindCoordinator, 4, coordinators(node(5, "i", 1), 0)) ==
        coordinators("\xff\xff\xff\xff\1\xff\xff\xff\xff", 15));

  CHECK(readdressed(DescribeConfigs, 0, "any") == "any");
  CHECK_THAT(readdressed(Metadata, 0, "x"), Catch::Contains("malformed"));
}

TEST_CASE("a reply whose addresses cannot be found is not asked for on another listener") {
  using enum wire::ApiKey;
  CHECK(wire::can_readdress({Metadata, 12}));
  CHECK(wire::can_readdress({DescribeConfigs, 4}));
  CHECK_FALSE(wire::can_readdress({Metadata, 13}));
  CHECK_FALSE(wire::can_readdress({Produce, 10}));
}

} // namespace
} // namespace regent::test
