// The little of HTTP that monitoring needs: a read-only server, and a client for the commands.
#pragma once

#include <regent/error.hpp>

#include <spdlog/logger.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace regent::monitor {

struct HttpAddress {
  /// An IPv6 address is without its brackets.
  std::string host;
  std::uint16_t port = 0;
};

/// Takes HOST:PORT. An empty host stands for every IPv4 interface.
[[nodiscard]] Result<HttpAddress> parse_http_address(std::string_view text);
[[nodiscard]] std::string to_string(const HttpAddress& address);

struct HttpRequest {
  std::string path;
  /// Decoded.
  std::multimap<std::string, std::string> query{};
};

struct HttpResponse {
  int status = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
};

/// NetworkException if there is no answer.
[[nodiscard]] Result<HttpResponse> http_get(const HttpAddress& address, const HttpRequest& request);

struct HttpLimits {
  std::size_t threads = 8;
  std::size_t request_bytes = 8192;
  /// Past either of these two, the oldest connection that waits for its peer is closed.
  std::size_t connections = 64;
  std::size_t unread_bytes = std::size_t{64} << 20U;
  /// For the whole request, and for the whole response, however they trickle.
  std::chrono::milliseconds request_time{5'000};
  std::chrono::milliseconds response_time{30'000};
};

/// Answers one GET or HEAD on each connection. No thread ever waits for a peer, so slow ones hold
/// up neither other readers nor the destructor.
class HttpServer {
public:
  /// Called on several threads at once.
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  /// Connections wait until serve(). Port 0 takes any free one.
  [[nodiscard]] static Result<HttpServer> bind(const HttpAddress& address,
                                               std::shared_ptr<spdlog::logger> log,
                                               const HttpLimits& limits = {});

  HttpServer(HttpServer&& other) noexcept;
  HttpServer& operator=(HttpServer&&) = delete;
  /// Waits for the calls of the handler that are under way.
  ~HttpServer();

  [[nodiscard]] HttpAddress address() const;
  void serve(Handler handler);

private:
  class State;

  explicit HttpServer(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

} // namespace regent::monitor
