// The server by itself, on loopback.
#include "tests/monitor/sockets.hpp"
#include "tests/monitor/watched_cluster.hpp"
#include "tests/support/eventually.hpp"

#include <future>

namespace regent::test {
namespace {

using monitor::HttpServer;

/// More than the kernel takes from a server for a peer that does not read.
constexpr std::size_t large_body = std::size_t{24} << 20U;

Result<HttpServer> bind_loopback(std::uint16_t port, const monitor::HttpLimits& limits = {}) {
  return HttpServer::bind({loopback, port}, std::make_shared<spdlog::logger>("test"), limits);
}

/// It answers /large with that many bytes, and any other path with its parameter `say`.
struct Echo {
  explicit Echo(const monitor::HttpLimits& limits = {}) : server(*bind_loopback(0, limits)) {
    server.serve([](const monitor::HttpRequest& request) {
      const auto say = request.query.find("say");
      if (request.path == "/large") {
        return monitor::HttpResponse{200, std::string(large_body, 'x')};
      }
      return monitor::HttpResponse{200, say == request.query.end() ? "hello" : say->second};
    });
  }

  [[nodiscard]] std::string exchange(std::string_view request) const {
    return read_to_end(having_sent(port, request));
  }
  [[nodiscard]] bool answers() const {
    return exchange("GET / HTTP/1.1\r\n\r\n").ends_with("hello");
  }

  HttpServer server;
  std::uint16_t port = server.address().port;
};

/// One thread, and time limits that no test outlasts.
monitor::HttpLimits tireless() {
  return {.threads = 1, .request_time = 1h, .response_time = 1h};
}

} // namespace

TEST_CASE("an address is HOST:PORT, with IPv6 in brackets") {
  for (const char* text : {"regent1:9404", "127.0.0.1:0", "[::1]:65535"}) {
    CHECK(to_string(*monitor::parse_http_address(text)) == text);
  }
  CHECK(monitor::parse_http_address("[::1]:1")->host == "::1");
  CHECK(monitor::parse_http_address(":1")->host == "0.0.0.0");
  for (const char* text : {"", "9404", "host", "host:", "host:65536", "host:-1", "::1:9404",
                           "[::1]", "http://host:1", "host:1/", "a:1,", "a:1,B://b:2"}) {
    CAPTURE(text);
    CHECK_THAT(monitor::parse_http_address(text).error().message, Contains("HOST:PORT"));
  }
}

TEST_CASE("a port is not shared with another server") {
  const Echo first;
  CHECK_THAT(bind_loopback(first.port).error().message,
             Contains(loopback_address(first.port)) && Contains("in use"));
}

TEST_CASE("any name reaches the server as it was given") {
  const Echo echo;
  const std::string name = "a b+c&d=e?f#g%41/\r\n\"\xff{}";
  CHECK(monitor::http_get(echo.server.address(), {"/", {{"say", name}}})->body == name);
}

TEST_CASE("only GET and HEAD are served, and bad requests are refused") {
  const Echo echo;
  CHECK_THAT(echo.exchange("HEAD / HTTP/1.0\r\n\r\n"), Catch::StartsWith("HTTP/1.1 200") &&
                                                           Contains("Content-Length: 5") &&
                                                           Catch::EndsWith("\r\n\r\n"));
  for (const std::string method : {"POST", "PUT", "DELETE", "PATCH"}) {
    CHECK_THAT(echo.exchange(method + " / HTTP/1.1\r\nContent-Length: 9999999999\r\n\r\nab"),
               Catch::StartsWith("HTTP/1.1 405") && Contains("Allow: GET, HEAD"));
  }
  CHECK_THAT(echo.exchange("\x01\xff nonsense\r\n\r\n"), Catch::StartsWith("HTTP/1.1 400"));
  CHECK_THAT(echo.exchange("GET /" + std::string(10'000, 'a')), Catch::StartsWith("HTTP/1.1 431"));
  CHECK_THAT(echo.exchange("GET / HTTP/1.1\r\nRange: bytes=0-1,0-1\r\nAccept-Encoding: br\r\n\r\n"),
             Catch::StartsWith("HTTP/1.1 200") && Catch::EndsWith("\r\n\r\nhello"));
}

TEST_CASE("peers that never finish hold up neither others nor the server's end") {
  std::vector<Descriptor> peers;
  {
    const Echo echo(tireless());
    peers.push_back(having_sent(echo.port, ""));
    peers.push_back(having_sent(echo.port, "GET / HT"));
    peers.push_back(never_reading(echo.port, "/large"));
    CHECK(echo.answers());
  }
  for (const Descriptor& peer : peers) {
    CHECK(read_to_end(peer).size() < large_body);
  }
}

TEST_CASE("a peer is dropped past each limit, and others are served") {
  monitor::HttpLimits limits = tireless();
  SECTION("the time for a request") {
    limits.request_time = 50ms;
    const Echo echo(limits);
    CHECK(echo.exchange("GET / HT").empty());
  }
  SECTION("the time for a response") {
    limits.response_time = 50ms;
    const Echo echo(limits);
    const Descriptor peer = never_reading(echo.port, "/large");
    CHECK(eventually([&] { return !send_all(peer, "x"); }));
  }
  SECTION("connections") {
    limits.connections = 2;
    const Echo echo(limits);
    const std::array silent{having_sent(echo.port, ""), having_sent(echo.port, "")};
    CHECK(echo.answers());
    CHECK(read_to_end(silent[0]).empty());
  }
  SECTION("unread bytes") {
    limits.unread_bytes = large_body / 2;
    const Echo echo(limits);
    const Descriptor older = never_reading(echo.port, "/large");
    const Descriptor newer = never_reading(echo.port, "/large");
    CHECK(read_to_end(newer).size() > large_body);
    CHECK(read_to_end(older).size() < large_body);
  }
}

TEST_CASE("closing frees a thread that waits for the controller") {
  std::promise<event::Request> submitted;
  monitor::Inquirer inquirer(
      [&submitted](event::Request request) { submitted.set_value(std::move(request)); }, 1h);
  auto asked = std::async(std::launch::async, [&] { return inquirer.ask(DescribeCluster{}); });
  const event::Request request = submitted.get_future().get();
  inquirer.close();
  CHECK_THAT(std::get<Error>(asked.get().response).message, Contains("stopping"));
  // The controller may still answer.
  request.reply({ClusterState{}});
}

} // namespace regent::test
