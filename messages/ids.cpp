#include "messages/format.hpp"

#include <regent/ids.hpp>

#include <absl/strings/escaping.h>

#include <algorithm>

namespace regent {

std::string to_string(const TopicId& id) {
  return absl::WebSafeBase64Escape(std::string(id.bytes.begin(), id.bytes.end()));
}

std::optional<TopicId> parse_topic_id(std::string_view text) {
  TopicId id;
  std::string bytes;
  if (!absl::WebSafeBase64Unescape({text.data(), text.size()}, &bytes) ||
      bytes.size() != id.bytes.size()) {
    return std::nullopt;
  }
  std::ranges::copy(bytes, id.bytes.begin());
  return id;
}

std::string to_string(const TopicPartition& partition) {
  return fmt::format("{}-{}", partition.topic, partition.partition);
}

} // namespace regent
