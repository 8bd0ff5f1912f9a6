#include "messages/znodes/paths.hpp"

#include "messages/format.hpp"

#include <absl/strings/str_cat.h>

#include <charconv>

namespace regent::paths {
namespace {

constexpr std::string_view topic_prefix = "/brokers/topics/";

absl::string_view part(std::string_view text) {
  return {text.data(), text.size()};
}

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
  return absl::StrCat(parent == "/" ? "" : part(parent), "/", part(name));
}

std::string broker(BrokerId id) {
  return fmt::format("{}/{}", brokers, id);
}

std::string broker_config(BrokerId id) {
  return child("/config/brokers", std::to_string(id.value()));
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
  return absl::StrCat(part(topic_prefix), part(topic), "/partitions");
}

std::string partition(const TopicPartition& id) {
  return absl::StrCat(part(topic_prefix), id.topic, "/partitions/", id.partition.value());
}

std::string partition_state(const TopicPartition& id) {
  return absl::StrCat(part(topic_prefix), id.topic, "/partitions/", id.partition.value(), "/state");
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
