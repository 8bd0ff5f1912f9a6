#include "actors/modules/topics/topic_config.hpp"

#include "messages/config_values.hpp"
#include "messages/format.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <array>
#include <limits>
#include <string_view>

namespace regent {
namespace {

/// Gives a value as Kafka would print it, or an error that says what the value must be.
using ValueType = Result<std::string> (*)(std::string_view text);

constexpr std::int64_t int_limit = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t long_limit = std::numeric_limits<std::int64_t>::max();

Error must_be(std::string what) {
  return {ErrorCode::InvalidConfig, std::move(what)};
}

template <std::int64_t Least, std::int64_t Most = long_limit>
Result<std::string> whole(std::string_view text) {
  const auto number = config::parse_integer(text);
  if (!number || *number < Least || *number > Most) {
    return must_be(fmt::format("a whole number from {} to {}", Least, Most));
  }
  return std::to_string(*number);
}

Result<std::string> boolean(std::string_view text) {
  const auto flag = config::parse_bool(text);
  if (!flag) {
    return must_be("true or false");
  }
  return fmt::to_string(*flag);
}

Result<std::string> ratio(std::string_view text) {
  std::string digits(config::trim(text));
  // Java takes the suffix of its own literals.
  if (!digits.empty() && std::string_view("dDfF").find(digits.back()) != std::string_view::npos) {
    digits.pop_back();
  }
  double number = 0;
  // Abseil takes more than Java, such as "0x1" and "1 ", and a broker must be able to read it.
  if (digits.find_first_not_of("0123456789.eE+-") != std::string::npos ||
      !absl::SimpleAtod(digits, &number) || number < 0 || number > 1) {
    return must_be("a number from 0 to 1");
  }
  const auto shortest = fmt::to_string(number);
  return shortest.find_first_of(".e") == std::string::npos ? shortest + ".0" : shortest;
}

Result<std::string> one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  if (std::ranges::find(words, config::trim(text)) == words.end()) {
    return must_be(fmt::format("one of {}", fmt::join(words, ", ")));
  }
  return std::string(config::trim(text));
}

Result<std::string> codec(std::string_view text) {
  return one_of(text, {"producer", "uncompressed", "gzip", "snappy", "lz4", "zstd"});
}

Result<std::string> timestamp_type(std::string_view text) {
  return one_of(text, {"CreateTime", "LogAppendTime"});
}

Result<std::string> gzip_level(std::string_view text) {
  auto level = whole<-1, 9>(text);
  if (!level || *level == "0") {
    return must_be("a level from 1 to 9, or -1 for gzip's own default");
  }
  return level;
}

Result<std::string> format_version(std::string_view text) {
  // Kafka takes anything for a patch level, even bytes that JSON cannot hold.
  if (!parse_protocol_version(text) ||
      !std::ranges::all_of(config::trim(text), absl::ascii_isgraph)) {
    return must_be("a version of Kafka, such as 3.0");
  }
  return std::string(config::trim(text));
}

Result<std::string> cleanup_policies(std::string_view text) {
  const auto items = config::parse_list(text);
  if (!std::ranges::all_of(items,
                           [](auto item) { return item == "compact" || item == "delete"; })) {
    return must_be("compact, delete, or both with a comma between them");
  }
  return fmt::to_string(fmt::join(items, ","));
}

/// Stricter than Kafka's check, which passes empty items and huge numbers that stop its brokers.
Result<std::string> throttled_replicas(std::string_view text) {
  const auto is_number = [](std::string_view part) {
    return std::ranges::all_of(part, absl::ascii_isdigit) && whole<0, int_limit>(part);
  };
  const auto is_replica = [&](std::string_view item) {
    const auto colon = item.find(':');
    return colon != std::string_view::npos && is_number(item.substr(0, colon)) &&
           is_number(item.substr(colon + 1));
  };
  auto items = config::parse_list(text);
  while (!items.empty() && items.back().empty()) {
    items.pop_back();
  }
  if (!std::ranges::all_of(items, is_replica) && (items.size() != 1 || items.front() != "*")) {
    return must_be("* or a list of PARTITION:BROKER with commas between them");
  }
  return fmt::to_string(fmt::join(items, ","));
}

/// A broker's key from which a topic's default follows.
struct BrokerKey {
  std::string_view name;
  /// Of the topic's key, in one of this key's.
  std::int64_t units = 1;
};

struct TopicSetting {
  std::string_view name;
  ValueType type = nullptr;
  std::string_view fallback;
  /// The first that is set counts.
  std::array<BrokerKey, 3> broker_keys{};
  /// The first release of Kafka that has it, if the oldest that Regent serves has not.
  ProtocolVersion since{};
};

constexpr std::string_view protocol_key = "inter.broker.protocol.version";
constexpr ProtocolVersion oldest_release{3, 0};
/// Kafka takes less, and then cannot open the log: a time index must have room for one entry.
constexpr std::int64_t least_index_bytes = 12;

constexpr std::int64_t minute_ms = 60'000;
constexpr std::int64_t hour_ms = 60 * minute_ms;
constexpr std::string_view unlimited = "9223372036854775807";
constexpr std::string_view week_ms = "604800000";

// clang-format off
constexpr auto topic_keys = std::to_array<TopicSetting>({
  {"cleanup.policy", cleanup_policies, "delete", {{{"log.cleanup.policy"}}}},
  {"compression.gzip.level", gzip_level, "-1", {{{"compression.gzip.level"}}}, {3, 8}},
  {"compression.lz4.level", whole<1, 17>, "9", {{{"compression.lz4.level"}}}, {3, 8}},
  {"compression.type", codec, "producer", {{{"compression.type"}}}},
  {"compression.zstd.level", whole<-131'072, 22>, "3", {{{"compression.zstd.level"}}}, {3, 8}},
  {"delete.retention.ms", whole<0>, "86400000", {{{"log.cleaner.delete.retention.ms"}}}},
  {"file.delete.delay.ms", whole<0>, "60000", {{{"log.segment.delete.delay.ms"}}}},
  {"flush.messages", whole<1>, unlimited, {{{"log.flush.interval.messages"}}}},
  {"flush.ms", whole<0>, unlimited,
   {{{"log.flush.interval.ms"}, {"log.flush.scheduler.interval.ms"}}}},
  {"follower.replication.throttled.replicas", throttled_replicas, ""},
  {"index.interval.bytes", whole<0, int_limit>, "4096", {{{"log.index.interval.bytes"}}}},
  {"leader.replication.throttled.replicas", throttled_replicas, ""},
  {"local.retention.bytes", whole<-2>, "-2", {{{"log.local.retention.bytes"}}}},
  {"local.retention.ms", whole<-2>, "-2", {{{"log.local.retention.ms"}}}},
  {"max.compaction.lag.ms", whole<1>, unlimited, {{{"log.cleaner.max.compaction.lag.ms"}}}},
  {"max.message.bytes", whole<0, int_limit>, "1048588", {{{"message.max.bytes"}}}},
  {"message.downconversion.enable", boolean, "true", {{{"log.message.downconversion.enable"}}}},
  {"message.format.version", format_version, "3.0-IV1", {{{"log.message.format.version"}}}},
  {"message.timestamp.after.max.ms", whole<0>, unlimited,
   {{{"log.message.timestamp.after.max.ms"}}}, {3, 6}},
  {"message.timestamp.before.max.ms", whole<0>, unlimited,
   {{{"log.message.timestamp.before.max.ms"}}}, {3, 6}},
  {"message.timestamp.difference.max.ms", whole<0>, unlimited,
   {{{"log.message.timestamp.difference.max.ms"}}}},
  {"message.timestamp.type", timestamp_type, "CreateTime", {{{"log.message.timestamp.type"}}}},
  {"min.cleanable.dirty.ratio", ratio, "0.5", {{{"log.cleaner.min.cleanable.ratio"}}}},
  {"min.compaction.lag.ms", whole<0>, "0", {{{"log.cleaner.min.compaction.lag.ms"}}}},
  {"min.insync.replicas", whole<1, int_limit>, "1", {{{"min.insync.replicas"}}}},
  {"preallocate", boolean, "false", {{{"log.preallocate"}}}},
  {"remote.log.copy.disable", boolean, "false", {}, {3, 9}},
  {"remote.log.delete.on.disable", boolean, "false", {}, {3, 9}},
  {"remote.storage.enable", boolean, "false"},
  {"retention.bytes", whole<-long_limit - 1>, "-1", {{{"log.retention.bytes"}}}},
  {"retention.ms", whole<-1>, week_ms,
   {{{"log.retention.ms"}, {"log.retention.minutes", minute_ms},
     {"log.retention.hours", hour_ms}}}},
  {"segment.bytes", whole<14, int_limit>, "1073741824", {{{"log.segment.bytes"}}}},
  {"segment.index.bytes", whole<least_index_bytes, int_limit>, "10485760",
   {{{"log.index.size.max.bytes"}}}},
  {"segment.jitter.ms", whole<0>, "0",
   {{{"log.roll.jitter.ms"}, {"log.roll.jitter.hours", hour_ms}}}},
  {"segment.ms", whole<1>, week_ms, {{{"log.roll.ms"}, {"log.roll.hours", hour_ms}}}},
  {"unclean.leader.election.enable", boolean, "false", {{{"unclean.leader.election.enable"}}}},
});
// clang-format on

/// The broker's value in the topic key's form, if it is set and can be read.
std::optional<std::string> inherited(const TopicSetting& key, BrokerKey from,
                                     const ConfigMap& broker) {
  std::string text(config::value_of(broker, from.name));
  if (from.name.empty() || text.empty()) {
    return std::nullopt;
  }
  if (const auto number = config::parse_integer(text)) {
    if (key.name == "retention.ms" && *number < 0) {
      text = "-1";
    } else if (*number >= 0 && *number <= int_limit) {
      text = std::to_string(*number * from.units);
    }
  }
  auto value = key.type(text);
  return value ? std::optional(*std::move(value)) : std::nullopt;
}

EffectiveConfig in_effect(const TopicSetting& key, const ConfigMap& topic,
                          const ConfigMap& cluster_default, const ConfigMap& broker_config) {
  using Source = EffectiveConfig::Source;
  std::string name(key.name);
  if (const auto own = topic.find(key.name); own != topic.end()) {
    const auto value = key.type(own->second);
    return {std::move(name), value ? *value : own->second, Source::Topic};
  }
  for (const auto from : key.broker_keys) {
    if (auto value = inherited(key, from, cluster_default)) {
      return {std::move(name), std::move(value), Source::ClusterDefault};
    }
    if (auto value = inherited(key, from, broker_config)) {
      // A broker's config holds Kafka's defaults too.
      const auto source = value == key.fallback ? Source::Default : Source::Broker;
      return {std::move(name), std::move(value), source};
    }
  }
  return {std::move(name), std::string(key.fallback), Source::Default};
}

/// Brokers do not tell their release. It is no older than their protocol, nor than a key they tell.
Error check_release(const TopicSetting& key, std::string_view value,
                    const ConfigMap& broker_config) {
  const auto protocol = parse_protocol_version(config::value_of(broker_config, protocol_key));
  const auto release = protocol ? std::max(*protocol, oldest_release) : newest_protocol;
  const bool is_format = key.name == "message.format.version";
  const auto needed = is_format ? *parse_protocol_version(value) : key.since;
  if (needed <= release || (!is_format && broker_config.contains(key.broker_keys[0].name))) {
    return {};
  }
  return failure(ErrorCode::InvalidConfig,
                 "{}={:.100} needs brokers of Kafka {}, and these may be as old as {}", key.name,
                 value, to_string(needed), to_string(release));
}

/// Gives the text to store.
Result<std::string> check_topic_value(std::string_view name, const std::string& text,
                                      const ConfigMap& broker_config) {
  const auto* const key = std::ranges::find(topic_keys, name, &TopicSetting::name);
  if (key == topic_keys.end()) {
    std::vector<std::string_view> names(topic_keys.size());
    std::ranges::transform(topic_keys, names.begin(), &TopicSetting::name);
    return failure(ErrorCode::InvalidConfig,
                   "unknown topic config \"{:.100}\"; the nearest known one is {}", name,
                   config::nearest(name, names));
  }
  const auto value = key->type(text);
  if (!value) {
    return failure(ErrorCode::InvalidConfig, "{} cannot be \"{:.100}\": it must be {}", name, text,
                   value.error().message);
  }
  if (auto error = check_release(*key, *value, broker_config)) {
    return error;
  }
  // A starting broker parses these a second time, by code that white space breaks.
  const bool parsed_twice = key->type == format_version || key->type == throttled_replicas;
  return parsed_twice ? *value : text;
}

std::int64_t number_in(const ConfigMap& values, std::string_view key) {
  return config::parse_integer(config::value_of(values, key)).value_or(0);
}

bool is_on(const ConfigMap& values, std::string_view key) {
  return config::parse_bool(config::value_of(values, key)).value_or(false);
}

Error check_tiering(const ConfigMap& values, const ConfigMap& broker_config) {
  if (!is_on(broker_config, "remote.log.storage.system.enable")) {
    return {ErrorCode::InvalidConfig,
            "remote.storage.enable needs remote.log.storage.system.enable on the brokers"};
  }
  if (config::value_of(values, "cleanup.policy").find("compact") != std::string_view::npos) {
    return {ErrorCode::InvalidConfig, "a compacted topic cannot have remote.storage.enable"};
  }
  for (const std::string key : {"retention.bytes", "retention.ms"}) {
    // Locally, -1 keeps everything and -2 follows the total.
    const auto total = number_in(values, key);
    const auto local = number_in(values, "local." + key);
    if (total >= 0 && (local == -1 || local > total)) {
      return failure(ErrorCode::InvalidConfig, "local.{0} ({1}) would keep more than {0} ({2})",
                     key, local, total);
    }
  }
  return {};
}

/// The rules that span keys, on the values as they would take effect.
Error check_together(const ConfigMap& topic, const ConfigMap& broker_config) {
  ConfigMap values;
  for (auto& setting : effective_topic_config(topic, {}, broker_config)) {
    values.emplace(std::move(setting.key), setting.value.value_or(""));
  }
  const auto least_lag = number_in(values, "min.compaction.lag.ms");
  const auto most_lag = number_in(values, "max.compaction.lag.ms");
  if (least_lag > most_lag) {
    return failure(ErrorCode::InvalidConfig,
                   "min.compaction.lag.ms ({}) is above max.compaction.lag.ms ({})", least_lag,
                   most_lag);
  }
  for (const auto* key : {"remote.log.copy.disable", "remote.log.delete.on.disable"}) {
    if (is_on(values, key)) {
      return failure(ErrorCode::InvalidConfig, "{} works only in a KRaft cluster", key);
    }
  }
  return is_on(values, "remote.storage.enable") ? check_tiering(values, broker_config) : Error{};
}

} // namespace

Settings settings_for_topics(Settings settings, const ConfigMap& cluster_default) {
  for (const auto& key : topic_keys) {
    for (const auto from : key.broker_keys) {
      // Brokers pass over a default that they cannot read.
      if (inherited(key, from, cluster_default)) {
        settings.broker_config[std::string(from.name)] =
            config::value_of(cluster_default, from.name);
      }
    }
  }
  if (settings.protocol) {
    settings.broker_config[std::string(protocol_key)] = to_string(*settings.protocol);
  }
  return settings;
}

Result<ConfigMap> check_topic_config(const std::vector<NewTopic::Config>& configs,
                                     const ConfigMap& broker_config) {
  ConfigMap topic;
  for (const auto& [key, value] : configs) {
    if (!value) {
      return failure(ErrorCode::InvalidConfig, "topic config \"{:.100}\" has a null value", key);
    }
    topic[key] = *value;
  }
  for (auto& [key, value] : topic) {
    auto checked = check_topic_value(key, value, broker_config);
    if (!checked) {
      return checked.error();
    }
    value = *std::move(checked);
  }
  if (auto error = topic.empty() ? Error{} : check_together(topic, broker_config)) {
    return error;
  }
  return topic;
}

std::vector<EffectiveConfig> effective_topic_config(const ConfigMap& topic,
                                                    const ConfigMap& cluster_default,
                                                    const ConfigMap& broker_config) {
  std::vector<EffectiveConfig> settings;
  settings.reserve(topic_keys.size());
  for (const auto& key : topic_keys) {
    settings.push_back(in_effect(key, topic, cluster_default, broker_config));
  }
  return settings;
}

} // namespace regent
