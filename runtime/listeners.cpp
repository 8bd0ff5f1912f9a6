#include "runtime/listeners.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <string>

namespace regent {
namespace {

Error bad_listener(std::string_view text, std::string_view cause) {
  return {ErrorCode::InvalidConfig, fmt::format("listener \"{}\" {}", text, cause)};
}

bool only_alphanumerics_and(std::string_view marks, std::string_view text) {
  return std::ranges::all_of(text, [marks](char c) {
    return absl::ascii_isalnum(static_cast<unsigned char>(c)) ||
           marks.find(c) != std::string_view::npos;
  });
}

std::optional<std::uint16_t> parse_listener_port(std::string_view text, PortZero zero) {
  std::uint16_t port = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), port);
  if (failure != std::errc{} || end != text.end() || (port == 0 && zero == PortZero::Refused)) {
    return std::nullopt;
  }
  return port;
}

Result<Endpoint> parse_listener(std::string_view text, PortZero zero) {
  constexpr std::string_view separator = "://";
  const auto name_end = text.find(separator);
  const auto host_end = text.rfind(':');
  if (name_end == std::string_view::npos || name_end == 0 || host_end == name_end ||
      text.ends_with(']')) {
    return bad_listener(text, "is not of the form NAME://HOST:PORT");
  }
  const auto name = text.substr(0, name_end);
  if (!only_alphanumerics_and("_-.", name)) {
    return bad_listener(text, "has a name with more than letters, digits, '_', '-' and '.'");
  }
  const auto port = parse_listener_port(text.substr(host_end + 1), zero);
  if (!port) {
    return bad_listener(text, "needs a port from 1 to 65535");
  }

  auto host = text.substr(0, host_end).substr(name_end + separator.size());
  if (host.size() > 2 && host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host.find(':') != std::string_view::npos) {
    return bad_listener(text, "needs brackets around its IPv6 address, as in [::1]");
  }
  if (!only_alphanumerics_and("_-.:%", host)) {
    return bad_listener(text, "has a host that is neither a name nor an address");
  }

  Endpoint endpoint{.listener = absl::AsciiStrToUpper(std::string(name)),
                    .host = std::string(host.empty() ? "0.0.0.0" : host),
                    .port = *port};
  // These names imply their protocol, and must not be served in plain text by mistake.
  if (endpoint.listener == "SSL" || endpoint.listener == "SASL_SSL" ||
      endpoint.listener == "SASL_PLAINTEXT") {
    endpoint.security_protocol = endpoint.listener;
  }
  return endpoint;
}

} // namespace

Result<std::vector<Endpoint>> parse_listeners(std::string_view text, PortZero zero) {
  const std::vector<std::string> items =
      absl::StrSplit(std::string(text), ',', absl::SkipWhitespace());
  std::vector<Endpoint> endpoints;
  for (auto item : items) {
    absl::StripAsciiWhitespace(&item);
    auto endpoint = parse_listener(item, zero);
    if (!endpoint) {
      return endpoint.error();
    }
    if (std::ranges::count(endpoints, endpoint->listener, &Endpoint::listener) > 0) {
      return bad_listener(item, "repeats the name of another");
    }
    endpoints.push_back(*std::move(endpoint));
  }
  if (endpoints.empty()) {
    return Error{ErrorCode::InvalidConfig,
                 "no listener is given; write one as in PLAINTEXT://HOST:9092"};
  }
  return endpoints;
}

Result<Listeners> resolve_listeners(std::string_view listeners,
                                    std::optional<std::string_view> advertised, PortZero zero) {
  const auto bound = parse_listeners(listeners, zero);
  if (!bound) {
    return bound.error();
  }
  Listeners result{.bound = *bound, .advertised = *bound};
  if (!advertised) {
    return result;
  }
  const auto shown = parse_listeners(*advertised, zero);
  if (!shown) {
    return Error{shown.error().code, "advertised.listeners: " + shown.error().message};
  }
  for (const auto& endpoint : *shown) {
    const auto place = std::ranges::find(result.advertised, endpoint.listener, &Endpoint::listener);
    if (place == result.advertised.end()) {
      return Error{ErrorCode::InvalidConfig,
                   fmt::format("advertised.listeners names {}, which is not among the listeners",
                               endpoint.listener)};
    }
    *place = endpoint;
  }
  return result;
}

std::vector<Endpoint> with_bound_ports(std::vector<Endpoint> advertised,
                                       const std::vector<Endpoint>& bound) {
  for (auto& endpoint : advertised) {
    const auto found = std::ranges::find(bound, endpoint.listener, &Endpoint::listener);
    if (endpoint.port == 0 && found != bound.end()) {
      endpoint.port = found->port;
    }
  }
  return advertised;
}

} // namespace regent
