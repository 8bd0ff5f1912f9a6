// Event throughput: the whole controller on the in-memory store, with brokers that only
// acknowledge.
#pragma once

#include <regent/error.hpp>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace regent::bench {

enum class Kind : std::uint8_t { Isr, Move, Elect, Create, Delete, Shutdown, Failure, Start };

[[nodiscard]] std::string_view to_string(Kind kind);

/// Each of these touches half the cluster, where the others touch one partition.
[[nodiscard]] constexpr bool is_broker_event(Kind kind) {
  return kind >= Kind::Shutdown;
}

/// The weight of each kind.
using Mix = std::map<Kind, std::int64_t>;
inline constexpr std::string_view default_mix =
    "isr=90000,move=4000,elect=4000,create=1000,delete=1000,shutdown=1,failure=1,start=1";
/// As in "isr=9,move=1". A kind without a weight has weight 1.
[[nodiscard]] Result<Mix> parse_mix(std::string_view text);

struct Options {
  std::int32_t brokers = 6;
  std::int32_t partitions = 100'000;
  /// ISR changes in a run. The dearer kinds and the mix get fewer.
  std::int64_t events = 100'000;
  std::string mix{default_mix};
  std::uint64_t seed = 1;
  /// Events a second. Zero sends all at once, as a backlog.
  std::int64_t rate = 0;
  std::int32_t runs = 3;
  std::string policy = "sharing";
  /// Zero is one for each core.
  std::int32_t workers = 0;
};

/// What the controller did, which needs no clock to count.
struct Traffic {
  double multis = 0;
  double store_writes = 0;
  double store_bytes = 0;
  double control_requests = 0;
  /// Partitions named in those requests.
  double control_entries = 0;
};

struct Row {
  std::string name;
  /// These three are summed over all runs. Only `events` had an effect, and counts in the rates.
  std::int64_t events = 0;
  std::int64_t refused = 0;
  std::int64_t no_ops = 0;
  /// Events a second: the median run, the slowest and the fastest.
  double rate = 0;
  double lowest_rate = 0;
  double highest_rate = 0;
  /// From when an event was due to its answer, in microseconds.
  double p50 = 0;
  double p99 = 0;
  double p999 = 0;
  Traffic per_event;
};

inline constexpr std::string_view bare_actor_row = "bare actor";

struct Report {
  Options options;
  /// A bare actor, each kind of the mix alone, and then the mix if it has several.
  std::vector<Row> rows;
};

[[nodiscard]] Error check_options(const Options& options);

/// Runs in an actor system of its own. `progress` hears the name of each row as it begins.
[[nodiscard]] Report run(const Options& options,
                         const std::function<void(std::string_view)>& progress);

} // namespace regent::bench
