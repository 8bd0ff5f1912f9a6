#include "messages/znodes/paths.hpp"

#include "messages/format.hpp"

#include <fmt/compile.h>

#include <charconv>

namespace regent::paths {
namespace {

constexpr std::string_view topic_prefix = "/brokers/topics/";

/// Takes `prefix` off the front of `path`, if it is there.
bool consume(std::string_view& path, std::string_view prefix) {
  if (!path.starts_with(prefix)) {
    return false;
  }
  path.remove_prefix(prefix.size());
  return true;
}

std::string_view take_name(std::string_view& path) {
  const std::string_view name = path.substr(0, path.find('/'));
  path.remove_prefix(name.size());
  return name;
}

} // namespace

std::vector<std::string> persistent() {
  return {"/consumers",     "/brokers",        brokers,          topics,
          "/brokers/seqid", "/admin",          deletion_markers, isr_notices,
          log_dir_notices,  producer_id_block, "/config",        config_notices,
          "/config/topics", "/config/clients", "/config/users",  "/config/brokers",
          "/config/ips"};
}

std::string child(std::string_view parent, std::string_view name) {
  return fmt::format("{}/{}", parent == "/" ? std::string_view{} : parent, name);
}

std::string broker(BrokerId id) {
  return fmt::format("{}/{}", brokers, id);
}

std::string regent_id(BrokerId id) {
  return fmt::format("{}/{}", regent_ids, id);
}

std::string topic(std::string_view name) {
  return child(topics, name);
}

std::string topic_config(std::string_view name) {
  return child("/config/topics", name);
}

std::string deletion_marker(std::string_view name) {
  return child(deletion_markers, name);
}

std::string partitions(std::string_view topic) {
  return fmt::format("{}{}/partitions", topic_prefix, topic);
}

std::string partition(const TopicPartition& id) {
  return fmt::format(FMT_COMPILE("{}{}/partitions/{}"), topic_prefix, id.topic,
                     id.partition.value());
}

std::string partition_state(const TopicPartition& id) {
  fmt::memory_buffer path;
  fmt::format_to(fmt::appender(path), FMT_COMPILE("{}{}/partitions/{}/state"), topic_prefix,
                 id.topic, id.partition.value());
  return fmt::to_string(path);
}

std::optional<std::string> topic_of(std::string_view path) {
  if (!consume(path, topic_prefix) || path.empty() || path.find('/') != std::string_view::npos) {
    return std::nullopt;
  }
  return std::string(path);
}

std::optional<TopicPartition> partition_of_state(std::string_view path) {
  if (!consume(path, topic_prefix)) {
    return std::nullopt;
  }
  const std::string_view name = take_name(path);
  if (name.empty() || !consume(path, "/partitions/")) {
    return std::nullopt;
  }
  const auto index = number(take_name(path));
  if (!index || path != "/state") {
    return std::nullopt;
  }
  return TopicPartition{std::string(name), PartitionId{*index}};
}

std::optional<std::int32_t> number(std::string_view name) {
  // "07" is another znode than the one that 7 names.
  if (name.starts_with('-') || (name.starts_with('0') && name.size() > 1)) {
    return std::nullopt;
  }
  std::int32_t value = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), value);
  if (error != std::errc{} || end != name.data() + name.size()) {
    return std::nullopt;
  }
  return value;
}

} // namespace regent::paths
