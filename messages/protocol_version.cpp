#include "messages/config_values.hpp"
#include "messages/format.hpp"
#include "messages/settings.hpp"

#include <algorithm>
#include <array>

namespace regent {
namespace {

struct KafkaRelease {
  std::string_view name;
  ProtocolVersion version;
  /// How many of "-IV0", "-IV1" and so on it has.
  int revisions = 0;
};

/// Old releases are here to be refused by name, and because a topic's message format names them.
constexpr auto kafka_releases = std::to_array<KafkaRelease>({
    {"0.8.0", {0, 8}, 0},   {"0.8.1", {0, 8}, 0},   {"0.8.2", {0, 8}, 0},   {"0.9.0", {0, 9}, 0},
    {"0.10.0", {0, 10}, 2}, {"0.10.1", {0, 10}, 3}, {"0.10.2", {0, 10}, 1}, {"0.11.0", {0, 11}, 3},
    {"1.0", {1, 0}, 1},     {"1.1", {1, 1}, 1},     {"2.0", {2, 0}, 2},     {"2.1", {2, 1}, 3},
    {"2.2", {2, 2}, 2},     {"2.3", {2, 3}, 2},     {"2.4", {2, 4}, 2},     {"2.5", {2, 5}, 1},
    {"2.6", {2, 6}, 1},     {"2.7", {2, 7}, 3},     {"2.8", {2, 8}, 2},     {"3.0", {3, 0}, 2},
    {"3.1", {3, 1}, 1},     {"3.2", {3, 2}, 1},     {"3.3", {3, 3}, 4},     {"3.4", {3, 4}, 1},
    {"3.5", {3, 5}, 3},     {"3.6", {3, 6}, 3},     {"3.7", {3, 7}, 5},     {"3.8", {3, 8}, 1},
    {"3.9", {3, 9}, 1},
});

bool names_release(std::string_view text, const KafkaRelease& release) {
  if (!text.starts_with(release.name)) {
    return false;
  }
  text.remove_prefix(release.name.size());
  constexpr std::string_view mark = "-IV";
  if (text.starts_with(mark) && text.size() > mark.size()) {
    const int revision = text[mark.size()] - '0';
    if (revision < 0 || revision >= release.revisions) {
      return false;
    }
    text.remove_prefix(mark.size() + 1);
  }
  // A patch level has no bearing on the protocol, but Kafka refuses dots that none follows.
  return text.empty() ||
         (text.starts_with('.') && text.find_first_not_of('.') != std::string_view::npos);
}

} // namespace

Result<ProtocolVersion> parse_protocol_version(std::string_view text) {
  text = config::trim(text);
  for (const auto& release : kafka_releases) {
    if (names_release(text, release)) {
      return release.version;
    }
  }
  return failure(ErrorCode::InvalidConfig, "\"{}\" is not a version of Kafka up to {}", text,
                 to_string(newest_protocol));
}

std::string to_string(ProtocolVersion version) {
  return fmt::format("{}.{}", version.major, version.minor);
}

} // namespace regent
