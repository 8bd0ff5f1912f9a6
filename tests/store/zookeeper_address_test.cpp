#include "runtime/store/zookeeper_address.hpp"

#include <catch2/catch.hpp>

using namespace regent;

TEST_CASE("a ZooKeeper address is read as Kafka reads it") {
  const auto [text, servers, chroot] = GENERATE(table<std::string, std::string, std::string>({
      {"zk", "zk:2181", ""},
      {"zk:2182/", "zk:2182", ""},
      {" a:1, b-2.example:65535 ,/kafka/one/ ", "a:1,b-2.example:65535", "/kafka/one"},
      {"[::1]:7,[fe80::1%eth0]/k", "[::1]:7,[fe80::1%eth0]:2181", "/k"},
      {"a:1/k,b:1/k", "a:1", "/k,b:1/k"},
  }));
  const auto address = parse_zookeeper_address(text);
  REQUIRE(address);
  CHECK(server_list(*address) == servers);
  CHECK(address->chroot == chroot);
}

TEST_CASE("a bad ZooKeeper address is refused with its cause") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"", "names no server"},
      {",/kafka", "names no server"},
      {"zk://a:1", "is a URL"},
      {":2181", "\":2181\" has no host"},
      {"a:1,b:", "\"b:\" needs a port"},
      {"a:0", "needs a port"},
      {"a:-1", "needs a port"},
      {"a:65536", "needs a port"},
      {"a:21x", "needs a port"},
      {"[::1]x1", "needs a port"},
      {"[::1", "lacks a closing bracket"},
      {"::1", "IPv6 address in brackets"},
      {"a:1 b:1", "commas between servers"},
      {"a b", "a character that no host name has"},
      {"a/x//y", "the ZooKeeper chroot \"/x//y\" has a part that is empty"},
      {"a/" + std::string(128, 'x'), "is 129 bytes long"},
  }));
  const auto address = parse_zookeeper_address(text);
  REQUIRE_FALSE(address);
  CHECK_THAT(address.error().message, Catch::Contains(cause));
}
