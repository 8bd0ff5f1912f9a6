#include "actors/controller/rules/preflight.hpp"

#include "actors/controller/rules/obstacles.hpp"
#include "messages/config_values.hpp"
#include "messages/format.hpp"
#include "messages/names.hpp"
#include "messages/printable.hpp"
#include "messages/security/keys.hpp"
#include "messages/security/obstacles.hpp"

#include <absl/strings/ascii.h>

#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>
#include <array>

namespace regent {
namespace {

template <class... Args>
Error cannot_serve(fmt::format_string<Args...> format, Args&&... args) {
  return failure(ErrorCode::InvalidConfig, format, std::forward<Args>(args)...);
}

/// One spelling for each address, found without asking DNS.
std::string canonical_host(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) {
    text = text.substr(1, text.size() - 2);
  }
  auto host = absl::AsciiStrToLower(std::string(text));
  if (host.ends_with('.')) {
    host.pop_back();
  }
  in6_addr address{};
  std::array<char, INET6_ADDRSTRLEN> spelling{};
  if (inet_pton(AF_INET6, host.c_str(), &address) == 1 &&
      inet_ntop(AF_INET6, &address, spelling.data(), INET6_ADDRSTRLEN) != nullptr) {
    host = spelling.data();
    constexpr std::string_view mapped_v4 = "::ffff:";
    if (host.starts_with(mapped_v4) && host.find('.') != std::string::npos) {
      host.erase(0, mapped_v4.size());
    }
  }
  return host == "localhost" ? "127.0.0.1" : host;
}

bool is_wildcard_host(std::string_view text) {
  const auto host = canonical_host(text);
  return host.empty() || host == "0.0.0.0" || host == "::" || host == "0" || host == "*";
}

bool is_loopback_host(std::string_view text) {
  const auto host = canonical_host(text);
  in_addr address{};
  return host == "::1" || host.ends_with(".localhost") ||
         (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &address) == 1);
}

bool is_this_host(const ControllerSetup& self, std::string_view text) {
  const auto host = canonical_host(text);
  return is_loopback_host(host) || std::ranges::any_of(self.local_hosts, [&](const auto& local) {
           return canonical_host(local) == host;
         });
}

std::set<std::string> listener_names(const std::vector<Endpoint>& endpoints) {
  std::set<std::string> names;
  for (const auto& endpoint : endpoints) {
    names.insert(config::listener_name(endpoint.listener));
  }
  return names;
}

Error check_own_endpoint(const Endpoint& own) {
  if (is_wildcard_host(own.host)) {
    return cannot_serve(
        "listener {} would advertise the wildcard address \"{}\", to which no broker "
        "can connect; advertise a name or an address of this host",
        own.listener, own.host);
  }
  if (own.port == 0) {
    return cannot_serve("listener {} would advertise port 0, to which no broker can connect; "
                        "advertise the port on which it listens",
                        own.listener);
  }
  return {};
}

Error check_addresses(const ControllerSetup& self, const Endpoint& own, const BrokerInfo& broker) {
  for (const auto& theirs : broker.endpoints) {
    if (config::listener_name(own.listener) == config::listener_name(theirs.listener) &&
        own.security_protocol != theirs.security_protocol) {
      return cannot_serve("listener {} of broker {} uses {}, and Regent's uses {}; give Regent the "
                          "brokers' listener.security.protocol.map and security settings",
                          theirs.listener, broker.id, theirs.security_protocol,
                          own.security_protocol);
    }
    if (own.port == theirs.port && canonical_host(own.host) == canonical_host(theirs.host)) {
      return cannot_serve("listener {} would advertise {}:{}, which is the address of broker {}; "
                          "give Regent an address of its own",
                          own.listener, own.host, own.port, broker.id);
    }
    if (config::listener_name(own.listener) == config::listener_name(theirs.listener) &&
        is_loopback_host(own.host) && !is_this_host(self, theirs.host)) {
      return cannot_serve(
          "listener {} would advertise the loopback address {}, but broker {} is on "
          "another host, {}; advertise an address that it can reach",
          own.listener, own.host, broker.id, theirs.host);
    }
  }
  return {};
}

/// All but that some of its listeners are missing.
std::vector<Error> lasting_obstacles(const ControllerSetup& self, const BrokerInfo& broker) {
  std::vector<Error> found;
  if (broker.id == self.id) {
    found.push_back(
        cannot_serve("id {} is in use by a broker; give Regent an id that no broker has", self.id));
  }
  for (const auto& own : self.endpoints) {
    if (auto error = check_addresses(self, own, broker)) {
      found.push_back(std::move(error));
    }
  }
  return found;
}

Error other_names(const ControllerSetup& self, const BrokerInfo& broker) {
  return cannot_serve("the listener names of broker {} are [{}], but Regent's are [{}]; give "
                      "Regent one listener for each of the brokers' names",
                      broker.id, fmt::join(listener_names(broker.endpoints), ", "),
                      fmt::join(listener_names(self.endpoints), ", "));
}

std::size_t shared_listeners(const ControllerSetup& self, const BrokerInfo& broker) {
  return std::ranges::count_if(
      listener_names(broker.endpoints),
      [ours = listener_names(self.endpoints)](const auto& name) { return ours.contains(name); });
}

bool are_strangers(const ControllerSetup& self, const BrokerInfo& broker) {
  return shared_listeners(self, broker) == 0 &&
         !(self.endpoints.empty() && broker.endpoints.empty());
}

Error first_obstacle(const std::vector<Error>& obstacles) {
  return obstacles.empty() ? Error{} : obstacles.front();
}

} // namespace

Error check_self(const ControllerSetup& self) {
  if (self.id.value() < 0) {
    return cannot_serve(
        "id {} is negative, which brokers take to mean that there is no controller; "
        "choose an id of 0 or more that no broker has",
        self.id);
  }
  for (const auto& [key, value] : self.settings) {
    if (auto error = check_setting(key, value)) {
      return error;
    }
  }
  const auto highest =
      config::parse_integer(config::value_of(self.settings, "reserved.broker.max.id"));
  if (highest && self.id.value() > *highest) {
    return cannot_serve("id {} is above reserved.broker.max.id, so a new broker may be given it; "
                        "choose an id of at most {}",
                        self.id, *highest);
  }
  std::set<std::string> names;
  for (const auto& endpoint : self.endpoints) {
    if (!names.insert(config::listener_name(endpoint.listener)).second) {
      return cannot_serve("listener {} is given twice; give each name once", endpoint.listener);
    }
    if (auto error = check_own_endpoint(endpoint)) {
      return error;
    }
  }
  std::set<std::string> modules;
  for (const Module& module : self.modules) {
    if (const Error error = check_topic_name(module.name, "module")) {
      return cannot_serve("{}", printable(error.message));
    }
    if ((module.name + ".").starts_with("regent.") || !modules.insert(module.name).second) {
      return cannot_serve("the name of module {} is taken; give it another", module.name);
    }
  }
  return {};
}

std::vector<Error> registration_obstacles(const ControllerSetup& self, const BrokerInfo& broker) {
  std::vector<Error> found = lasting_obstacles(self, broker);
  if (are_strangers(self, broker) ||
      shared_listeners(self, broker) < listener_names(broker.endpoints).size()) {
    found.push_back(other_names(self, broker));
  }
  return found;
}

std::vector<Error> config_obstacles(std::string_view holder, const ConfigMap& config,
                                    const std::vector<Endpoint>& listeners) {
  struct Obstacle {
    std::string_view key;
    /// A switch stands in the way when it is on, any other key when it has a value.
    bool is_switch = false;
    std::string_view cause;
  };
  static constexpr auto obstacles = std::to_array<Obstacle>({
      {"create.topic.policy.class.name", false, "Regent would create topics without that policy"},
      {"zookeeper.metadata.migration.enable", true, "Regent cannot take part in a KRaft migration"},
  });
  std::vector<Error> found = security::unserved(holder, config, listeners);
  for (const auto& [key, is_switch, cause] : obstacles) {
    const auto value = config::value_of(config, key);
    if (is_switch ? config::parse_bool(value).value_or(false) : !value.empty()) {
      found.push_back(
          cannot_serve("{} has {}={}, and {}; remove that setting, or leave this cluster "
                       "to Kafka's own controller",
                       holder, key, value, cause));
    }
  }
  constexpr std::string_view protocol_key = "inter.broker.protocol.version";
  const auto protocol = config::value_of(config, protocol_key);
  if (!protocol.empty() && check_setting(protocol_key, protocol)) {
    found.push_back(cannot_serve(
        "{} has {}={}, which Regent does not speak; set it on the brokers to "
        "a version from {} to {}",
        holder, protocol_key, protocol, to_string(oldest_protocol), to_string(newest_protocol)));
  }
  return found;
}

std::vector<Error> broker_obstacles(const ControllerSetup& self, const BrokerInfo& broker,
                                    const ConfigMap& config) {
  auto found = config_obstacles(fmt::format("broker {}", broker.id), config, broker.endpoints);
  std::ranges::move(security::laxities(self.settings, broker, config), std::back_inserter(found));
  for (const std::string& name :
       {security::inter_broker_listener(config),
        config::listener_name(config::value_of(config, "control.plane.listener.name"))}) {
    if (listener_names(broker.endpoints).contains(name) &&
        !listener_names(self.endpoints).contains(name) && !are_strangers(self, broker)) {
      found.push_back(cannot_serve("broker {} calls its controller on listener {}, which Regent "
                                   "lacks; give it one of that name",
                                   broker.id, name));
    }
  }
  return found;
}

Error check_registration(const ControllerSetup& self, const BrokerInfo& broker) {
  return first_obstacle(registration_obstacles(self, broker));
}

Error check_newcomer(const ControllerSetup& self, const BrokerInfo& broker) {
  const Error error = first_obstacle(lasting_obstacles(self, broker));
  return !error && are_strangers(self, broker) ? other_names(self, broker) : error;
}

Error check_broker_config(const ControllerSetup& self, const BrokerInfo& broker,
                          const ConfigMap& config) {
  return first_obstacle(broker_obstacles(self, broker, config));
}

} // namespace regent
