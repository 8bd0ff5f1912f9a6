// Topics whose partitions have no data, and so can start on any broker.
//
// The mark is the start of the topic's id. So it is in every message about the topic, costs a new
// controller no read, and cannot be put on a topic that has data by an edit of its config.
#pragma once

#include <regent/cluster.hpp>

#include <string_view>

namespace regent {

/// Among a NewTopic's configs, with the value "true". It is not stored.
inline constexpr std::string_view without_data_key = "regent.without.data";

/// Kafka's ids are UUIDs of version 4, whose seventh byte is never this one's.
inline constexpr std::string_view without_data_mark = "no-data";

} // namespace regent
