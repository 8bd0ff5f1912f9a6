// Ids and epochs. Each is a type of its own, so that one cannot stand in for another.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace regent {

/// An integer that converts to nothing else.
template <class Tag, class Rep>
class Strong {
public:
  using Value = Rep;

  constexpr Strong() = default;
  constexpr explicit Strong(Rep value) : value_(value) {}

  [[nodiscard]] constexpr Rep value() const { return value_; }
  [[nodiscard]] constexpr Strong next() const { return Strong(value_ + 1); }

  friend constexpr auto operator<=>(Strong, Strong) = default;

private:
  Rep value_ = 0;
};

using BrokerId = Strong<struct BrokerIdTag, std::int32_t>;
using PartitionId = Strong<struct PartitionIdTag, std::int32_t>;

/// Rises each time a broker registers: the zxid that created its znode.
using BrokerEpoch = Strong<struct BrokerEpochTag, std::int64_t>;
/// Rises with each controller election.
using ControllerEpoch = Strong<struct ControllerEpochTag, std::int32_t>;
/// Rises with each change to a partition that its leader did not ask for.
using LeaderEpoch = Strong<struct LeaderEpochTag, std::int32_t>;
/// Rises with every change to a partition: the version of its state znode.
using PartitionEpoch = Strong<struct PartitionEpochTag, std::int32_t>;

inline constexpr BrokerId no_leader{-1};
inline constexpr BrokerEpoch unknown_broker_epoch{-1};

using BrokerList = std::vector<BrokerId>;

/// Tells a topic from an earlier one of the same name. All zeros where a topic has none.
struct TopicId {
  std::array<std::uint8_t, 16> bytes{};

  [[nodiscard]] bool empty() const { return *this == TopicId{}; }
  friend auto operator<=>(const TopicId&, const TopicId&) = default;
};

/// Kafka's text form: 22 characters of URL-safe base64.
[[nodiscard]] std::string to_string(const TopicId& id);
[[nodiscard]] std::optional<TopicId> parse_topic_id(std::string_view text);

struct TopicPartition {
  std::string topic;
  PartitionId partition;

  friend auto operator<=>(const TopicPartition&, const TopicPartition&) = default;
};

/// As in "orders-3".
[[nodiscard]] std::string to_string(const TopicPartition& partition);

} // namespace regent
