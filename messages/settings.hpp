// The settings that a controller acts on, under Kafka's key names and with Kafka's defaults.
#pragma once

#include <regent/cluster.hpp>
#include <regent/error.hpp>

#include <chrono>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace regent {

/// An inter.broker.protocol.version, without its "-IVn".
struct ProtocolVersion {
  int major = 0;
  int minor = 0;

  [[nodiscard]] bool leaders_write_isr() const { return *this < ProtocolVersion{2, 7}; }
  [[nodiscard]] bool has_topic_ids() const { return *this >= ProtocolVersion{2, 8}; }
  [[nodiscard]] bool has_leader_recovery() const { return *this >= ProtocolVersion{3, 2}; }

  friend auto operator<=>(ProtocolVersion, ProtocolVersion) = default;
};

inline constexpr ProtocolVersion oldest_protocol{2, 6};
inline constexpr ProtocolVersion newest_protocol{3, 9};

/// Takes the forms that Kafka takes, such as "3.9", "3.9.1" and "3.9-IV0".
[[nodiscard]] Result<ProtocolVersion> parse_protocol_version(std::string_view text);
[[nodiscard]] std::string to_string(ProtocolVersion version);

inline constexpr std::int32_t default_jute_maxbuffer = 0xfffff;

struct Settings {
  /// Absent until it is given, or a broker has told.
  std::optional<ProtocolVersion> protocol;
  /// The listener for control requests: the control plane's, else the inter-broker one. Empty
  /// where neither is known.
  std::string control_listener;

  bool delete_topic_enable = true;
  bool unclean_leader_election_enable = false;
  bool auto_leader_rebalance_enable = true;
  std::chrono::seconds leader_imbalance_check_interval{300};
  std::int32_t leader_imbalance_per_broker_percentage = 10;
  std::int32_t num_partitions = 1;
  std::int32_t default_replication_factor = 1;
  std::chrono::milliseconds delegation_token_expiry_check_interval{3'600'000};
  bool watch_partition_state = false;

  // These describe one process, so they are never taken from a broker.
  std::chrono::milliseconds controller_socket_timeout{30'000};
  std::chrono::milliseconds request_timeout{30'000};
  std::chrono::milliseconds zookeeper_session_timeout{18'000};
  /// The ensemble's limit on a request.
  std::int32_t jute_maxbuffer = default_jute_maxbuffer;
  bool auto_replica_balance_enable = false;
  bool auto_rebuild_enable = false;
  std::chrono::milliseconds auto_rebuild_delay{1'800'000};
  std::int32_t auto_rebuild_max_lost_percentage = 34;
  std::int32_t moves_per_broker = 5;
  std::int64_t moves_throttle_bytes = 0;
  bool shutdown_guard_enable = false;
  /// As given, in the form "NAME://host:port,...". Empty where it is not.
  std::string advertised_listeners;
  /// The rack to advertise where the brokers have racks. Empty leaves the choice to the controller.
  std::string rack;

  /// One broker's static config, from which a topic's defaults follow.
  ConfigMap broker_config;

  friend bool operator==(const Settings&, const Settings&) = default;
};

/// Refuses an unknown key, naming the nearest known one, and a value that the key cannot take.
[[nodiscard]] Error check_setting(std::string_view key, std::string_view value);

/// Each setting as `given`, else as the brokers have it, else Kafka's default. Where brokers differ
/// the cautious value wins: the lowest protocol, no deletion, no unclean election. Otherwise the
/// first broker's does. `given` has passed check_setting.
[[nodiscard]] Settings resolve_settings(const ConfigMap& given,
                                        const std::vector<ConfigMap>& brokers);

} // namespace regent
