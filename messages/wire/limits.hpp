// What Regent accepts from a peer. Memory is claimed as bytes arrive, never on a length's word.
#pragma once

#include <cstddef>

namespace regent::wire {

/// Without the size prefix. The default of Kafka's socket.request.max.bytes.
inline constexpr std::size_t max_frame_bytes = std::size_t{100} << 20U;

/// Kafka's own limit, in the compact form too.
inline constexpr std::size_t max_string_bytes = 32'767;

/// The entries of one array.
inline constexpr std::size_t max_array_count = 2'000'000;

/// The structures and strings in all the arrays of one message. They are counted because they take
/// many times the room in memory that they take on the wire.
inline constexpr std::size_t max_message_rows = 2'000'000;

/// A topic's name is on the wire once, and in memory once for each of its partitions. This bounds
/// what the partitions of one message come to, at `flattened_partition_bytes` and the name each.
inline constexpr std::size_t max_flattened_bytes = std::size_t{256} << 20U;
inline constexpr std::size_t flattened_partition_bytes = 64;

} // namespace regent::wire
