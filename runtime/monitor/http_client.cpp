#include "messages/format.hpp"
#include "runtime/listeners.hpp"
#include "runtime/monitor/http.hpp"

#include <httplib.h>

namespace regent::monitor {

namespace {

constexpr std::chrono::seconds connect_limit{5};
/// Well above the time for which a server waits for its controller.
constexpr std::chrono::seconds silence_limit{30};

} // namespace

Result<HttpAddress> parse_http_address(std::string_view text) {
  const auto parsed = parse_listeners(fmt::format("HTTP://{}", text), PortZero::MeansAnyFree);
  if (!parsed || text.find(',') != std::string_view::npos) {
    return failure(ErrorCode::InvalidConfig,
                   "--http takes HOST:PORT, as in 127.0.0.1:9404 or [::1]:9404, and was given "
                   "\"{}\"",
                   text);
  }
  return HttpAddress{parsed->front().host, parsed->front().port};
}

std::string to_string(const HttpAddress& address) {
  return address.host.find(':') == std::string::npos
             ? fmt::format("{}:{}", address.host, address.port)
             : fmt::format("[{}]:{}", address.host, address.port);
}

Result<HttpResponse> http_get(const HttpAddress& address, const HttpRequest& request) {
  httplib::Client client(address.host, address.port);
  client.set_connection_timeout(connect_limit.count());
  client.set_read_timeout(silence_limit.count());
  auto result = client.Get(request.path, request.query, httplib::Headers());
  if (result) {
    return HttpResponse{result->status, std::move(result->body),
                        result->get_header_value("Content-Type")};
  }
  const bool connected = result.error() != httplib::Error::Connection &&
                         result.error() != httplib::Error::ConnectionTimeout;
  return failure(ErrorCode::NetworkException,
                 "{} {}. Is that the --http address of a `regent run`?",
                 connected ? "no HTTP answer came from" : "cannot connect to", to_string(address));
}

} // namespace regent::monitor
