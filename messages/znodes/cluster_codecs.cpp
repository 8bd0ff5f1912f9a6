// The znodes that describe the cluster: its controller, brokers, features and allocations.
#include "messages/format.hpp"
#include "messages/wire/security_protocol.hpp"
#include "messages/znodes/codecs.hpp"
#include "messages/znodes/json.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <limits>

namespace regent::znodes {
namespace {

using json::Field;
using wire::security_protocols;

constexpr auto int32_least = std::numeric_limits<std::int32_t>::min();
constexpr auto int64_most = std::numeric_limits<std::int64_t>::max();
constexpr json::Range any_broker_range{"a broker id", int32_least};
constexpr json::Range port_range{"a port", 0, std::numeric_limits<std::uint16_t>::max()};

/// Kafka knows listeners and protocols by their names in capitals.
std::string capitals(std::string_view name) {
  return absl::AsciiStrToUpper({name.data(), name.size()});
}

/// The two members that list endpoints.
std::string endpoint_members(const std::vector<Endpoint>& endpoints) {
  std::vector<std::string> addresses;
  std::vector<std::string> protocols;
  for (const Endpoint& endpoint : endpoints) {
    const std::string listener = capitals(endpoint.listener);
    const bool ipv6 = endpoint.host.find(':') != std::string::npos;
    const std::string host = ipv6 ? fmt::format("[{}]", endpoint.host) : endpoint.host;
    addresses.push_back(json::quote(fmt::format("{}://{}:{}", listener, host, endpoint.port)));
    protocols.push_back(
        fmt::format("{}:{}", json::quote(listener), json::quote(endpoint.security_protocol)));
  }
  return fmt::format(R"("endpoints":[{}],"listener_security_protocol_map":{{{}}})",
                     fmt::join(addresses, ","), fmt::join(protocols, ","));
}

/// Brackets go around an IPv6 address in an endpoint, and are never a part of the host.
std::string checked_host(const Field& field, std::string_view host) {
  if (host.find_first_of("[]") != std::string_view::npos) {
    field.fail(fmt::format("has a bracket in the host {}", json::excerpt(host)));
  }
  return std::string(host);
}

Endpoint read_address(const Field& field) {
  constexpr std::string_view form = "an endpoint (NAME://HOST:PORT)";
  constexpr std::string_view separator = "://";
  const std::string_view text = field.text(form);
  const std::size_t name_end = text.find(separator);
  const std::size_t host_end = text.rfind(':');
  if (name_end == std::string_view::npos || name_end == 0 || host_end == name_end) {
    field.mismatch(form);
  }
  const auto port = json::parse_integer(text.substr(host_end + 1), port_range);
  if (!port) {
    field.mismatch(fmt::format("an endpoint with a port from 0 to {}", port_range.most));
  }
  std::string_view host = text.substr(0, host_end).substr(name_end + separator.size());
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  }
  return {capitals(text.substr(0, name_end)), checked_host(field, host),
          static_cast<std::uint16_t>(*port)};
}

bool is_security_protocol(std::string_view name) {
  return std::ranges::find(security_protocols, name) != security_protocols.end();
}

ConfigMap read_protocols(const Field& owner) {
  ConfigMap protocols;
  if (const auto map = owner.find("listener_security_protocol_map")) {
    map->each_member([&](std::string_view listener, const Field& field) {
      const std::string protocol = capitals(field.text("a security protocol"));
      if (!is_security_protocol(protocol)) {
        field.mismatch(fmt::format("one of {}", fmt::join(security_protocols, ", ")));
      }
      if (!protocols.emplace(capitals(listener), protocol).second) {
        field.fail("is given twice");
      }
    });
  }
  return protocols;
}

std::vector<Endpoint> read_endpoints(const Field& owner) {
  const ConfigMap protocols = read_protocols(owner);
  std::vector<Endpoint> endpoints;
  owner.at("endpoints").each_item([&](const Field& field) {
    Endpoint endpoint = read_address(field);
    const std::string& listener = endpoint.listener;
    if (std::ranges::find(endpoints, listener, &Endpoint::listener) != endpoints.end()) {
      field.fail(fmt::format("repeats the listener {}", json::excerpt(listener)));
    }
    // Before version 4 there is no map, and a listener is named after its protocol.
    const auto mapped = protocols.find(listener);
    endpoint.security_protocol = mapped != protocols.end() ? mapped->second : listener;
    if (!is_security_protocol(endpoint.security_protocol)) {
      field.fail(fmt::format("names the listener {}, which listener_security_protocol_map lacks",
                             json::excerpt(listener)));
    }
    endpoints.push_back(std::move(endpoint));
  });
  return endpoints;
}

} // namespace

std::string encode_controller(const Controller& controller, Timestamp now) {
  const std::string mark =
      controller.kind == Controller::Kind::Regent
          ? fmt::format(R"(,"regent":{{{}{}}})", endpoint_members(controller.endpoints),
                        controller.leaving ? R"(,"leaving":1)" : "")
          : "";
  return fmt::format(
      R"({{"version":2,"brokerid":{},"timestamp":"{}","kraftControllerEpoch":{}{}}})",
      controller.id, now.time_since_epoch().count(),
      controller.kind == Controller::Kind::KRaft ? 1 : -1, mark);
}

Result<Controller> decode_controller(std::string_view data) {
  return json::decode(data, [](const Field& root) {
    Controller controller{root.at("brokerid").id<BrokerId>(any_broker_range)};
    const auto kraft_epoch = root.find("kraftControllerEpoch");
    if (kraft_epoch && kraft_epoch->integer({"an epoch", int32_least}) >= 0) {
      controller.kind = Controller::Kind::KRaft;
    } else if (const auto mark = root.find("regent")) {
      controller.kind = Controller::Kind::Regent;
      controller.leaving = mark->find("leaving").has_value();
      if (mark->find("endpoints")) {
        controller.endpoints = read_endpoints(*mark);
      }
    }
    return controller;
  });
}

std::string encode_controller_epoch(ControllerEpoch epoch) {
  return fmt::to_string(epoch.value());
}

Result<ControllerEpoch> decode_controller_epoch(std::string_view data) {
  constexpr json::Range range{"an epoch"};
  if (const auto epoch = json::parse_integer(json::trimmed(data), range)) {
    return ControllerEpoch{static_cast<std::int32_t>(*epoch)};
  }
  return json::malformed(fmt::format("the content is {}, not {} ({} to {})", json::excerpt(data),
                                     range.name, range.least, range.most));
}

std::string encode_broker(const BrokerInfo& broker, Timestamp now) {
  // Readers of version 1 know only the first plaintext endpoint.
  const auto plain = std::ranges::find(broker.endpoints, "PLAINTEXT", &Endpoint::security_protocol);
  const bool has_plain = plain != broker.endpoints.end();
  std::string data = fmt::format(
      R"({{"version":5,"host":{},"port":{},{},"jmx_port":-1,"features":{{}},"timestamp":"{}")",
      has_plain ? json::quote(plain->host) : "null", has_plain ? int{plain->port} : -1,
      endpoint_members(broker.endpoints), now.time_since_epoch().count());
  if (broker.rack) {
    data += R"(,"rack":)" + json::quote(*broker.rack);
  }
  if (!broker.address.empty()) {
    data += R"(,"regent_address":)" + json::quote(broker.address);
  }
  return data + '}';
}

Result<BrokerInfo> decode_broker(BrokerId id, BrokerEpoch epoch, std::string_view data) {
  return json::decode(data, [&](const Field& root) {
    BrokerInfo broker{id, epoch};
    const auto version = root.find("version");
    if (version ? version->integer({"a version", 1}) > 1 : root.find("endpoints").has_value()) {
      broker.endpoints = read_endpoints(root);
    } else {
      const Field host = root.at("host");
      broker.endpoints.push_back({"PLAINTEXT", checked_host(host, host.text()),
                                  static_cast<std::uint16_t>(root.at("port").integer(port_range))});
    }
    if (const auto rack = root.find("rack")) {
      broker.rack = rack->text();
    }
    if (const auto address = root.find("regent_address")) {
      broker.address = address->text();
    }
    return broker;
  });
}

std::string encode_log_dir_notice(BrokerId broker) {
  return fmt::format(R"({{"version":1,"broker":{},"event":1}})", broker);
}

Result<BrokerId> decode_log_dir_notice(std::string_view data) {
  return json::decode(
      data, [](const Field& root) { return root.at("broker").id<BrokerId>({"a broker id"}); });
}

std::string encode_producer_id_block(const ProducerIdBlock& block) {
  return fmt::format(R"({{"version":1,"broker":{},"block_start":"{}","block_end":"{}"}})",
                     block.broker, block.first, block.last);
}

Result<ProducerIdBlock> decode_producer_id_block(std::string_view data) {
  if (json::trimmed(data).empty()) {
    return ProducerIdBlock{};
  }
  return json::decode(data, [](const Field& root) {
    ProducerIdBlock block{root.at("broker").id<BrokerId>(any_broker_range)};
    block.first = root.at("block_start").integer_or_digits({"a producer id", 0, int64_most});
    block.last =
        root.at("block_end").integer_or_digits({"the block's end", block.first - 1, int64_most});
    return block;
  });
}

std::string encode_empty_features(ProtocolVersion protocol) {
  return fmt::format(R"({{"version":{},"status":{},"features":{{}}}})",
                     protocol >= ProtocolVersion{3, 3} ? 2 : 1,
                     protocol >= ProtocolVersion{2, 7} ? 1 : 0);
}

Result<Features> decode_features(std::string_view data) {
  return json::decode(data, [](const Field& root) {
    Features features{root.at("status").integer({"a status", 0, 1}) == 1};
    root.at("features").each_member([&](std::string_view, const Field&) {
      features.empty = false;
    });
    return features;
  });
}

Result<Timestamp> decode_token_end(std::string_view data) {
  return json::decode(data, [](const Field& root) {
    constexpr json::Range range{"a time", std::numeric_limits<std::int64_t>::min(), int64_most};
    const std::int64_t expiry = root.at("expiryTimestamp").integer_or_digits(range);
    const std::int64_t latest = root.at("maxTimestamp").integer_or_digits(range);
    return Timestamp{std::chrono::milliseconds{std::min(expiry, latest)}};
  });
}

} // namespace regent::znodes
