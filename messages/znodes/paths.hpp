// Where Kafka keeps things in ZooKeeper, below the chroot.
#pragma once

#include <regent/ids.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace regent::paths {

inline constexpr const char* controller = "/controller";
inline constexpr const char* controller_epoch = "/controller_epoch";
inline constexpr const char* brokers = "/brokers/ids";
inline constexpr const char* topics = "/brokers/topics";
inline constexpr const char* deletion_markers = "/admin/delete_topics";
inline constexpr const char* reassignment_plan = "/admin/reassign_partitions";
inline constexpr const char* preferred_election = "/admin/preferred_replica_election";
inline constexpr const char* isr_notices = "/isr_change_notification";
inline constexpr const char* log_dir_notices = "/log_dir_event_notification";
inline constexpr const char* config_notices = "/config/changes";
inline constexpr const char* config_notice_prefix = "/config/changes/config_change_";
inline constexpr const char* default_broker_config = "/config/brokers/<default>";
inline constexpr const char* producer_id_block = "/latest_producer_id_block";
inline constexpr const char* feature = "/feature";
inline constexpr const char* cluster_id = "/cluster/id";
inline constexpr const char* migration = "/migration";
inline constexpr const char* tokens = "/delegation_token/tokens";
inline constexpr const char* token_notice_prefix = "/delegation_token/token_changes/token_change_";

/// Regent's own: an empty child for each id that a Regent has shown to the brokers.
inline constexpr const char* regent_root = "/regent";
inline constexpr const char* regent_ids = "/regent/ids";
/// An empty child, TOPIC:PARTITION:BROKER, for each moved replica whose data is yet to be deleted.
inline constexpr const char* strays = "/regent/strays";
/// An empty child for each broker that is said to be gone for good, until it registers again.
inline constexpr const char* gone_brokers = "/regent/gone";
/// A line for each embedded broker: the registration that its leaderships were given to.
inline constexpr const char* lives = "/regent/lives";
/// A ring of numbered pages, with the states that the active controller has lately written.
inline constexpr const char* journal = "/regent/journal";
/// A child for each module that has records or chooses leaders, with its records below that.
inline constexpr const char* modules = "/regent/modules";
/// Written by `regent hand-back`: the Regents that were running then are to stand down.
inline constexpr const char* hand_back = "/regent/hand_back";

/// Those that Kafka makes before it starts, each after its parent.
[[nodiscard]] std::vector<std::string> persistent();

[[nodiscard]] std::string child(std::string_view parent, std::string_view name);
[[nodiscard]] std::string broker(BrokerId id);
[[nodiscard]] std::string broker_config(BrokerId id);
[[nodiscard]] std::string regent_id(BrokerId id);
[[nodiscard]] std::string topic(std::string_view name);
[[nodiscard]] std::string topic_config(std::string_view name);
[[nodiscard]] std::string deletion_marker(std::string_view name);
[[nodiscard]] std::string partitions(std::string_view topic);
[[nodiscard]] std::string partition(const TopicPartition& id);
[[nodiscard]] std::string partition_state(const TopicPartition& id);

/// The inverses of topic() and partition_state(); absent for any other path.
[[nodiscard]] std::optional<std::string> topic_of(std::string_view path);
[[nodiscard]] std::optional<TopicPartition> partition_of_state(std::string_view path);

/// A child's name as a broker id or a partition number: plain decimal, not negative.
[[nodiscard]] std::optional<std::int32_t> number(std::string_view name);

} // namespace regent::paths
