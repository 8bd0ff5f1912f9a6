#include "messages/settings.hpp"

#include "messages/config_values.hpp"
#include "messages/format.hpp"
#include "messages/security/keys.hpp"
#include "messages/setting_keys.hpp"
#include "messages/wire/security_protocol.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <type_traits>

namespace regent {
namespace {

/// Takes a value into the settings, or says what the value must be and leaves them as they were.
using Reader = std::optional<std::string> (*)(std::string_view value, Settings& settings);
/// Whether one broker's settings are safer for the cluster than another's.
using Caution = bool (*)(const Settings& one, const Settings& other);

/// A key of a broker's own is known only so that giving it can be refused with a reason.
enum class Scope : std::uint8_t { Cluster, Process, BrokersOwn };

struct SettingKey {
  std::string_view name;
  Scope scope = Scope::Process;
  Reader read = nullptr;
  Caution safer = nullptr;
};

constexpr std::int64_t max_int = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t max_short = std::numeric_limits<std::int16_t>::max();
constexpr std::int64_t max_long = std::numeric_limits<std::int64_t>::max();

template <auto Field>
bool lower(const Settings& one, const Settings& other) {
  return one.*Field < other.*Field;
}

template <auto Field>
std::optional<std::string> read_flag(std::string_view value, Settings& settings) {
  const auto flag = config::parse_bool(value);
  if (!flag) {
    return "it must be true or false";
  }
  settings.*Field = *flag;
  return std::nullopt;
}

template <std::int64_t Least, std::int64_t Most>
std::optional<std::string> check_number(std::string_view value, Settings& /*settings*/) {
  const auto number = config::parse_integer(value);
  if (!number || *number < Least || *number > Most) {
    return fmt::format("it must be a whole number from {} to {}", Least, Most);
  }
  return std::nullopt;
}

template <auto Field, std::int64_t Least, std::int64_t Most = max_int>
std::optional<std::string> read_number(std::string_view value, Settings& settings) {
  auto fault = check_number<Least, Most>(value, settings);
  if (!fault) {
    using Number = std::remove_reference_t<decltype(settings.*Field)>;
    settings.*Field = static_cast<Number>(config::parse_integer(value).value_or(Least));
  }
  return fault;
}

/// Kafka takes any long, which operators use to mean never. A clock of nanoseconds would overflow.
template <auto Field>
std::optional<std::string> read_interval(std::string_view value, Settings& settings) {
  using Interval = std::remove_reference_t<decltype(settings.*Field)>;
  constexpr Interval century = std::chrono::years{100};
  auto fault = read_number<Field, 1, max_long>(value, settings);
  settings.*Field = std::min(settings.*Field, century);
  return fault;
}

template <auto Field>
std::optional<std::string> read_text(std::string_view value, Settings& settings) {
  settings.*Field = config::trim(value);
  return std::nullopt;
}

std::optional<std::string> read_protocol(std::string_view value, Settings& settings) {
  const auto version = parse_protocol_version(value);
  if (!version || *version < oldest_protocol) {
    return fmt::format("it must be a version of Kafka from {} to {}", to_string(oldest_protocol),
                       to_string(newest_protocol));
  }
  settings.protocol = *version;
  return std::nullopt;
}

std::optional<std::string> read_listener(std::string_view value, Settings& settings) {
  if (config::trim(value).empty()) {
    return "it must be the name of a listener";
  }
  settings.control_listener = config::listener_name(value);
  return std::nullopt;
}

std::optional<std::string> read_security_protocol(std::string_view value, Settings& settings) {
  if (std::ranges::count(wire::security_protocols, config::listener_name(value)) == 0) {
    return fmt::format("it must be one of {}", fmt::join(wire::security_protocols, ", "));
  }
  return read_listener(value, settings);
}

std::optional<std::string> refuse_window(std::string_view /*value*/, Settings& /*settings*/) {
  return "Regent batches its ZooKeeper requests and bounds them by itself; leave it out";
}

std::optional<std::string> refuse_brokers_own(std::string_view /*value*/, Settings& /*settings*/) {
  return "only a broker acts on it; set it on the brokers";
}

/// In the order of reading: of the keys that name the control listener, the last one set wins.
constexpr auto setting_keys = std::to_array<SettingKey>({
    {"inter.broker.protocol.version", Scope::Cluster, read_protocol, lower<&Settings::protocol>},
    {"security.inter.broker.protocol", Scope::Cluster, read_security_protocol},
    {"inter.broker.listener.name", Scope::Cluster, read_listener},
    {"control.plane.listener.name", Scope::Cluster, read_listener},
    {"delete.topic.enable", Scope::Cluster, read_flag<&Settings::delete_topic_enable>,
     lower<&Settings::delete_topic_enable>},
    {"unclean.leader.election.enable", Scope::Cluster,
     read_flag<&Settings::unclean_leader_election_enable>,
     lower<&Settings::unclean_leader_election_enable>},
    {"auto.leader.rebalance.enable", Scope::Cluster,
     read_flag<&Settings::auto_leader_rebalance_enable>},
    {"leader.imbalance.check.interval.seconds", Scope::Cluster,
     read_interval<&Settings::leader_imbalance_check_interval>},
    {"leader.imbalance.per.broker.percentage", Scope::Cluster,
     read_number<&Settings::leader_imbalance_per_broker_percentage, 0>},
    {"num.partitions", Scope::Cluster, read_number<&Settings::num_partitions, 1>},
    {"default.replication.factor", Scope::Cluster,
     read_number<&Settings::default_replication_factor, 1, max_short>},
    {"delegation.token.expiry.check.interval.ms", Scope::Cluster,
     read_interval<&Settings::delegation_token_expiry_check_interval>},

    {"watch.partition.state", Scope::Process, read_flag<&Settings::watch_partition_state>},
    {"controller.socket.timeout.ms", Scope::Process,
     read_number<&Settings::controller_socket_timeout, 1>},
    {"request.timeout.ms", Scope::Process, read_number<&Settings::request_timeout, 1>},
    {"zookeeper.session.timeout.ms", Scope::Process,
     read_number<&Settings::zookeeper_session_timeout, 1>},
    {"jute.maxbuffer", Scope::Process,
     read_number<&Settings::jute_maxbuffer, default_jute_maxbuffer>},
    {"auto.replica.balance.enable", Scope::Process,
     read_flag<&Settings::auto_replica_balance_enable>},
    {"auto.rebuild.enable", Scope::Process, read_flag<&Settings::auto_rebuild_enable>},
    {"auto.rebuild.delay.ms", Scope::Process, read_interval<&Settings::auto_rebuild_delay>},
    {"auto.rebuild.max.lost.percentage", Scope::Process,
     read_number<&Settings::auto_rebuild_max_lost_percentage, 0, 100>},
    {"moves.per.broker", Scope::Process, read_number<&Settings::moves_per_broker, 1>},
    {"moves.throttle.bytes", Scope::Process,
     read_number<&Settings::moves_throttle_bytes, 0, max_long>},
    {"shutdown.guard.enable", Scope::Process, read_flag<&Settings::shutdown_guard_enable>},
    {"advertised.listeners", Scope::Process, read_text<&Settings::advertised_listeners>},
    {"broker.rack", Scope::Process, read_text<&Settings::rack>},
    // The preflight holds the controller's id to it.
    {"reserved.broker.max.id", Scope::Process, check_number<0, max_int>},

    {"zookeeper.max.in.flight.requests", Scope::BrokersOwn, refuse_window},
    {"controlled.shutdown.max.retries", Scope::BrokersOwn, refuse_brokers_own},
    {"controlled.shutdown.retry.backoff.ms", Scope::BrokersOwn, refuse_brokers_own},
});

/// The value that stands for all the brokers, if any has one that can be used.
std::optional<std::string_view> brokers_value(const SettingKey& key,
                                              const std::vector<ConfigMap>& brokers) {
  std::optional<std::string_view> chosen;
  Settings safest;
  for (const auto& broker : brokers) {
    const auto value = config::value_of(broker, key.name);
    Settings candidate;
    if (key.read(value, candidate)) {
      continue;
    }
    if (!chosen || (key.safer != nullptr && key.safer(candidate, safest))) {
      chosen = value;
      safest = std::move(candidate);
    }
  }
  return chosen;
}

std::optional<std::string_view> chosen_value(const SettingKey& key, const ConfigMap& given,
                                             const std::vector<ConfigMap>& brokers) {
  if (const auto own = given.find(key.name); own != given.end()) {
    return own->second;
  }
  return key.scope == Scope::Cluster ? brokers_value(key, brokers) : std::nullopt;
}

const SettingKey* find_setting(std::string_view name) {
  const auto* found = std::ranges::find(setting_keys, name, &SettingKey::name);
  return found == setting_keys.end() ? nullptr : found;
}

std::vector<std::string_view> keys_up_to(Scope widest) {
  std::vector<std::string_view> names;
  for (const auto& key : setting_keys) {
    if (key.scope <= widest) {
      names.push_back(key.name);
    }
  }
  return names;
}

} // namespace

std::vector<std::string_view> controller_keys() {
  return keys_up_to(Scope::Process);
}

std::vector<std::string_view> cluster_keys() {
  return keys_up_to(Scope::Cluster);
}

bool same_setting(std::string_view key, std::string_view one, std::string_view other) {
  const SettingKey* known = find_setting(key);
  Settings first;
  Settings second;
  if (known == nullptr || known->read(one, first) || known->read(other, second)) {
    return config::trim(one) == config::trim(other);
  }
  return first == second;
}

std::optional<std::string_view> value_in_force(std::string_view key, const ConfigMap& given,
                                               const std::vector<ConfigMap>& brokers) {
  const SettingKey* known = find_setting(key);
  return known == nullptr ? std::nullopt : chosen_value(*known, given, brokers);
}

Error check_setting(std::string_view key, std::string_view value) {
  if (security::is_key(key)) {
    return security::check_setting(key, value);
  }
  const SettingKey* known = find_setting(key);
  if (known == nullptr) {
    auto names = controller_keys();
    std::ranges::copy(security::keys(), std::back_inserter(names));
    return failure(ErrorCode::InvalidConfig, "unknown setting \"{}\"; the nearest known one is {}",
                   key, config::nearest(key, names));
  }
  Settings scratch;
  const auto fault = known->read(value, scratch);
  return fault ? failure(ErrorCode::InvalidConfig, "{} cannot be \"{}\": {}", key, value, *fault)
               : Error{};
}

Settings resolve_settings(const ConfigMap& given, const std::vector<ConfigMap>& brokers) {
  Settings settings;
  for (const auto& key : setting_keys) {
    if (const auto value = chosen_value(key, given, brokers)) {
      key.read(*value, settings);
    }
  }
  const auto told =
      std::ranges::find_if(brokers, [](const auto& config) { return !config.empty(); });
  if (told != brokers.end()) {
    settings.broker_config = *told;
  }
  // A broker without tiered storage cannot start with a tiered topic.
  constexpr std::string_view tiering = "remote.log.storage.system.enable";
  for (const auto& broker : brokers) {
    if (!broker.empty() && config::parse_bool(config::value_of(broker, tiering)) != true &&
        settings.broker_config.contains(tiering)) {
      settings.broker_config[std::string(tiering)] = "false";
    }
  }
  return settings;
}

} // namespace regent
