#include "runtime/listeners.hpp"

#include <catch2/catch.hpp>

namespace regent::test {

using Endpoints = std::vector<Endpoint>;

TEST_CASE("listener lists are read as Kafka reads them") {
  CHECK(*parse_listeners("PLAINTEXT://a.example:9092") ==
        Endpoints{{"PLAINTEXT", "a.example", 9092}});
  CHECK(*parse_listeners(" inside://[::1]:1 , OUT_2://:65535,") ==
        Endpoints{{"INSIDE", "::1", 1}, {"OUT_2", "0.0.0.0", 65535}});
  CHECK(*parse_listeners("A://[fe80::1%eth0]:9") == Endpoints{{"A", "fe80::1%eth0", 9}});
  CHECK(*parse_listeners("ssl://h:9") == Endpoints{{"SSL", "h", 9, "SSL"}});
}

TEST_CASE("a bad listener is refused with its cause") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"", "no listener"},
      {" , ", "no listener"},
      {"h:9092", "NAME://HOST:PORT"},
      {"://h:9092", "NAME://HOST:PORT"},
      {"A://h", "NAME://HOST:PORT"},
      {"A://[::1]", "NAME://HOST:PORT"},
      {"A B://h:1", "has a name"},
      {"A://h:", "port from 1"},
      {"A://h:0", "port from 1"},
      {"A://h:-1", "port from 1"},
      {"A://h:65536", "port from 1"},
      {"A://h:92x", "port from 1"},
      {"A://::1:9092", "brackets"},
      {"A://[::1:9092", "brackets"},
      {"A://[]:9092", "has a host"},
      {"A://h/x:9092", "has a host"},
      {"A://h:1,a://h:2", "repeats"},
  }));
  CAPTURE(text);
  const auto parsed = parse_listeners(text);
  REQUIRE_FALSE(parsed);
  CHECK_THAT(parsed.error().message, Catch::Contains(cause));
}

TEST_CASE("advertised.listeners replaces the addresses that it names") {
  const auto listeners = resolve_listeners("A://0.0.0.0:1,B://b:2", "a://a:3");
  CHECK(listeners->bound == Endpoints{{"A", "0.0.0.0", 1}, {"B", "b", 2}});
  CHECK(listeners->advertised == Endpoints{{"A", "a", 3}, {"B", "b", 2}});

  CHECK(resolve_listeners("A://a:1", std::nullopt)->advertised == Endpoints{{"A", "a", 1}});
  CHECK_THAT(resolve_listeners("A://a:1", "C://c:1").error().message, Catch::Contains("names C"));
  CHECK_THAT(resolve_listeners("A://a:1", "").error().message,
             Catch::StartsWith("advertised.listeners"));
}

} // namespace regent::test
